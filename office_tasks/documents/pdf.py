"""PDF files: each page's text and comments, then the filled form fields."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError

from .errors import Refusal
from .layout import View
from .limits import ENCRYPTED
from .pdf_marks import marks

# pypdf logs each flaw that it works around, and without a handler Python would print them all.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def lines(path: Path, view: View) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            yield from _pages(PdfReader(file), path, view.formatting)
    except FileNotDecryptedError as error:
        raise Refusal(ENCRYPTED) from error
    except DependencyError as error:
        raise Refusal(f"encrypted or compressed in a way that needs another package ({error})") from error


def check(path: Path) -> None:
    """Raises what pypdf does if the file has no pages that it can find."""
    with path.open("rb") as file, suppress(FileNotDecryptedError, DependencyError):
        len(PdfReader(file).pages)


def _pages(reader: PdfReader, path: Path, formatting: bool) -> Iterator[str]:
    for number, page in enumerate(reader.pages, 1):
        yield f"## Page {number} of {len(reader.pages)}"
        yield from _text(page, formatting) or ["[No text: the page is blank or scanned]"]
        yield from marks(path, number - 1) if formatting else ()
        for reference in page.annotations or []:
            note = reference.get_object()
            if isinstance(note, dict) and note.get("/Contents") and note.get("/Subtype") != "/Link":
                yield f"[Comment] {note['/Contents']}"
    for name, field in (reader.get_fields() or {}).items():
        if field.value:
            yield f"[Field {name}] {field.value}"


def _text(page: PageObject, formatting: bool) -> list[str]:
    """Set out as on the page, so that a figure stays in its column, unless that would lose some of it."""
    plain = page.extract_text()
    if formatting and plain.strip():
        with suppress(Exception):  # The layout mode fails on pages that the plain one reads.
            placed = page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False)
            letters, plain_letters = ("".join(text.split()) for text in (placed, plain))
            rows = [line for line in placed.splitlines() if line.strip()]
            if letters == plain_letters or (
                Counter(letters) >= Counter(plain_letters) and not _is_prose(rows)
            ):
                return _narrowed(rows)
    return [line.rstrip() for line in plain.splitlines() if line.strip()]


def _is_prose(lines: list[str]) -> bool:
    """Whether many lines are phrases side by side, which are read one column after the other."""
    phrases = [[part for part in re.split(r" {3,}", line) if len(part.split()) >= 3] for line in lines]
    return 3 * sum(len(each) > 1 for each in phrases) > len(lines)


def _narrowed(lines: list[str]) -> list[str]:
    """A gap that runs through all the lines shrinks to two spaces."""
    used = [any(letter != " " for letter in column) for column in zip_longest(*lines, fillvalue=" ")]
    kept = [place for place in range(len(used)) if any(used[max(place - 2, 0) : place + 1])]
    return ["".join(line[place] for place in kept if place < len(line)).rstrip() for line in lines]
