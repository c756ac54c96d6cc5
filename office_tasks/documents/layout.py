"""How text is set out, whatever format it came from."""

import re
from collections.abc import Collection, Iterable
from itertools import groupby
from typing import Literal, NamedTuple

Revisions = Literal["accepted", "rejected", "marked"]
Emphasis = Literal["superscript", "subscript", "struck", "highlighted", "hidden"]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LINE_BREAK = re.compile(r"\r\n?|[\v\f]")
_SIGNS: dict[Emphasis, str] = {
    "superscript": "^({})",
    "subscript": "_({})",
    "struck": "~~{}~~",
    "highlighted": "=={}==",
    "hidden": "[Hidden: {}]",
}


class View(NamedTuple):
    """What a reader is asked to show."""

    revisions: Revisions = "marked"
    formatting: bool = True
    limit: int | None = None
    """No more characters than this will be used."""


def printable(text: str) -> str:
    """Spell out control characters, so that a file cannot send escape codes to a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], _LINE_BREAK.sub("\n", text))


def one_cell(text: str) -> str:
    """Text that cannot be mistaken for the end of a table's cell or row."""
    return text.replace("|", "\\|").replace("\r", "").replace("\n", "<br>").replace("\v", "<br>")


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(one_cell, cells))} |"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cut(text: str, room: int) -> str:
    """The start of the text. It ends with a whole line, unless that would waste over half of the room."""
    if len(text) <= room:
        return text
    end = text.rfind("\n", 0, max(room + 1, 0))
    if end >= max(room // 2, 0):
        return text[:end]
    return text[: room - 1] + "…" if room > 0 else ""


def cut_with_note(text: str, room: int, note: str) -> str:
    """The start of the text, then the note. Where even the note has no room, it still appears."""
    start = cut(text, room - len(note) - 1)
    return f"{start}\n{note}" if start else note


def first_lines(lines: Iterable[str], room: int) -> str:
    """Lines up to the first that passes the room; the rest of an iterator stays unread."""
    taken = []
    for line in lines:
        taken.append(printable(line))
        room -= len(taken[-1]) + 1
        if room < -1:
            break
    return "\n".join(taken)


def marked_up(runs: Iterable[tuple[str, Collection[Emphasis]]]) -> str:
    """Runs of text, with signs around those whose formatting changes what they mean."""
    texts = []
    for emphases, group in groupby((run for run in runs if run[0]), key=lambda run: set(run[1])):
        text = "".join(text for text, _ in group)
        marked = words = text.strip()
        for emphasis, form in _SIGNS.items():
            marked = form.format(marked) if emphasis in emphases else marked
        texts.append(text.replace(words, marked, 1) if words else text)
    return "".join(texts)
