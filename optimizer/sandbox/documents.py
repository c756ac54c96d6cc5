"""Calculating and drawing office files in the sandbox, since a formula or a link can ask for other files."""

import asyncio
import filecmp
import logging
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from office_tasks.documents import DocumentError, parts
from office_tasks.documents.reader import WORKBOOKS
from optimizer.sandbox import Access, Sandbox, workspace
from optimizer.sandbox.python import HARNESS_PYTHON

logger = logging.getLogger(__name__)
_SECONDS = 300


async def store_results(sandbox: Sandbox, files: Path, inputs: Path | None) -> None:
    """Give each workbook that was made or changed the results of its formulas."""
    for name, original in await asyncio.to_thread(_to_calculate, files, inputs):
        try:
            async with _copy_of(files / name) as copy:
                before = shutil.copyfile(original, copy.with_stem("original")) if original else None
                await _run(sandbox, copy, "--calculate", *(["--original", before.name] if before else []))
                await asyncio.to_thread(_replace, files / name, copy)
        except (DocumentError, OSError) as error:
            logger.warning(
                "The formulas of %s were not calculated, so its results may be old: %s", name, error
            )


async def draw(sandbox: Sandbox, file: Path, page: int = 1) -> tuple[bytes, int]:
    """A page as a JPEG, and how many pages there are. Raises DocumentError."""
    async with _copy_of(file) as copy:
        said = await _run(sandbox, copy, "--page", str(page), "--picture", "page.jpg")
        return copy.with_name("page.jpg").read_bytes(), int(said.split()[-1])


def _to_calculate(files: Path, inputs: Path | None) -> list[tuple[str, Path | None]]:
    """Each with the input that it may have been made from."""

    def workbooks(folder: Path | None) -> dict[str, Path]:
        names = workspace.snapshot(folder) if folder else ()
        return {name: Path(folder or "", name) for name in names if name.lower().endswith(WORKBOOKS)}

    made = workbooks(files)
    given = workbooks(inputs) if made else {}
    only = next(iter(given.values())) if len(given) == 1 else None
    pairs = [(name, given.get(name, only)) for name in made]
    return [
        (name, original)
        for name, original in pairs
        if not (original and filecmp.cmp(made[name], original, shallow=False))
        and parts.has_formulas(made[name])
    ]


def _replace(file: Path, copy: Path) -> None:
    """Whole or not at all, since a resumed run would hand over half a file."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:
        shutil.copymode(file, draft := shutil.copyfile(copy, Path(folder, file.name)))
        draft.replace(file)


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
