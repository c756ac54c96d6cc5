"""A folder's files as text, each read at most once."""

import os
import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from office_tasks.documents import DocumentError, read_text
from office_tasks.documents.reader import PACKAGES
from optimizer.trajectory.names import suffix

MAX_BYTES = 20_000_000
MAX_CHARS = 1_000_000
_PIECE = re.compile(r"\n| \| ")
_MOST_SOURCES = 40
_SHORTEST_REVISION = 900
_SKIPPED = {"node_modules", "__pycache__", "venv", "__MACOSX", "Thumbs.db", "desktop.ini"}


class Folder:
    def __init__(self, root: Path | None) -> None:
        self.root = root
        self._texts: dict[str, str | None] = {}

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Relative paths, without hidden files, lock files and caches."""
        found = []
        for folder, folders, files in os.walk(self.root) if self.root else ():
            folders[:] = filter(is_content, folders)
            prefix = "".join(f"{part}/" for part in Path(folder).relative_to(self.root or "").parts)
            found += [prefix + name for name in files if is_content(name)]
        return tuple(sorted(found))

    def path(self, name: str) -> Path | None:
        """The regular file of that name. A link that an agent made must not lead the reader outside."""
        if self.root is None:
            return None
        path = Path(os.path.realpath(self.root / name))
        return path if path.is_relative_to(self.root.resolve()) and path.is_file() else None

    def size(self, name: str) -> int:
        path = self.path(name)
        return path.stat().st_size if path else 0

    def text(self, name: str) -> str | None:
        """The file's text, Word's with its tracked changes marked; None if absent, huge or unreadable."""
        if name not in self._texts:
            self._texts[name] = None
            if (path := self.path(name)) and self.size(name) <= MAX_BYTES:
                with suppress(DocumentError):
                    self._texts[name] = read_text(path, revisions="marked", limit=MAX_CHARS)
        return self._texts[name]


def source_of(name: str, inputs: Folder, files: Folder, *, overlap: float = 0.5) -> str | None:
    """The input that a file was made from: its earlier self, or else the one that it repeats most.

    The two must share more than `overlap` of all their lines and cells.
    """
    if inputs.path(name):
        return name
    kind = suffix(name)
    alike = list(islice((each for each in inputs.names if suffix(each) == kind), _MOST_SOURCES))
    text = (files.text(name) or "") if alike else ""
    ours, closest = _pieces(text), None
    for source in alike if len(text) > _SHORTEST_REVISION or kind in PACKAGES else ():
        theirs = _pieces(inputs.text(source) or "")
        if (shared := len(ours & theirs) / len(ours | theirs)) > overlap:
            closest, overlap = source, shared
    return closest


def _pieces(text: str) -> set[str]:
    """By cells, so that a table with one more column is still the same table.

    A formula counts without its result, which libraries drop when they save a workbook.
    """
    return {piece[max(piece.find("[="), 0) :] for piece in _PIECE.split(text)}


def is_content(name: str) -> bool:
    return name not in _SKIPPED and not name.startswith((".", "~$"))
