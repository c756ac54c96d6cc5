"""Asking a model what a task wants handed over, and believing only what the task's words bear out."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from office_tasks.documents.form import TABLES
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.models.structured import ask
from optimizer.support.templates import render
from optimizer.support.text import clip, listed
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.names import base_name, folded, stands_in, suffix

_INPUTS_SHOWN = 20


class TaskReading(BaseModel, frozen=True):
    files: list[str] = []
    result: Literal["files", "reply", "both"]
    columns: list[str] = []
    one_per_line: bool = False
    may_be_trivial: bool = False
    wants_blanks: bool = False
    wants_tracked_changes: bool = False


async def ask_expectations(
    gateway: Gateway, model: Model, instruction: str, input_names: Sequence[str], tag: CallTag, seed: int
) -> Expectations:
    """Raises BadAnswerError if the model gives no usable answer."""
    shown = sorted(input_names, key=lambda name: base_name(name) not in instruction)
    prompt = render(
        "rollouts/expectations",
        instruction=clip(instruction, model.context_window),  # In characters, so a quarter of the room.
        inputs=listed(shown, _INPUTS_SHOWN) if shown else "none",
    )
    reading = await ask(gateway, model, prompt, TaskReading, tag, seed=seed, temperature=0)
    return checked(reading, instruction, input_names)


def checked(reading: TaskReading, instruction: str, input_names: Sequence[str]) -> Expectations:
    """A name that the task does not hold is left out, and so is a list of columns with such a name."""
    names = reading.files if reading.result != "reply" else []
    files = tuple(dict.fromkeys(filter(None, (_file(name, instruction, input_names) for name in names))))
    one_table = sum(suffix(name) in TABLES for name in files) == 1
    stated = one_table and all(stands_in(column, instruction) for column in reading.columns)
    return Expectations(
        files=files,
        wants_files=reading.result != "reply",
        wants_answer=reading.result != "files",
        columns=tuple(dict.fromkeys(reading.columns)) if stated else (),
        **reading.model_dump(exclude={"files", "result", "columns"}),
    )


def _file(name: str, instruction: str, input_names: Sequence[str]) -> str | None:
    """The name as a path in the workspace. An input keeps the spelling that it has on disk."""
    path = PurePosixPath(name.strip())
    if path.is_absolute() or not path.parts or ".." in path.parts or not name.isprintable():
        return None
    for spelling in (str, base_name):
        if len(known := [each for each in input_names if folded(spelling(each)) == folded(str(path))]) == 1:
            return known[0]
    is_file = "." in path.name and not name.startswith(("~", "$")) and set(name).isdisjoint("*?<>{}\\")
    return str(path) if is_file and stands_in(str(path), instruction) else None
