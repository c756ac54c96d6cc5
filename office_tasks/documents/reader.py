"""Choose a file's reader, and hold its text to a budget."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal, get_args

from . import limits
from .errors import Refusal, naming
from .layout import count, cut, cut_with_note, first_lines

Revisions = Literal["accepted", "rejected", "marked"]

# Each module has `lines(path)`, and may have `preview(path, limit)`. One is imported only when needed.
_READERS = {
    **dict.fromkeys([".docx", ".docm", ".dotx"], "word"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xltx"], "workbook"),
    **dict.fromkeys([".pptx", ".pptm"], "slides"),
    ".xls": "legacy_workbook",
    ".pdf": "pdf",
    ".eml": "mail",
    ".ics": "ical",
}
_PACKAGED = {"word", "workbook", "slides"}
_SAVE_AS = {
    **dict.fromkeys([".doc", ".odt"], ".docx"),
    **dict.fromkeys([".ppt", ".odp"], ".pptx"),
    **dict.fromkeys([".xlsb", ".ods"], ".xlsx"),
    ".msg": ".eml",
}


def read_text(path: str | Path, *, revisions: Revisions = "marked", limit: int | None = None) -> str:
    """A file as plain text. With `limit`, at most that many characters, ending in a note if any were cut."""
    if revisions not in get_args(Revisions):
        raise ValueError(f"revisions must be one of {', '.join(get_args(Revisions))}, not {revisions!r}")
    path = Path(path)
    text = _start(path, revisions, limit)
    return text if limit is None or len(text) <= limit else _shortened(path, text, limit)


def preview(path: str | Path, limit: int) -> str:
    """A file's shape in `limit` characters: the first rows of every sheet, or a text's first lines."""
    path = Path(path)
    text = _start(path, "marked", limit)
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
    return _READERS.get(path.suffix.lower(), "text")


def _reader(path: Path) -> ModuleType:
    if not path.is_file():
        raise Refusal("not a regular file" if path.exists() else "no such file")
    if newer := _SAVE_AS.get(path.suffix.lower()):
        raise Refusal(f"{path.suffix} is a legacy or unsupported format; save it as {newer}")
    kind = _kind(path)
    if kind != "text":
        limits.check_size(path)
    if kind in _PACKAGED:
        limits.check_package(path)
    return import_module(f".{kind}", __package__)


def _start(path: Path, revisions: Revisions, limit: int | None) -> str:
    """The text, up to the first line that passes the limit."""
    with naming(path):
        reader = _reader(path)
        lines = reader.lines(path, revisions) if _kind(path) == "word" else reader.lines(path)
        if limit is not None and limit < limits.MAX_CHARACTERS:
            return first_lines(lines, limit)
        text = first_lines(lines, limits.MAX_CHARACTERS)
        if len(text) > limits.MAX_CHARACTERS:
            raise Refusal(f"past the size limit of {limits.MAX_CHARACTERS:,} characters of text")
        return text


def _shortened(path: Path, text: str, limit: int) -> str:
    return cut_with_note(text, limit, f"[The rest is left out; {count(path.stat().st_size, 'byte')} in all]")
