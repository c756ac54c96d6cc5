"""Older and open formats for text and slides, read as LibreOffice converts them."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from . import limits
from .imports import import_late
from .layout import View
from .libreoffice import converted


def lines(path: Path, view: View) -> Iterator[str]:
    stamp = path.stat()
    return iter(_lines(path.resolve(), view._replace(limit=None), (stamp.st_ctime_ns, stamp.st_size)))


@lru_cache(maxsize=16)
def _lines(path: Path, view: View, stamp: object) -> list[str]:
    """Kept, since LibreOffice takes seconds to start."""
    ending, reader = (".pptx", ".slides") if path.suffix.lower() in (".ppt", ".odp") else (".docx", ".word")
    with converted(path, ending) as copy:
        limits.check_package(copy)
        return list(import_late(reader).lines(copy, view))
