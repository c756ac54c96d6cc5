"""The facts of one task, and where a text repeats them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from case_library.terms import STOP_WORDS
from optimizer.privacy import material, passages
from optimizer.privacy.contents import Contents
from optimizer.privacy.names import Names
from optimizer.privacy.results import Results
from optimizer.privacy.values import keys_of, values_of
from optimizer.privacy.vocabulary import is_general, is_name
from optimizer.privacy.words import Span, words_of
from optimizer.support.secrets import secret_spans

MARK = "[redacted]"
SECRET = "(a secret)"
_LONGEST_QUOTE = 120
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]{2,}(?=[.,;:?!]?(?:\s|$))")


@dataclass(frozen=True, repr=False)
class TaskFacts:
    results: Results
    names: Names
    values: set[str]
    passages: set[int]
    whole: bool
    """False if the material was too large to read whole. Then whatever looks like a name or id counts."""

    @classmethod
    def gather(
        cls, instruction: str, given: Contents, deliverables: Iterable[Path], answers: Iterable[str] = ()
    ) -> "TaskFacts":
        """`given` comes from `read_inputs`. Deliverables are files or folders, and answers final messages."""
        delivered = material.of_files(deliverables)
        delivered.texts.extend(material.of_messages(answers))
        asked, made = Contents.of(material.Material([instruction], [], [], True)), Contents.of(delivered)
        names = Names.gather([asked.sightings, given.sightings, made.sightings])
        paths = "\n".join(map(str, [*given.material.paths, *delivered.paths]))
        return cls(
            results=Results.gather(asked, given, made, names),
            names=names,
            values=asked.values | given.values | made.values | keys_of(paths),
            passages=asked.passages
            | given.passages
            | made.passages
            | given.code_passages
            | made.code_passages,
            whole=given.material.whole and delivered.whole,
        )

    def results_in(self, text: str) -> list[str]:
        """The places where a text gives away this task's results or deliverable text."""
        return _quotes(text, _merged(text, _outside_shipped(text, self.results.spans(text, words_of(text)))))

    def particulars_in(self, text: str) -> list[str]:
        """The places where a text holds anything but method. A secret is reported, never quoted."""
        secrets = list(secret_spans(text))
        spans = _merged(text, self._particulars(text))
        safe = [(start, end) for start, end in spans if not any(a < end and start < b for a, b in secrets)]
        return [*_quotes(text, safe), *([SECRET] if secrets else [])]

    def redact(self, text: str) -> str:
        return self._marked(text)

    def keywords(self, instruction: str) -> tuple[str, ...]:
        """The instruction's ordinary words, in alphabetical order, by which its case can be found."""
        plain = _PLAIN_WORD.findall(
            STOP_WORDS.sub("-", self._marked(instruction, with_passages=False).replace(MARK, "-"))
        )
        return tuple(sorted({word.lower() for word in plain if word.islower() or is_general(word.lower())}))

    def _marked(self, text: str, with_passages: bool = True) -> str:
        spans = [*self._particulars(text, with_passages), *secret_spans(text)]
        for start, end in reversed(_merged(text, spans)):
            text = text[:start] + MARK + text[end:]
        return text

    def _particulars(self, text: str, with_passages: bool = True) -> Iterator[Span]:
        words = words_of(text)
        spans = [
            *self.results.spans(text, words),
            *self.names.spans(text, words),
            *(passages.copied(words, self.passages) if with_passages else ()),
            *(v.span for v in values_of(text) if v.telling and (v.key in self.values or not self.whole)),
        ]
        if not self.whole:
            spans += [(a, b) for word, a, b in words if _could_be_name(word, text)]
        return _outside_shipped(text, spans)


def _could_be_name(word: str, text: str) -> bool:
    if is_general(word) or not is_name(word):
        return False
    used_as_variable = re.search(rf"\b{word}( = |[(\[]| in )|\.{word}\b", text)
    return not used_as_variable


def _outside_shipped(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Lines that ship with the product tell nothing of a task, whatever its files happen to hold."""
    for start, end in spans:
        lines = text[text.rfind("\n", 0, start) + 1 : end] + text[end : end + 1000].partition("\n")[0]
        if not all(line.strip() in _shipped_lines() for line in lines.splitlines()):
            yield start, end


@cache
def _shipped_lines() -> frozenset[str]:
    package = Path(str(files("harness_components")))
    paths = [path for folder in ("base", "stock") for path in (package / folder).rglob("*.*")]
    texts = [path.read_text(encoding="utf-8") for path in paths if path.suffix in (".md", ".py", ".yaml")]
    return frozenset(line.strip() for text in texts for line in text.split("\n"))


def _merged(text: str, spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and text[merged[-1][1] : start] in ("", " ", "_", "-"):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _quotes(text: str, spans: list[Span]) -> list[str]:
    return list(dict.fromkeys(text[start:end][:_LONGEST_QUOTE] for start, end in spans))
