"""Running groups on Dask workers. No disk is shared: a group's files travel there and back."""

import asyncio
import importlib.util
import io
import logging
import shutil
import tarfile
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from office_tasks import LoadedTask
from optimizer.errors import HarnessoptError, UsageError
from optimizer.models.connect import Models
from optimizer.sandbox.gather import gathered
from optimizer.studies.execution import Place
from optimizer.studies.folder import StudyFolder
from optimizer.studies.plan import RunGroup
from optimizer.studies.runner import GroupRunner
from optimizer.support.extras import install_advice
from optimizer.support.text import listed

_WAIT_SECONDS = 30

logger = logging.getLogger(__name__)


@asynccontextmanager
async def on_cluster(address: str) -> AsyncIterator[Place]:
    if not importlib.util.find_spec("distributed"):
        raise UsageError(install_advice("--cluster", "cluster"))
    if not hasattr(tarfile, "tar_filter"):
        raise UsageError("--cluster needs Python 3.11.4 or later, to unpack the workers' files safely.")
    distributed: Any = importlib.import_module("distributed")
    try:
        client = await distributed.Client(
            address, asynchronous=True, set_as_default=False, timeout=_WAIT_SECONDS
        )
    except (OSError, ValueError) as error:
        raise HarnessoptError(f"No Dask scheduler answers at {address}: {error}") from error

    async def work(folder: StudyFolder, group: RunGroup, tasks: dict[str, LoadedTask]) -> None:
        parcel = await asyncio.to_thread(_parcel, folder, group, tasks)
        # Dask would otherwise take two equal calls for one.
        answer = await client.submit(_on_worker, parcel, folder.path, group, tasks, pure=False)
        await asyncio.to_thread(_take_back, answer, folder, group)

    async with client:
        if not (threads := sum((await client.nthreads()).values())):
            raise HarnessoptError(f"The cluster at {address} has no workers. Start one with `dask worker`.")
        yield Place(work, threads)


def _parcel(folder: StudyFolder, group: RunGroup, tasks: dict[str, LoadedTask]) -> bytes:
    """Key files do not travel, so a worker's run cannot name them. That is done here."""
    with ExitStack() as stack:
        copies = {}
        for name, loaded in tasks.items():
            task, left_out = stack.enter_context(gathered(loaded.task))
            copies[name] = loaded.model_copy(update={"task": task})
            if left_out:
                logger.warning(
                    "Left out of %s as key files or as ignored by git: %s.", name, listed(left_out)
                )
        return _pack(_own_files(folder, group) | _task_files(copies))


def _on_worker(parcel: bytes, home: Path, group: RunGroup, tasks: dict[str, LoadedTask]) -> bytes:
    async def work() -> None:
        async with Models() as models:
            await GroupRunner(folder, group, _unpacked(tasks, folder.path), models).work()

    with tempfile.TemporaryDirectory() as scratch:
        folder = StudyFolder(Path(scratch))
        _unpack(parcel, folder.path)
        _relocate(folder.group(group), home, folder.path)
        asyncio.run(work())
        _relocate(folder.group(group), folder.path, home)
        return _pack(_own_files(folder, group, changeable=True))


def _own_files(folder: StudyFolder, group: RunGroup, *, changeable: bool = False) -> dict[Path, Path]:
    """Maps places in a parcel to paths. The group's folder is last, since it marks the work as done."""
    library = [folder.library(group)] if group.stream or not changeable else []
    paths = [*library, folder.shared / group.sharing, folder.group(group)]
    return {path.relative_to(folder.path): path for path in paths if path.exists()}


def _task_files(tasks: dict[str, LoadedTask]) -> dict[Path, Path]:
    return {
        Path("tasks", str(number), name): path.resolve()
        for number, loaded in enumerate(tasks.values())
        for name, path in {
            "inputs": loaded.task.inputs,
            "corpus": loaded.task.corpus,
            "grading": loaded.grader and loaded.grader.folder,
        }.items()
        if path and path.exists()
    }


def _unpacked(tasks: dict[str, LoadedTask], root: Path) -> dict[str, LoadedTask]:
    moved = {}
    for number, (name, loaded) in enumerate(tasks.items()):
        place = root / "tasks" / str(number)
        folders = {p: place / p for p in ("inputs", "corpus") if (place / p).exists()}
        included = [path.relative_to(loaded.task.inputs or "") for path in loaded.task.more_inputs]
        more_inputs = tuple(place / "inputs" / name for name in included)
        task = loaded.task.model_copy(update={**folders, "more_inputs": more_inputs})
        grader = loaded.grader and loaded.grader.model_copy(update={"folder": place / "grading"})
        moved[name] = loaded.model_copy(update={"task": task, "grader": grader})
    return moved


def _relocate(group: Path, old: Path, new: Path) -> None:
    """A run's settings and result name their folders in full."""
    before, after = (to_json(str(path))[1:-1] for path in (old, new))
    for file in (*group.glob("*/run.json"), *group.glob("*/result.json")):
        file.write_bytes(file.read_bytes().replace(before, after))


def _take_back(parcel: bytes, folder: StudyFolder, group: RunGroup) -> None:
    with tempfile.TemporaryDirectory(dir=folder.path, prefix=".arriving-") as scratch:
        arrived = StudyFolder(Path(scratch))
        _unpack(parcel, arrived.path)
        for place, path in _own_files(arrived, group).items():
            target = folder.path / place
            target.parent.mkdir(exist_ok=True)
            if target.is_dir():
                shutil.rmtree(target)
            path.replace(target)


def _pack(files: dict[Path, Path]) -> bytes:
    parcel = io.BytesIO()
    with tarfile.open(fileobj=parcel, mode="w:gz", compresslevel=1) as archive:
        for place, path in files.items():
            archive.add(path, place.as_posix())
    return parcel.getvalue()


def _unpack(parcel: bytes, root: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(parcel)) as archive:
        # This filter writes nothing outside the root, yet keeps the links that an agent made.
        archive.extractall(root, filter="tar")
