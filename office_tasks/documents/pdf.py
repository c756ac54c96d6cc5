"""PDF files: each page's text and comments, then the filled form fields."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pypdf import PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError

from .errors import Refusal
from .limits import ENCRYPTED

# pypdf logs each flaw that it works around, and without a handler Python would print them all.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            yield from _pages(PdfReader(file))
    except FileNotDecryptedError as error:
        raise Refusal(ENCRYPTED) from error
    except DependencyError as error:
        raise Refusal(f"encrypted or compressed in a way that needs another package ({error})") from error


def check(path: Path) -> None:
    """Raises what pypdf does if the file has no pages that it can find."""
    with path.open("rb") as file, suppress(FileNotDecryptedError, DependencyError):
        len(PdfReader(file).pages)


def _pages(reader: PdfReader) -> Iterator[str]:
    for number, page in enumerate(reader.pages, 1):
        yield f"## Page {number} of {len(reader.pages)}"
        text = [line.rstrip() for line in page.extract_text().splitlines() if line.strip()]
        yield from text or ["[No text: the page is blank or scanned]"]
        for reference in page.annotations or []:
            note = reference.get_object()
            if isinstance(note, dict) and note.get("/Contents") and note.get("/Subtype") != "/Link":
                yield f"[Comment] {note['/Contents']}"
    for name, field in (reader.get_fields() or {}).items():
        if field.value:
            yield f"[Field {name}] {field.value}"
