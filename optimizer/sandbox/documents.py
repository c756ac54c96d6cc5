"""Calculating and drawing office files in the sandbox, since a formula or a link can ask for other files."""

import asyncio
import filecmp
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from office_tasks.documents import DocumentError
from office_tasks.documents.errors import naming
from office_tasks.documents.package import Package
from optimizer.sandbox import Access, Sandbox
from optimizer.sandbox.python import HARNESS_PYTHON

_SECONDS = 300


async def calculate(sandbox: Sandbox, file: Path, original: Path | None) -> None:
    """Give a workbook the results of its formulas. Raises DocumentError."""
    async with _copy_of(file) as copy:
        before = shutil.copyfile(original, copy.with_stem("original")) if original else None
        await _run(sandbox, copy, "--calculate", *(["--original", before.name] if before else []))
        await asyncio.to_thread(_take_back, copy, file)


async def draw(sandbox: Sandbox, file: Path, page: int = 1) -> tuple[bytes, int]:
    """A page as a JPEG, and how many pages there are. Raises DocumentError."""
    async with _copy_of(file) as copy:
        said = await _run(sandbox, copy, "--page", str(page), "--picture", "page.jpg")
        return copy.with_name("page.jpg").read_bytes(), int(said.split()[-1])


def _take_back(copy: Path, file: Path) -> None:
    if not filecmp.cmp(copy, file, shallow=False):
        with naming(file), Package(copy) as package:
            package.save(file, {})


@asynccontextmanager
async def _copy_of(file: Path) -> AsyncIterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        for folder in (files := Path(name).resolve() / "files", files.with_name("scratch")):
            folder.mkdir()
        yield await asyncio.to_thread(shutil.copyfile, file, files / f"file{file.suffix}")


async def _run(sandbox: Sandbox, copy: Path, *options: str) -> str:
    access = Access(cwd=copy.parent, scratch=copy.parent.with_name("scratch"), writable=[copy.parent])
    done = await sandbox.run(
        [HARNESS_PYTHON, "-m", "documents", copy.name, *options], access, timeout=_SECONDS
    )
    if done.timed_out or done.exit_code:
        said = done.output.strip().rpartition("\n")[2].removeprefix(f"Error: {copy.name}: ")
        raise DocumentError(f"it took over {_SECONDS} s" if done.timed_out else said)
    return done.output
