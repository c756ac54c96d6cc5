"""Choose a file's reader, and hold its text to a budget."""

from pathlib import Path
from types import ModuleType
from typing import get_args

from . import limits
from .errors import Refusal, naming
from .imports import import_late
from .layout import Revisions, View, count, cut, cut_with_note, first_lines

WORD = (".docx", ".docm", ".dotx")
WORKBOOKS = (".xlsx", ".xlsm", ".xltx")
SLIDES = (".pptx", ".pptm")
PACKAGES = (*WORD, *WORKBOOKS, *SLIDES)
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")

# Each module has `lines(path, view)`, and may have `preview(path, limit)`. One is imported only when needed.
READERS = {
    **dict.fromkeys(WORD, "word"),
    **dict.fromkeys(WORKBOOKS, "excel.text"),
    **dict.fromkeys(SLIDES, "slides"),
    **dict.fromkeys([".xls", ".xlsb", ".ods"], "excel.other_formats"),
    **dict.fromkeys([".doc", ".odt", ".rtf", ".ppt", ".odp"], "converted"),
    ".pdf": "pdf",
    ".eml": "mail",
    ".msg": "outlook",
    ".ics": "ical",
}


def read_text(
    path: str | Path, *, revisions: Revisions = "marked", limit: int | None = None, formatting: bool = True
) -> str:
    """A file as plain text. With `limit`, at most that many characters, ending in a note if any were cut.

    Without `formatting`, nothing is marked or set in columns, which suits a search for a phrase.
    """
    if revisions not in get_args(Revisions):
        raise ValueError(f"revisions must be one of {', '.join(get_args(Revisions))}, not {revisions!r}")
    path = Path(path)
    text = _start(path, View(revisions, formatting, limit))
    return text if limit is None or len(text) <= limit else _shortened(path, text, limit)


def preview(path: str | Path, limit: int) -> str:
    """A file's shape in `limit` characters: a table's first rows and odd ones, or a text's first lines."""
    path = Path(path)
    text = _start(path, View(limit=limit))
    if len(text) <= limit:
        return text
    with naming(path):
        reader = _reader(path)
        if hasattr(reader, "preview"):
            return cut(reader.preview(path, limit), limit)
    return _shortened(path, text, limit)


def has_revisions(path: str | Path) -> bool:
    """Whether this is a Word file with a tracked change anywhere, one of formatting included."""
    path = Path(path)
    with naming(path):
        return _kind(path) == "word" and _reader(path).has_revisions(path)


def _kind(path: Path) -> str:
    kind = READERS.get(path.suffix.lower(), "text")
    if path.suffix.lower() == ".xls":
        # Many programs export a newer workbook, a web page or plain text under this name, and Excel opens it.
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(b"PK"):
            return "excel.text"
        if start != limits.OLE and b"\0" not in start[:2]:
            return "text"
    return kind


def _reader(path: Path) -> ModuleType:
    if not path.is_file():
        raise Refusal("not a regular file" if path.exists() else "no such file")
    if path.suffix.lower() in IMAGES:
        raise Refusal("a picture, which cannot be read as text; only a model with vision can see it")
    kind = _kind(path)
    if kind != "text":
        limits.check_size(path)
    if path.suffix.lower() in PACKAGES:
        limits.check_package(path)
    return import_late(f".{kind}")


def _start(path: Path, view: View) -> str:
    """The text, up to the first line that passes the limit."""
    with naming(path):
        lines = _reader(path).lines(path, view)
        if view.limit is not None and view.limit < limits.MAX_CHARACTERS:
            return first_lines(lines, view.limit)
        text = first_lines(lines, limits.MAX_CHARACTERS)
        if len(text) > limits.MAX_CHARACTERS:
            raise Refusal(f"past the size limit of {limits.MAX_CHARACTERS:,} characters of text")
        return text


def _shortened(path: Path, text: str, limit: int) -> str:
    return cut_with_note(text, limit, f"[The rest is left out; {count(path.stat().st_size, 'byte')} in all]")
