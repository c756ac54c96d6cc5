"""The folder that holds everything about one run."""

import asyncio
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from harness_components.harness import Harness
from office_tasks.task import Task
from optimizer.errors import HarnessoptError, UsageError
from optimizer.sandbox.gather import RUN_MARKER, gathered
from optimizer.sandbox.links import link_through, link_unchanged, unlock_unlinked
from optimizer.settings import Settings
from optimizer.support.json_files import Record, read_json, write_json
from optimizer.trajectory.types import Rollout, Trajectory

MARKER = RUN_MARKER
"""Marks a folder as ours."""
_DEFAULT_PARENT = "harnessopt-runs"
_LOCK = f"{MARKER}.lock"
_UNFINISHED_MANIFEST = "run.json.part"
_CONFTEST = '''"""Keeps the pytest of a project around this folder out of the copies of its tests."""

import sys
from pathlib import Path

HERE = Path(__file__).parent


def pytest_ignore_collect(config):
    # The project's tests may import a conftest of their own.
    sys.path[:] = [entry for entry in sys.path if entry != str(HERE)]
    if getattr(sys.modules.get("conftest"), "__file__", None) == __file__:
        del sys.modules["conftest"]
    return HERE not in Path(config.invocation_params.dir).parents or None
'''


class Member(BaseModel, frozen=True):
    """One instance of a run, as it is stored."""

    name: str
    """For people; no model sees it."""
    task: Task
    expected: Path | None = None
    """A folder of right outputs."""
    left_out: tuple[str, ...] = ()
    error: str | None = None
    """Why its files could not be read. It then takes no part in the run."""
    late: bool = False
    """Its files could be read only on a resume, so it is neither learned from nor held out."""


class Manifest(BaseModel, frozen=True):
    version: Literal[1, 2, 3] = 2
    """3 only for a set, which an earlier release would take for its first task."""
    id: str
    command: Literal["run", "optimize"]
    name: str
    """The task's name, for people; no model sees it."""
    task: Task
    """Its folders are relative to the run folder. Of a set, the first task."""
    settings: Settings
    harness: Harness
    recorded: Trajectory | None = None
    """A run from elsewhere, as further evidence for the editor."""
    feedback: str = ""
    """The remarks of the user's reviewers."""
    left_out: tuple[str, ...] = ()
    """Key files and ignored files that the run's copy of the inputs lacks. A folder ends in a slash."""
    expected: Path | None = None
    members: tuple[Member, ...] = ()
    """Empty for a single task."""

    @property
    def by_number(self) -> dict[str, Member]:
        """Instances go by numbers, because an agent can see its path. A single task has none."""
        single = Member(name=self.name, task=self.task, expected=self.expected, left_out=self.left_out)
        return {numbered(index): member for index, member in enumerate(self.members)} or {"": single}

    @property
    def held_out(self) -> list[str]:
        """The numbers of the instances that are kept from the editor. One is always left to learn from."""
        usable = [number for number, member in self.by_number.items() if not (member.error or member.late)]
        usual = max(len(usable) // 4, len(usable) >= 3)
        count = usual if self.settings.holdout is None else self.settings.holdout
        return usable[max(len(usable) - count, 1) :]

    def with_members(self, members: Sequence[Member]) -> "Manifest":
        first = next(member for member in members if not (member.error or member.late))
        if self.members:
            return self.model_copy(update={"members": tuple(members), "task": first.task})
        return self.model_copy(
            update={name: getattr(first, name) for name in ("task", "expected", "left_out")}
        )


def numbered(index: int) -> str:
    return f"{index + 1:04}"


def key_on(number: str, name: str) -> str:
    """What a rollout, record or call of this name is called on the instance of this number."""
    return f"{name}@{number}" if number else name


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
        """Take a copy of the tasks, so that the run neither touches the user's files nor depends on them."""
        require_unused(self.path)
        with ExitStack() as stack:
            # Copied aside first, since the run folder may lie inside the inputs.
            copies = {n: _copied(each, manifest.settings, stack) for n, each in manifest.by_number.items()}
            if all(copy.error for copy in copies.values()):
                raise UsageError(next(iter(copies.values())).error)
            with locked(self.path):
                require_unused(self.path)
                (self.path / _UNFINISHED_MANIFEST).touch()
                shutil.rmtree(self.path / "task", ignore_errors=True)
                members = [self._move_in(copy, Path("task", number)) for number, copy in copies.items()]
                first, *others = (self.path / "task" / n for n, copy in copies.items() if not copy.error)
                for other in others:
                    link_unchanged(other, first)
                write_json(self.manifest_file, manifest.with_members(members))
                if any(self.path.glob("task/**/*test*.py")):
                    (self.path / "conftest.py").write_text(_CONFTEST, encoding="utf-8")

    def admit_late(self, number: str, member: Member) -> None:
        """Try again to copy an instance whose files could not be read."""
        with ExitStack() as stack, locked(self.path):
            manifest = read_json(self.manifest_file, Manifest)
            shutil.rmtree(self.path / "task" / number, ignore_errors=True)
            copy = self._move_in(_copied(member, manifest.settings, stack), Path("task", number))
            members = manifest.by_number | {number: copy.model_copy(update={"late": True})}
            write_json(self.manifest_file, manifest.with_members(list(members.values())))

    def share_task(self, pool: Path) -> None:
        """Store once the inputs that the runs of one stream or study have in common. Call it on a new run."""
        link_through(self.path / "task", pool)

    def mend_after_copying(self, number: str, inputs: Path | None) -> None:
        """Call it before work on an instance, since the folder may be a copy that lost its hard links."""
        if inputs and (workspaces := list(self.path.glob(f"rollouts/{key_on(number, '*')}/files"))):
            unlock_unlinked(inputs, workspaces)

    def _move_in(self, member: Member, place: Path) -> Member:
        def move(name: str, copy: Path) -> Path:
            shutil.move(copy, self.path / place / name)
            return place / name

        (self.path / place).mkdir(parents=True)
        return _relocated(member, move)

    def manifest(self) -> Manifest:
        if not self.manifest_file.is_file():
            raise UsageError(f"{self.path} is not the folder of a run: it has no run.json.")
        manifest = read_json(self.manifest_file, Manifest)
        members = manifest.by_number.values()
        return manifest.with_members([_relocated(each, lambda _, path: self.path / path) for each in members])

    def out(self, number: str) -> Path:
        """Where an instance's deliverables, harness, result and page are handed over."""
        return self.path / "tasks" / number if number else self.path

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


def locate(path: Path) -> tuple[RunFolder, str]:
    """The run that an output folder belongs to, and the instance's number if it is one of a set's."""
    given = RunFolder(path)
    around = RunFolder(given.path.parent.parent)
    is_inner = given.path.name.isdigit() and around.out(given.path.name) == given.path
    if is_inner and around.manifest_file.is_file() and not given.manifest_file.exists():
        return around, given.path.name
    return given, ""


def _copied(member: Member, settings: Settings, stack: ExitStack) -> Member:
    """With its folders in a temporary place, which lasts as long as the stack."""
    if member.error:
        return member
    try:
        task, left_out = stack.enter_context(gathered(member.task, settings.not_copied))
        examples, _ = stack.enter_context(gathered(Task(instruction="", inputs=member.expected)))
    except HarnessoptError as error:
        return Member(name=member.name, task=Task(instruction=member.task.instruction), error=str(error))
    left_out = tuple(name for name in left_out if _DEFAULT_PARENT not in name.split("/"))
    return Member(name=member.name, task=task, expected=examples.inputs, left_out=left_out)


def _relocated(member: Member, move: Callable[[str, Path], Path]) -> Member:
    folders = {"inputs": member.task.inputs, "corpus": member.task.corpus}
    task = member.task.model_copy(update={name: move(name, path) for name, path in folders.items() if path})
    expected = member.expected and move("expected", member.expected)
    return member.model_copy(update={"task": task, "expected": expected})
