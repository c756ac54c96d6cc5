"""The folder in which one agent run takes place."""

import filecmp
import hashlib
import json
import shutil
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from harness_components import tool_host
from harness_components.harness import Harness, kind_of
from harness_components.tools import HOST, typed_tools
from optimizer.models.model import Message
from optimizer.sandbox import workspace
from optimizer.sandbox.copying import copy_inputs
from optimizer.sandbox.links import link_unchanged, unshare

HARNESS_LINK = ".harness"
MOUNT = "mount"
TASK = "task.md"
"""In the mount, for a typed tool that must know whether the task is the one that it was made for."""
_PROJECT_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
Entry = TypeVar("Entry", bound=BaseModel)


class DivergedError(Exception):
    """The model now answers differently, so the journal and the files belong to other steps."""


def copy_files(source: Path, names: Iterable[str], target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, target / name)


def fill_mount(mount: Path, harness: Harness, instruction: str) -> None:
    shown = {path: text for path, text in harness.files.items() if kind_of(path) in ("skill", "script")}
    Harness(files=shown).write(mount)
    if typed_tools(harness):
        shutil.copyfile(tool_host.__file__, mount / HOST)
        (mount / TASK).write_text(instruction, encoding="utf-8")


def link_mount(files: Path) -> None:
    """Show the mount that lies beside this workspace as its `.harness`."""
    link = files / HARNESS_LINK
    if link.is_dir() and not link.is_symlink():
        workspace.discard(link)
    link.unlink(missing_ok=True)
    link.symlink_to(Path("..") / MOUNT)


class Workdir:
    def __init__(self, folder: Path, inputs: Path | None) -> None:
        self.folder = folder
        self.inputs = inputs
        self.files = folder / "files"
        self.scratch = folder / "scratch"
        self.harness = folder / "harness"
        # Skills, scripts and long outputs: read-only to the agent, which sees them as `.harness`.
        self.mount = folder / MOUNT
        self._journal = folder / "journal.jsonl"

    def set_up(self, harness: Harness, instruction: str = "") -> None:
        """Lay out a fresh workspace, or keep the one that an interrupted run left."""
        if self._journal.exists():
            unshare(self.files)  # The interruption may have come after `clean_up`.
        else:
            workspace.discard(self.folder)
            self.scratch.mkdir(parents=True)
            copy_inputs(self.inputs, self.files)
            harness.write(self.harness)
            fill_mount(self.mount, harness, instruction)
            self._journal.touch()
        self.scratch.mkdir(exist_ok=True)
        link_mount(self.files)

    def start_over(self, harness: Harness, instruction: str) -> None:
        self._journal.unlink()
        self.__dict__.pop("_recorded", None)
        self.set_up(harness, instruction)

    def clean_up(self) -> None:
        """Leave a workspace that is safe to read from outside the sandbox and stores only what changed."""
        workspace.remove_unsafe(self.files)
        workspace.discard(self.scratch)
        if self.inputs:
            link_unchanged(self.files, self.inputs)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return workspace.file_names(self.inputs)

    @cached_property
    def settings_above(self) -> list[Path]:
        """The project's own settings files, if the run folder lies inside the project that it works on.

        pytest opens these in every folder above its own, and fails on one that it can see but not read.
        Only a file that equals one of the inputs counts, so the agent is shown nothing new.
        """
        found = []
        for path in (folder / name for folder in self.folder.parents for name in _PROJECT_SETTINGS):
            with suppress(OSError):
                if self.inputs and filecmp.cmp(path, self.inputs / path.name, shallow=False):
                    found.append(path)
        return found

    def keep_output(self, name: str, text: str) -> str:
        """Store a tool's whole output, and give the path at which the agent finds it."""
        (self.mount / "output").mkdir(exist_ok=True)
        (self.mount / "output" / f"{name}.txt").write_text(text, encoding="utf-8", errors="replace")
        return f"{HARNESS_LINK}/output/{name}.txt"

    async def once(self, key: str, entry_type: type[Entry], act: Callable[[], Awaitable[Entry]]) -> Entry:
        """Do something with effects and journal its result; after a resume, give that result again."""
        if key in self._recorded:
            return entry_type.model_validate(self._recorded[key])
        entry = await act()
        self._write(key, entry.model_dump())
        return entry

    def do_once(self, key: str, act: Callable[[], None]) -> None:
        """As `once`, for something that has no result."""
        if key not in self._recorded:
            act()
            self._write(key, {})

    def follow(self, step: int, message: Message) -> None:
        """Tie a step's entries to the reply that led to them. Call it before any of them is looked up."""
        key = f"{step}/reply"
        digest = hashlib.sha256(json.dumps(message, sort_keys=True).encode()).hexdigest()
        if key not in self._recorded:
            self._write(key, digest)
        elif self._recorded[key] != digest:
            raise DivergedError

    def _write(self, key: str, entry: object) -> None:
        with self._journal.open("a", encoding="utf-8") as journal:
            # The leading newline sets this entry apart from one that a kill cut short.
            journal.write("\n" + json.dumps([key, entry]))

    @cached_property
    def _recorded(self) -> dict[str, object]:
        recorded = {}
        for line in self._journal.read_text(encoding="utf-8").splitlines():
            try:
                key, entry = json.loads(line)
            except ValueError:
                continue
            recorded[key] = entry
        return recorded
