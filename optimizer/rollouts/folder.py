"""The folder that holds everything about one run."""

import asyncio
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from harness_components.harness import Harness
from office_tasks.task import Task
from optimizer.errors import UsageError
from optimizer.sandbox.gather import gathered
from optimizer.settings import Settings
from optimizer.support.json_files import Record, read_json, write_json
from optimizer.trajectory.types import Rollout, Trajectory

MARKER = ".harnessopt-run"
"""Marks a folder as ours."""
_DEFAULT_PARENT = "harnessopt-runs"
_LOCK = f"{MARKER}.lock"
_UNFINISHED_MANIFEST = "run.json.part"


class Manifest(BaseModel, frozen=True):
    version: Literal[1, 2] = 2
    id: str
    command: Literal["run", "optimize"]
    name: str
    """The task's name, for people; no model sees it."""
    task: Task
    """Its folders are relative to the run folder."""
    settings: Settings
    harness: Harness
    recorded: Trajectory | None = None
    """A run from elsewhere, as further evidence for the editor."""
    feedback: str = ""
    """The remarks of the user's reviewers."""
    left_out: tuple[str, ...] = ()
    """Key files and ignored files that the run's copy of the inputs lacks. A folder ends in a slash."""


def new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def default_out() -> Path:
    """Not named for the task, because an agent can see the path that it works in."""
    return Path(_DEFAULT_PARENT) / new_id()


def require_unused(path: Path) -> None:
    if (path / MARKER).is_file() and any(path.glob("*.json")):
        raise UsageError(
            f"{path} holds an earlier run. Finish it with `harnessopt resume`, or name another --out."
        )
    if path.is_file() or (path.exists() and not all(map(_is_leftover, path.iterdir()))):
        raise UsageError(f"{path} is not empty. Name a new or empty folder as --out.")


def _is_leftover(entry: Path) -> bool:
    """Whether a start that was cut short left this. The marker alone proves nothing: `rm DIR/*` spares it."""
    if entry.name == "task":
        return entry.with_name(MARKER).exists() and entry.with_name(_UNFINISHED_MANIFEST).exists()
    return entry.name in (MARKER, _LOCK) or entry.name.endswith(".json.part")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Mark a folder as ours, and keep other processes out of it."""
    path.mkdir(parents=True, exist_ok=True)
    # Runs hold copies of the inputs, which `git add -A` must not sweep into the user's repository.
    if path.parent.name == _DEFAULT_PARENT and not (ignore := path.with_name(".gitignore")).exists():
        ignore.write_text("*\n", encoding="utf-8")
    lock = FileLock(path / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another process is working in {path}.") from None
    try:
        (path / MARKER).touch()
        yield
    finally:
        lock.release()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.state = self.path / "state"
        self.ledger = self.path / "ledger.db"
        self.result = self.path / "result.json"
        self.manifest_file = self.path / "run.json"
        self._deciding: dict[Path, asyncio.Lock] = {}

    def create(self, manifest: Manifest) -> None:
        """Take a copy of the task, so that the run neither touches the user's files nor depends on them."""
        require_unused(self.path)
        # Copied aside first, since the run folder may lie inside the inputs.
        with gathered(manifest.task) as (task, left_out), locked(self.path):
            require_unused(self.path)
            (self.path / _UNFINISHED_MANIFEST).touch()
            shutil.rmtree(self.path / "task", ignore_errors=True)
            (self.path / "task").mkdir()
            for name, copy in {"inputs": task.inputs, "corpus": task.corpus}.items():
                if copy:
                    for earlier_run in list(copy.glob(f"*/**/{MARKER}")):
                        shutil.rmtree(earlier_run.parent, ignore_errors=True)
                    shutil.move(copy, self.path / "task" / name)
                    task = task.model_copy(update={name: Path("task", name)})
            left_out = tuple(name for name in left_out if _DEFAULT_PARENT not in name.split("/"))
            write_json(self.manifest_file, manifest.model_copy(update={"task": task, "left_out": left_out}))

    def manifest(self) -> Manifest:
        if not self.manifest_file.is_file():
            raise UsageError(f"{self.path} is not the folder of a run: it has no run.json.")
        manifest = read_json(self.manifest_file, Manifest)
        folders = {"inputs": manifest.task.inputs, "corpus": manifest.task.corpus}
        task = manifest.task.model_copy(update={name: self.path / p for name, p in folders.items() if p})
        return manifest.model_copy(update={"task": task})

    def rollout_folder(self, rollout_id: str) -> Path:
        return self.path / "rollouts" / rollout_id

    def has_rollout(self, rollout_id: str) -> bool:
        return (self.rollout_folder(rollout_id) / "rollout.json").exists()

    def rollout_ids(self) -> list[str]:
        """Of the finished ones. A name with a leading dot is a copy that is not whole yet."""
        return sorted(path.parent.name for path in self.path.glob("rollouts/[!.]*/rollout.json"))

    def rollout(self, rollout_id: str) -> Rollout:
        folder = self.rollout_folder(rollout_id)
        return read_json(folder / "rollout.json", Rollout).model_copy(update={"files": folder / "files"})

    def save(self, name: str, record: BaseModel) -> None:
        write_json(self._record(type(record), name), record)

    def load(self, record_type: type[Record], name: str) -> Record:
        return read_json(self._record(record_type, name), record_type)

    def find(self, record_type: type[Record], name: str) -> Record | None:
        return self.load(record_type, name) if self._record(record_type, name).exists() else None

    def all(self, record_type: type[Record]) -> list[Record]:
        paths = sorted(self._record(record_type, "").parent.glob("*.json"))
        return [read_json(path, record_type) for path in paths]

    async def once(
        self, record_type: type[Record], name: str, make: Callable[[], Awaitable[Record]]
    ) -> Record:
        """A decision is made once, also if several branches ask for it; a resumed run reads it back."""
        path = self._record(record_type, name)
        async with self._deciding.setdefault(path, asyncio.Lock()):
            if not path.exists():
                self.save(name, await make())
        return self.load(record_type, name)

    def _record(self, record_type: type[BaseModel], name: str) -> Path:
        """A record's folder is named for its class, unless the class sets `stored_as`."""
        return self.state / getattr(record_type, "stored_as", record_type.__name__.lower()) / f"{name}.json"
