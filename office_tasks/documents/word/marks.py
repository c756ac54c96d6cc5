"""Tracked changes: which text each view shows, and how the marked view brackets it."""

from collections.abc import Iterable
from enum import Flag
from itertools import groupby
from typing import NamedTuple

from ..layout import Emphasis, marked_up
from .elements import W, Xml


class Mark(Flag):
    """Text has both marks when one author inserted it and another deleted it."""

    NONE = 0
    INSERTED = 1
    DELETED = 2


class Piece(NamedTuple):
    text: str
    mark: Mark
    emphases: tuple[Emphasis, ...] = ()


HIDDEN_BY = {"accepted": Mark.DELETED, "rejected": Mark.INSERTED, "marked": Mark.NONE}
MARKS = {
    **{W + name: Mark.INSERTED for name in ("ins", "moveTo", "cellIns")},
    **{W + name: Mark.DELETED for name in ("del", "moveFrom", "cellDel")},
}
_FORMATS = ("rPr", "pPr", "sectPr", "tblPr", "tblPrEx", "tblGrid", "trPr", "tcPr", "numbering")
REVISION_TAGS = (*MARKS, W + "cellMerge", *(f"{W}{name}Change" for name in _FORMATS))


def mark_in(properties: Xml | None) -> Mark:
    """The revision that the properties of a row, cell, run or paragraph mark record."""
    mark = Mark.NONE
    for child in () if properties is None else properties:
        if child.tag in MARKS:
            mark |= MARKS[child.tag]
    return mark


def joined(pieces: Iterable[Piece]) -> str:
    return marked_up((piece.text, piece.emphases) for piece in pieces)


def bracketed(pieces: Iterable[Piece]) -> str:
    texts = []
    for mark, group in groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.mark):
        text = joined(group)
        if Mark.DELETED in mark:
            text = f"[-{text}-]"
        texts.append(f"{{+{text}+}}" if Mark.INSERTED in mark else text)
    return "".join(texts)
