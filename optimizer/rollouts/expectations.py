"""Asking a model what a task wants handed over, and believing only what the task's words bear out."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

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
_BETWEEN_COLUMNS = r"[^\w(]{0,3}(?:\([^()]*\))?\W{0,6}(?:\w{1,3}\W{0,3})?"


# Shaped for a weak model, which says yes to every flag: it chooses, or quotes what code can check.
# Without `reads` to put them in, it lists the sources under `saves`.
class TaskReading(BaseModel, frozen=True):
    asks: Literal["question", "change", "new file", "file and question"]
    reads: list[str] = Field(default=[], max_length=_INPUTS_SHOWN)
    saves: list[str] = Field(default=[], max_length=30)
    columns: list[str] = Field(default=[], max_length=30)
    per_line: str = ""
    form: Literal["plain", "template", "redline", "copy", "findings"] = "plain"


async def ask_expectations(
    gateway: Gateway,
    model: Model,
    instruction: str,
    input_names: Sequence[str],
    tag: CallTag,
    seed: int,
    parts: Sequence[str] = (),
) -> Expectations:
    """Raises BadAnswerError if the model gives no usable answer. `parts` are what Office inputs hold."""
    shown = sorted(input_names, key=lambda name: base_name(name) not in instruction)
    prompt = render(
        "rollouts/expectations",
        instruction=clip(instruction, model.context_window),  # In characters, so a quarter of the room.
        inputs=listed(shown, _INPUTS_SHOWN) if shown else "none",
        parts=parts,
    )
    more: dict[str, Any] = {"removes": (list[str], Field(default=[], max_length=len(parts)))} if parts else {}
    shape = create_model(TaskReading.__name__, __base__=TaskReading, **more)
    reading = await ask(gateway, model, prompt, shape, tag, seed=seed, temperature=0)
    removes = tuple(part for part in parts if part in getattr(reading, "removes", ()))
    return checked(reading, instruction, input_names).model_copy(update={"removes": removes})


def checked(reading: TaskReading, instruction: str, input_names: Sequence[str]) -> Expectations:
    """A wrong name misleads the guards more than a missing one, so whatever is in doubt is left out."""
    named = dict.fromkeys(filter(None, (_file(name, instruction, input_names) for name in reading.saves)))
    if reading.asks == "change" and not named and len(input_names) == 1:
        named = dict.fromkeys(input_names)
    # Beside a new file, an input is more often its source than a second result.
    new = [name for name in named if name not in input_names]
    files = tuple(new or (() if reading.asks in ("question", "new file") else named))
    tables = [name for name in files if suffix(name) in TABLES]
    # A list ahead of the table's name is as likely to describe an input.
    after_table = instruction.partition(base_name(tables[0]))[2] if len(tables) == 1 else ""
    return Expectations(
        files=files,
        wants_files=bool(files) or reading.asks != "question",
        wants_answer="question" in reading.asks,
        columns=tuple(reading.columns) if _is_listed(reading.columns, after_table) else (),
        one_per_line=stands_in(reading.per_line, instruction),
        may_be_trivial=reading.form in ("copy", "findings"),
        wants_blanks=reading.form == "template",
        wants_tracked_changes=reading.form == "redline",
    )


def _is_listed(columns: Sequence[str], instruction: str) -> bool:
    """Whether the names stand in a row, with only marks, a bracketed remark or a short word between."""
    if len(set(columns)) < max(len(columns), 2) or not all(stands_in(name, instruction) for name in columns):
        return False
    return bool(re.search(_BETWEEN_COLUMNS.join(map(re.escape, columns)), instruction))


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
