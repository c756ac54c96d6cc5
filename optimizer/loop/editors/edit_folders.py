"""Edits as folders, the form in which an agent or a person writes them."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from harness_components.edit import Edit, Scope
from harness_components.harness import Harness, HarnessError
from harness_components.text_files import read_text

CARD = "edit.toml"
NOTES = "notes.toml"


class Card(BaseModel, extra="forbid"):
    scope: Scope
    step: int
    fault: str = Field(min_length=1)
    prediction: str = Field(min_length=1)
    description: str = ""
    signals: tuple[str, ...] = ()
    adopt: str | None = None
    delete: tuple[str, ...] = ()
    remove: dict[str, str] = {}
    calls: dict[str, str] = {}
    """For an example's folder, the call of a typed tool that does its task."""


class Notes(BaseModel):
    task_kind: str
    domain: str = ""


def read_edit(folder: Path, offers: Mapping[str, Edit]) -> Edit:
    card = Card(**_checked(folder / CARD, Card))
    if not re.fullmatch(r"[\w-]{1,64}", folder.name):
        raise HarnessError("name its folder with at most 64 letters, digits and hyphens")
    if card.adopt and card.adopt not in offers:
        raise HarnessError(f"library/ has no {card.adopt} to adopt")
    start = offers[card.adopt] if card.adopt else Edit(name=folder.name)
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / CARD]
    own = {
        p.relative_to(folder).as_posix(): read_text(p)
        for p in paths
        if p.suffix != ".pyc" and p.name[0] != "."
    }
    files = {**start.files, **own, **dict.fromkeys(card.delete)}
    unchanged = files == start.files and not card.remove
    return Edit(
        name=start.name if unchanged else folder.name,
        origin=start.origin if unchanged else "editor",
        description=start.description if unchanged else card.description or start.description,
        files=files,
        removes={**start.removes, **card.remove},
        signals=card.signals or start.signals,
        **card.model_dump(include={"scope", "step", "fault", "prediction"}),
    )


def read_calls(folder: Path) -> dict[str, str]:
    return Card(**_checked(folder / CARD, Card)).calls


def read_notes(folder: Path) -> Notes:
    return Notes(**_checked(folder / NOTES, Notes))


def write_edit(edit: Edit, folder: Path) -> None:
    Harness(files=edit.added).write(folder)
    card = {
        **edit.model_dump(include={"scope", "fault", "prediction", "description", "signals"}),
        "step": edit.step or 0,
        "delete": [path for path, text in edit.files.items() if text is None],
    }
    lines = [f"{key} = {_toml(value)}" for key, value in card.items()]
    lines += ["[remove]", *(f"{_toml(path)} = {_toml(passage)}" for path, passage in edit.removes.items())]
    (folder / CARD).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _checked(path: Path, shape: type[BaseModel]) -> dict[str, Any]:
    if not path.is_file():
        raise HarnessError(f"{path.name} is missing")
    try:
        return shape.model_validate(tomllib.loads(read_text(path))).model_dump()
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"{path.name} is not valid TOML: {error}") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise HarnessError(f"{path.name}: {faults}") from error
