"""Diffs and Word redlines as marked pieces of text, for a template to escape."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq
from typing import Literal, NamedTuple

from optimizer.support.text import one_line

Kind = Literal["added", "removed", "changed", "same", "note"]
_KINDS: dict[str, Kind] = {"+": "added", "-": "removed", " ": "same"}
_TRACKED = re.compile(r"(\{\+.+?\+\}|\[-.+?-\])")
_CELL = re.compile(r"(?P<place>.*): (?P<old>.*?) → (?P<new>.*)")
_QUOTED = 70
_LONGEST_COMPARED = 1500
_LEAST_ALIKE = 0.5


class Piece(NamedTuple):
    text: str
    tag: Literal["", "ins", "del", "mark"] = ""
    """`ins` and `del` are Word's tracked changes, or a cell's new and old value;
    `mark` is what differs from the line opposite."""


class Line(NamedTuple):
    kind: Kind
    pieces: list[Piece]


def tracked(text: str, path: str) -> list[Piece]:
    """A file's text, with the reader's brackets turned back into tracked changes if it is a Word file."""
    if not path.lower().endswith((".docx", ".docm", ".dotx")):
        return [Piece(text)]
    parts = enumerate(_TRACKED.split(text))
    return [_change(part) if index % 2 else Piece(part) for index, part in parts if part]


def _change(bracketed: str) -> Piece:
    inner = bracketed[2:-2]
    if _TRACKED.fullmatch(inner):  # inserted by one author and deleted by another
        return _change(inner)
    return Piece(inner, "ins" if bracketed.startswith("{") else "del")


def diff_lines(diff: str, path: str) -> list[Line]:
    """`diff` is a unified diff of one file, without its two header lines."""
    lines = [_line(text, path) for text in diff.splitlines()]
    for old, new in _opposites(lines):
        _mark_words(old, new)
    return lines[1:] if diff.startswith("@@\n") else lines


def _line(text: str, path: str) -> Line:
    if text[:1] in _KINDS:
        return Line(_KINDS[text[0]], tracked(text[1:], path))
    if cell := _cell(text):
        change = [Piece(cell["old"], "del"), Piece(" → "), Piece(cell["new"], "ins")]
        return Line("changed", [Piece(f"{cell['place']}: "), *change])
    return Line("note", [Piece(text.replace("@@", "⋯", 1) if text.startswith("@@") else text)])


def _cell(line: str) -> re.Match[str] | None:
    """A workbook's changes come as `place: old → new`."""
    return None if line.startswith(("(", "@@", *_KINDS)) else _CELL.fullmatch(line)


class Change(NamedTuple):
    place: str
    old: str
    new: str
    more: bool
    """Whether the diff holds others."""


def first_change(diff: str) -> Change | None:
    """None if the diff has only notes."""
    lines = diff.splitlines()
    if cells := [cell for line in lines if (cell := _cell(line))]:
        old, new = (one_line(cells[0][side], _QUOTED) for side in ("old", "new"))
        return Change(cells[0]["place"], old, new, len(lines) > 1)
    blocks = [
        list(block) for changed, block in groupby(lines, lambda line: line.startswith(("+", "-"))) if changed
    ]
    if not blocks:
        return None
    removed, added = ([line[1:] for line in blocks[0] if line[0] == sign] for sign in "-+")
    old, new = (side[0] if side else "" for side in (removed, added))
    # Long lines are quoted from shortly before the place where they part.
    shared = sum(takewhile(bool, map(eq, old, new)))
    start = max(shared - _QUOTED // 2, 0) if max(len(old), len(new)) > _QUOTED else 0
    old, new = (one_line("…" * bool(start) + side[start:], _QUOTED) for side in (old, new))
    return Change("", old, new, bool(blocks[1:] or removed[1:] or added[1:]))


def _opposites(lines: list[Line]) -> Iterator[tuple[Line, Line]]:
    removed: list[Line] = []
    for kind, group in groupby(lines, key=lambda line: line.kind):
        block = list(group)
        if kind == "added":
            yield from zip(removed, block, strict=False)
        removed = block if kind == "removed" else []


def _mark_words(old: Line, new: Line) -> None:
    pieces = [*old.pieces, *new.pieces]
    if len(pieces) != 2 or any(piece.tag or len(piece.text) > _LONGEST_COMPARED for piece in pieces):
        return
    before, after = (re.findall(r"\w+|\W", piece.text) for piece in pieces)
    matcher = SequenceMatcher(None, before, after)
    if matcher.ratio() >= _LEAST_ALIKE:
        spans = matcher.get_opcodes()
        old.pieces[:] = [_piece(before[start:end], how) for how, start, end, _, _ in spans if end > start]
        new.pieces[:] = [_piece(after[start:end], how) for how, _, _, start, end in spans if end > start]


def _piece(words: list[str], how: str) -> Piece:
    return Piece("".join(words), "" if how == "equal" else "mark")
