"""Running code on copies of finished workspaces, so that nothing can change what was delivered."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from optimizer.rollouts.run import Run
from optimizer.sandbox import Access, Completed, workspace
from optimizer.sandbox.copying import copy_inputs, copy_work
from optimizer.sandbox.inputs import MAX_GB


@asynccontextmanager
async def copies(**folders: Path | None) -> AsyncIterator[Path]:
    """A temporary folder that holds a copy of each, under its keyword."""
    root = Path(tempfile.mkdtemp()).resolve()
    try:
        for name, source in folders.items():
            await asyncio.to_thread(copy_inputs, source, root / name, _unless_too_large)
        yield root
    finally:
        await asyncio.to_thread(workspace.discard, root)


async def execute(
    run: Run,
    argv: Sequence[str],
    cwd: Path,
    *,
    readable: Sequence[Path] = (),
    seconds: float = 120,
    copies_in: Sequence[str] = (),
) -> Completed:
    async with copies() as scratch:
        access = Access(cwd=cwd, scratch=scratch, writable=[cwd], readable=readable)
        done = await run.resources.sandbox.with_copies_in(*copies_in).run(argv, access, timeout=seconds)
    # A temporary path in a prompt would make the request differ after a resume.
    output = done.output.replace(f"{cwd}/", "").replace(str(cwd), ".").strip()
    ending = f"\n[stopped after {seconds:g} s]" if done.timed_out else ""
    return Completed(done.exit_code or int(done.timed_out), output + ending, done.timed_out)


def _unless_too_large(source: str, target: str, status: os.stat_result) -> None:
    if status.st_size <= MAX_GB * 2**30:
        copy_work(source, target, status)
