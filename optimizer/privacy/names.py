"""The names in a task's material: of people, firms, places, products and files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from optimizer.privacy.material import lines_of
from optimizer.privacy.vocabulary import EVERYDAY, frequency, is_general, is_name, names_no_one
from optimizer.privacy.words import Span, Word, is_unspaced, runs, words_of

_TITLES = {"mr", "mrs", "ms", "dr", "prof"}
_ENDS_A_NAME = {"inc", "llc", "llp", "ltd", "plc", "corp", "gmbh", "street", "avenue", "road", "lane"}
_JOINERS = {
    "a",
    "an",
    "and",
    "as",
    "at",
    "by",
    "for",
    "from",
    "in",
    "is",
    "of",
    "on",
    "or",
    "the",
    "to",
    "with",
}
_PARTY = re.compile(
    r"((first|last|full|sur)[ _]?)?name|(customer|client|company|vendor|supplier|firm|employee|owner|contact"
    r"|payee|person|patient|student|city)([ _]?name)?",
    re.IGNORECASE,
)
_OPENS_A_CELL = re.compile(r"(\|\s*\"?|\"\s*:\s*\")$")
_MID_SENTENCE = re.compile(r"(?<!\w)[a-z]+,? $")
_USED_AS_NAME = re.compile(r"(\b[a-z]+,? |[\"“'‘])$")


@dataclass
class Sightings:
    """How some material writes its words. Which of them are names shows only from all of it together."""

    seen: set[str] = field(default_factory=set)
    in_lower_case: set[str] = field(default_factory=set)
    standing_out: set[str] = field(default_factory=set)
    parties: set[str] = field(default_factory=set)
    pairs: set[tuple[str, ...]] = field(default_factory=set)

    @classmethod
    def of(cls, texts: Iterable[str], paths: Iterable[Path]) -> "Sightings":
        sightings = cls()
        for lines in map(lines_of, texts):
            for line, is_header in lines:
                sightings._add_line(line, is_header)
            for cell in _cells_of_parties(lines):
                sightings._add_party(words_of(cell))
        for path in paths:
            sightings._add_path(path)
        return sightings

    def _add_line(self, line: str, is_header: bool) -> None:
        words = words_of(line)
        self.pairs.update(_pairs(line, words, is_header))
        for word in words:
            if names_no_one(word.folded) or is_unspaced(word.folded):
                continue
            capital = line[word.start].isupper()
            if (capital and not is_header) or not is_general(word.folded):
                self.seen.add(word.folded)
            if capital and not is_header and _stands_out(line, word):
                self.standing_out.add(word.folded)
            elif not capital and _stands_alone(line, word):
                self.in_lower_case.add(word.folded)

    def _add_party(self, words: list[Word]) -> None:
        if len(words) == 1 and not is_general(words[0].folded):
            self.parties.add(words[0].folded)
        self.pairs.update(
            pair for pair, _ in runs(words, 2) if _JOINERS.isdisjoint(pair) and "".join(pair).isalpha()
        )

    def _add_path(self, path: Path) -> None:
        for part in path.parts:
            pairs = (pair for pair, _ in runs(words_of(part), 2) if _JOINERS.isdisjoint(pair))
            self.pairs.update(pair for pair in pairs if not all(map(is_general, pair)))
        self.seen |= {word for word, _, _ in words_of(str(path.with_suffix(""))) if not is_general(word)}


@dataclass(frozen=True)
class Names:
    certain: set[str]
    """Words that are names in any case and place."""
    pairs: set[tuple[str, ...]]
    """Neighbouring words that are a name together, like Blue Harbor."""
    doubtful: set[str]
    """Ordinary words, like Grace, that count only where a text also writes them as a name."""

    @classmethod
    def gather(cls, sightings: Sequence[Sightings]) -> "Names":
        seen = {word for each in sightings for word in each.seen}
        in_lower_case = {word for each in sightings for word in each.in_lower_case}
        standing_out = {word for each in sightings for word in each.standing_out}
        certain = {word for each in sightings for word in each.parties}
        pairs = {pair for each in sightings for pair in each.pairs}
        certain |= {
            word for word in seen if is_name(word) and not (is_general(word) and word in in_lower_case)
        }
        # A capitalized word beside a name is part of it.
        standing_out |= seen & {word for pair in pairs if certain & set(pair) for word in pair}
        doubtful = standing_out | (seen & {word for pair in pairs for word in pair})
        certain |= {word for word in standing_out - in_lower_case if frequency(word) < EVERYDAY}
        certain |= {joined for pair in pairs if not is_general(joined := "".join(pair))}
        return cls(certain, pairs, doubtful)

    def spans(self, text: str, words: list[Word]) -> Iterator[Span]:
        for word, start, end in words:
            certain = word in self.certain or (
                word.removesuffix("s") in self.certain and not is_general(word)
            )
            if certain or (word in self.doubtful and _written_as_name(text, start, end)):
                yield start, end
        for pair, span in runs(words, 2):
            if pair in self.pairs:
                yield span


def _cells_of_parties(lines: list[tuple[str, bool]]) -> Iterator[str]:
    """Short cells under a header such as Customer: names, however ordinary their words."""
    columns: list[int] = []
    for line, is_header in lines:
        cells = [cell.strip(' "') for cell in line.split("|")]
        if is_header:
            columns = [at for at, cell in enumerate(cells) if _PARTY.fullmatch(cell)]
        elif len(cells) > 1:
            named = (cells[at] for at in columns if at < len(cells))
            yield from (cell for cell in named if cell.count(" ") < 5 and "total" not in cell.lower())


def _pairs(line: str, words: list[Word], is_header: bool) -> Iterator[tuple[str, str]]:
    for one, other in pairwise(words):
        pair = one.folded, other.folded
        gap = line[one.end : other.start]
        if gap not in ("", " ", "-", ". ", " & ", "_") or not _JOINERS.isdisjoint(pair):
            continue
        capitals = line[one.start].isupper() and line[other.start].isupper()
        titled = pair[0] in _TITLES and pair[1].isalpha()
        firm_or_street = pair[1] in _ENDS_A_NAME and (capitals or not is_general(pair[0]))
        proper = capitals and not is_header and not all(map(names_no_one, pair))
        if titled or all(map(is_unspaced, pair)) or (gap != ". " and (firm_or_street or proper)):
            yield pair


def _stands_alone(line: str, word: Word) -> bool:
    """As a word of prose does, and the parts of an address or an identifier do not."""
    return line[word.start - 1 : word.start] == " " and line[word.end : word.end + 1] not in ("@", "_")


def _stands_out(line: str, word: Word) -> bool:
    """A capital that neither a sentence's start nor a heading explains."""
    before = line[max(word.start - 30, 0) : word.start]
    after = line[word.end : word.end + 30]
    if _OPENS_A_CELL.search(before) or (not before.strip('"') and "|" in after):
        return after.strip(' "')[:1] in ("", "|", ",", "}") or after[1:2].isupper()
    if line.startswith("#"):
        return False
    ends_cell = before[-2:-1].isalpha() and after.strip()[:1] == "|"
    return bool(_MID_SENTENCE.search(before)) or ends_cell or after[:2] in ("'s", "’s")


def _written_as_name(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - 30, 0) : start], text[end : end + 2]
    return text[start].isupper() and (bool(_USED_AS_NAME.search(before)) or after in ("'s", "’s"))
