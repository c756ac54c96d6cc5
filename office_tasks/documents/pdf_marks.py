"""What a PDF page shows besides its text: pictures, and words that are struck out or highlighted."""

import ctypes
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from .errors import naming
from .layout import Emphasis, marked_up

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in points."""

_ONE_AT_A_TIME = threading.RLock()
_SCAN, _FIGURE = 0.5, 0.05
_THICKEST_LINE = 2.5
_MOST_LINES = 300
_ANNOTATIONS: dict[int, Emphasis] = {
    raw.FPDF_ANNOT_STRIKEOUT: "struck",
    raw.FPDF_ANNOT_HIGHLIGHT: "highlighted",
}


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """PDFium must not be used by two threads at once."""
    with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(path)) as document:
        yield document


def marks(path: Path, index: int) -> list[str]:
    with opened(path) as document:
        page = document[index]
        share = _pictured(page)
        lines = ["[Picture]"] * (share >= _FIGURE)
        if share >= _SCAN:
            lines = [
                "[Scanned, or mostly a picture: what it shows is not read, and any text above may be partial]"
            ]
        return [*lines, *_marked_lines(page)]


def has_scans(path: Path) -> bool:
    with opened(path) as document:
        return any(_pictured(page) >= _SCAN for page in document)


def page_digests(path: Path, most: int) -> list[int]:
    with naming(path), opened(path) as document:
        return [zlib.crc32(bytes(page.render().buffer)) for page in islice(document, most)]


def _pictured(page: Any) -> float:
    """The share of the page that pictures cover."""
    width, height = page.get_size()
    areas = (
        (right - left) * (top - bottom) for left, bottom, right, top in _boxes(page, raw.FPDF_PAGEOBJ_IMAGE)
    )
    return sum(areas) / (width * height or 1)


def _boxes(page: Any, kind: int) -> Iterator[Box]:
    for each in page.get_objects(filter=[kind]):
        box = each.get_bounds()
        while each := each.container:
            box = each.get_matrix().on_rect(*box)
        yield box


def _marked_lines(page: Any) -> Iterator[str]:
    """A word processor strikes a word out by drawing a thin line through it."""
    thin = [box for box in _boxes(page, raw.FPDF_PAGEOBJ_PATH) if box[3] - box[1] <= _THICKEST_LINE]
    zones: list[tuple[Box, Emphasis]] = [(box, "struck") for box in thin[:_MOST_LINES] if box[2] - box[0] > 3]
    zones += _annotated(page)
    if not zones:
        return
    text = page.get_textpage()
    line: list[tuple[str, list[Emphasis]]] = []
    for index in range(text.count_chars() + 1):
        letter = chr(raw.FPDFText_GetUnicode(text, index)) if index < text.count_chars() else "\n"
        if letter not in "\r\n":
            left, bottom, right, top = text.get_charbox(index, loose=True)
            x, low, high = (left + right) / 2, bottom + 0.33 * (top - bottom), bottom + 0.62 * (top - bottom)
            line.append(
                (letter, [how for b, how in zones if b[1] <= high and b[3] >= low and b[0] <= x <= b[2]])
            )
            continue
        if any(how for letter, how in line if letter.strip()):
            yield f"[Marked] {marked_up(line).strip()}"
        line = []


def _annotated(page: Any) -> Iterator[tuple[Box, Emphasis]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        how = _ANNOTATIONS.get(raw.FPDFAnnot_GetSubtype(note))
        for number in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
            q = raw.FS_QUADPOINTSF()
            if how and raw.FPDFAnnot_GetAttachmentPoints(note, number, ctypes.byref(q)):
                xs, ys = (q.x1, q.x2, q.x3, q.x4), (q.y1, q.y2, q.y3, q.y4)
                yield (min(xs), min(ys), max(xs), max(ys)), how
        raw.FPDFPage_CloseAnnot(note)
