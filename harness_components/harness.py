"""A harness: a set of text files, each belonging to one of eight kinds of component."""

import difflib
import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

Kind = Literal["instructions", "guardrails", "memory", "tools", "skill", "script", "helper", "guard"]

ALWAYS_ON = ("instructions.md", "guardrails.md", "memory.md", "tools.md")
TOOLSET = "tools.toml"
_NAME = r"\w[\w.-]*"
# \w leaves out the combining marks of accents as a Mac stores them, and of Indic and Thai vowels.
_SKILL_FILE = r"\w[\w. ()&+,\u0300-\u036f\u0900-\u0e7f\u3099\u309a-]*"
_LAYOUT: dict[Kind, str] = {
    "instructions": r"instructions\.md",
    "guardrails": r"guardrails\.md",
    "memory": r"memory\.md",
    "tools": r"tools\.(md|toml)",
    "skill": rf"skills/{_NAME}(/{_SKILL_FILE})+",
    "script": rf"scripts/{_NAME}\.py",
    "helper": rf"helpers/{_NAME}\.md",
    "guard": rf"guards/{_NAME}\.py",
}


class HarnessError(ValueError):
    """A harness or an edit breaks the format. The message names the file and the rule."""


def kind_of(path: str) -> Kind | None:
    """The kind of component that a path belongs to; None for any path outside the layout."""
    return next((kind for kind, pattern in _LAYOUT.items() if re.fullmatch(pattern, path)), None)


def name_of(path: str) -> str:
    """`skills/totals/SKILL.md` and `scripts/totals.py` are both named `totals`."""
    return path.split("/")[1] if kind_of(path) == "skill" else Path(path).stem


class Harness(BaseModel, frozen=True):
    files: dict[str, str] = {}

    @property
    def hash(self) -> str:
        return hashlib.sha256(json.dumps(self.files, sort_keys=True).encode()).hexdigest()[:16]

    def of_kind(self, kind: Kind) -> dict[str, str]:
        """Name to text for each component of one kind; a skill's text is its SKILL.md."""
        return {
            name_of(path): text
            for path, text in sorted(self.files.items())
            if kind_of(path) == kind and (kind != "skill" or path == f"skills/{name_of(path)}/SKILL.md")
        }

    def with_files(self, changes: Mapping[str, str | None]) -> "Harness":
        """A copy with these files replaced, or removed where the text is None."""
        merged = {**self.files, **changes}
        return Harness(files={path: text for path, text in sorted(merged.items()) if text is not None})

    def diff(self, other: "Harness") -> str:
        """A unified diff from this harness to the other."""
        return "\n".join(
            line
            for path in sorted({*self.files, *other.files})
            for line in difflib.unified_diff(
                self.files.get(path, "").splitlines(),
                other.files.get(path, "").splitlines(),
                f"a/{path}",
                f"b/{path}",
                lineterm="",
            )
        )

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in self.files.items():
            if kind_of(path) is None:
                raise HarnessError(f"{path} is not the path of a harness component")
            target = folder / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
