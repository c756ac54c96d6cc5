"""What changed between two files or folders, as the editor, the judge and the report see it."""

import filecmp
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from office_tasks.documents.layout import printable
from optimizer.errors import UsageError
from optimizer.sandbox.workspace import snapshot
from optimizer.support.paths import user_path
from optimizer.support.text import counted
from optimizer.trajectory.differences import file_difference


class FileChange(BaseModel, frozen=True):
    path: str
    status: Literal["changed", "added", "removed"]
    diff: str = ""
    lost: tuple[str, ...] = ()


class Diff(BaseModel, frozen=True):
    files: tuple[FileChange, ...]
    """Those whose content differs."""
    resaved: tuple[str, ...] = ()
    """Those with the same content in other bytes, such as other line endings."""

    @property
    def same(self) -> bool:
        return not self.files

    def __str__(self) -> str:
        parts = [f"== {each.path} ({each.status})\n{each.diff}".rstrip() for each in self.files]
        parts += [f"== {name} (the same content in other bytes)" for name in self.resaved]
        return printable("\n".join(parts)) or "No difference."


def diff(a: str | Path, b: str | Path, *, limit: int = 20_000) -> Diff:
    """From `a` to `b`. Past `limit` characters for a file, its changes are counted and sampled."""
    one, other = user_path(a), user_path(b)
    if limit < 200:
        raise UsageError("The limit must be 200 characters or more.")
    for path in (one, other):
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"{path}: no such file or folder")
    if one.is_dir() and other.is_dir():
        before, after = ({name: folder / name for name in snapshot(folder)} for folder in (one, other))
    elif one.is_file() and other.is_file():
        before, after = {other.name: one}, {other.name: other}
    else:
        raise UsageError("Give two files or two folders.")
    files, resaved = [], []
    for name in sorted(before.keys() | after.keys()):
        if name not in after or name not in before:
            size = counted((after.get(name) or before[name]).stat().st_size, "byte")
            files.append(
                FileChange(path=name, status="added" if name in after else "removed", diff=f"({size})")
            )
        elif (found := file_difference(before[name], after[name], limit)).text:
            files.append(FileChange(path=name, status="changed", diff=found.text, lost=found.lost))
        elif not filecmp.cmp(before[name], after[name], shallow=False):
            resaved.append(name)
    return Diff(files=tuple(files), resaved=tuple(resaved))
