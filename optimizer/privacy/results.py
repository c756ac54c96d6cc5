"""What a task's deliverables hold that the task did not give: its results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from optimizer.privacy import passages
from optimizer.privacy.contents import Contents
from optimizer.privacy.material import lines_of
from optimizer.privacy.names import Names
from optimizer.privacy.values import keys_of, significant_digits, values_of
from optimizer.privacy.vocabulary import is_general
from optimizer.privacy.words import Span, Word, runs, words_of

_BARE_ANSWER_WORDS = 25
_COPIED_FIGURE_DIGITS = 4
_ANNOUNCED = re.compile(
    r"\b(answer|result|total|sum|count|difference)\w*( is| was| are| should be| must be|:| ?=+) ?[\"']?$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Results:
    figures: set[str]
    answer_figures: set[str]
    """The figures of a deliverable so short that even 42 tells."""
    answer_names: set[str]
    labelled: set[tuple[str, ...]]
    """A row's label with its figure, like `Lyon 12`."""
    passages: set[int]

    @classmethod
    def gather(cls, asked: Contents, given: Contents, made: Contents, names: Names) -> "Results":
        written = [_new_lines(text, given.lines) for text in made.material.texts]
        figures = keys_of("\n".join(written)) - asked.values
        # A short figure that the inputs hold too may be a rule of the trade, such as a tax rate.
        rules = {key for key in figures & given.values if significant_digits(key) < _COPIED_FIGURE_DIGITS}
        answers = "\n".join(t for t in made.material.texts if len(t.split(None, 99)) <= _BARE_ANSWER_WORDS)
        wording = " ".join(map(str, [*asked.material.texts, *given.material.paths, *made.material.paths]))
        return cls(
            figures=figures - rules,
            answer_figures=keys_of(answers) - asked.values - {"0", "1"},
            answer_names=(_folded(_new_lines(answers, given.lines)) & names.certain) - _folded(wording),
            labelled=set(_labelled("\n".join(written))),
            passages=(passages.fingerprints(written) | made.code_passages)
            - asked.passages
            - given.code_passages,
        )

    def spans(self, text: str, words: list[Word]) -> Iterator[Span]:
        for _, key, (start, end), telling in values_of(text):
            if telling and key in self.figures:
                yield start, end
            elif key in self.answer_figures:
                odd = significant_digits(key) > 1 and key not in ("12", "24", "32", "64", "1024")
                if telling or (odd and len(key) < 4) or _ANNOUNCED.search(text[max(start - 40, 0) : start]):
                    yield start, end
        yield from ((start, end) for word, start, end in words if word in self.answer_names)
        yield from (span for pair, span in runs(words, 2) if pair in self.labelled)
        yield from passages.copied(words, self.passages)


def _new_lines(text: str, given: set[str]) -> str:
    """Less the lines of the inputs, which an edited file repeats, and less the headers of tables."""
    return "\n".join(line for line, is_header in lines_of(text) if line not in given and not is_header)


def _folded(text: str) -> set[str]:
    return {word.folded for word in words_of(text)}


def _labelled(text: str) -> Iterator[tuple[str, ...]]:
    for line in text.splitlines():
        if "|" in line:
            for (label, figure), _ in runs(words_of(line), 2):
                if figure.isdigit() and figure not in ("0", "1") and not is_general(label):
                    yield label, figure
