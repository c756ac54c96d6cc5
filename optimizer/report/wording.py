"""How figures and outside text are put, on a page and in the terminal alike."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from optimizer.support.text import counted, one_line

TONES = {
    **dict.fromkeys(("completed", "helped", "higher"), "good"),
    **dict.fromkeys(("failed", "hurt", "lower"), "bad"),
    **dict.fromkeys(("incomplete", "confounded", "invalid"), "warn"),
}
"""The colour of each word that has one. A run's status has none, since `trust` decides that."""
_SHORTEST_CUT = 90
_LINE_END = 20
"""The characters that a line break wastes, on average, on a phone."""
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_ESCAPES = re.compile(rf"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|{CONTROL}")


def harmless(text: str) -> str:
    """Records quote terminals and web pages, whose control codes must not act on the reader's screen."""
    return _ESCAPES.sub("", text)


class Verdict(NamedTuple):
    label: str
    tone: Literal["good", "plain", "warn", "bad"]


_WITHOUT_RESULT = {
    "failed": Verdict("Failed", "bad"),
    "no_deliverable": Verdict("Not delivered", "bad"),
    "waiting_for_editor": Verdict("Waiting", "warn"),
    "not_started": Verdict("Not started", "warn"),
}
_BY_BASIS = {
    "checked": Verdict("Checked", "good"),
    "judged": Verdict("Judged by a model", "plain"),
    "agreed": Verdict("Backed by agreement", "plain"),
    "unverified": Verdict("Unverified", "warn"),
}


def trust(status: str, basis: str, *, doubted: bool, below_full_marks: bool = False) -> Verdict:
    """Only work that the user's own evidence vouches for in full, with nothing against it, is green."""
    if status in _WITHOUT_RESULT:
        return _WITHOUT_RESULT[status]
    verdict = Verdict("Scored", "plain") if basis == "checked" and below_full_marks else _BY_BASIS[basis]
    return Verdict(f"{verdict.label}, with doubts", "warn") if doubted else verdict


def agreement(confirmed_by: tuple[str, ...], attempts: int) -> str:
    if not confirmed_by:
        return f"After {counted(attempts, 'attempt')}, no other confirms this result."
    alike = len(confirmed_by) + 1
    return f"{alike} of {attempts} attempts gave this result. Those under one harness count as one."


def sentence(text: str) -> str:
    """Evidence on one line, with a full stop."""
    text = " ".join(text.split())
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def fitted(lines: Sequence[str], room: int, longest: int | None = None) -> list[str]:
    """The first lines, in about `room` characters. None is cut down to a useless scrap."""
    shown: list[str] = []
    for line in lines:
        limit = min(room, longest or room)
        if shown and room < min(len(line), _SHORTEST_CUT):
            break
        shown.append(_cut(line, limit))
        room -= len(shown[-1]) + _LINE_END
    return shown


def _cut(text: str, limit: int) -> str:
    """Between words, if there is a space to cut at."""
    line = one_line(text, limit)
    if line == " ".join(text.split()) or " " not in line[limit // 2 :]:
        return line
    return f"{line.rpartition(' ')[0]} …"


def short_words(text: str) -> str:
    """A run of garbled output must not take the room of the words after it."""
    return re.sub(r"(\S{36})\S{12,}", r"\1…", text)
