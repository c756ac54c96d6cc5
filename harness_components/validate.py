"""What can be checked about a harness without running any of it."""

import ast
import re
from pathlib import PurePosixPath

from harness_components import skills
from harness_components.guard_host import EVENTS
from harness_components.harness import ALWAYS_ON, TOOLSET, Harness, HarnessError, kind_of, name_of
from harness_components.syntax import parse_python
from harness_components.tools import toolset

MAX_FILE_CHARS = 1_000_000
ALWAYS_ON_SHARE = 0.25
_CHARS_PER_TOKEN = 4
_MAX_NAME_BYTES = 255


def problems(harness: Harness, context_window: int | None = None) -> list[str]:
    """Each broken rule as a sentence that names its file."""
    found = []
    for path, text in harness.files.items():
        try:
            _check_file(harness, path, text)
        except HarnessError as error:
            found.append(f"{path}: {error}")
    if context_window and not found:
        tokens, allowed = _always_on_chars(harness) // _CHARS_PER_TOKEN, int(context_window * ALWAYS_ON_SHARE)
        if tokens > allowed:
            found.append(
                f"always-on text takes about {tokens} tokens, and this model's context allows {allowed}; "
                "move detail into a skill"
            )
    return found


def handled_events(guard_source: str) -> set[str]:
    """The events that a guard defines a function for."""
    defined = {node.name for node in parse_python(guard_source).body if isinstance(node, ast.FunctionDef)}
    return defined & set(EVENTS)


def _check_file(harness: Harness, path: str, text: str) -> None:
    kind = kind_of(path)
    if kind is None:
        raise HarnessError(
            f"not a component; use {', '.join(ALWAYS_ON)}, {TOOLSET}, skills/NAME/SKILL.md, "
            "scripts/NAME.py, helpers/NAME.md or guards/NAME.py"
        )
    if any(len(part.encode()) > _MAX_NAME_BYTES for part in path.split("/")):
        raise HarnessError(f"a name is at most {_MAX_NAME_BYTES} bytes")
    if clash := next((str(up) for up in PurePosixPath(path).parents if str(up) in harness.files), None):
        raise HarnessError(f"{clash} cannot be both a file and a folder")
    if len(text) > MAX_FILE_CHARS:
        raise HarnessError(f"longer than {MAX_FILE_CHARS:,} characters")
    if path.endswith(".py"):
        try:
            compile(text, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise HarnessError(f"does not compile: {error}") from error
    if path == TOOLSET:
        toolset(harness)
    if kind == "guard" and not handled_events(text):
        raise HarnessError(f"a guard must define one of the functions {', '.join(EVENTS)}")
    if kind == "helper" and not skills.parse(text).body:
        raise HarnessError("a helper needs instructions")
    if kind == "skill":
        main = f"skills/{name_of(path)}/SKILL.md"
        if main not in harness.files:
            raise HarnessError(f"its skill has no {main}")
        if path == main:
            _check_skill(name_of(path), skills.parse(text))


def _check_skill(folder: str, skill: skills.Described) -> None:
    if skill.name != folder:
        raise HarnessError(f"must start with a YAML header whose `name` is its folder's, {folder}")
    if len(folder) > 64 or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", folder):
        raise HarnessError("a skill's name is at most 64 of a-z, 0-9 and single hyphens")
    if not 0 < len(skill.description) <= 1024:
        raise HarnessError("a skill needs a `description` of at most 1,024 characters")


def _always_on_chars(harness: Harness) -> int:
    listed = [*harness.of_kind("skill").values(), *harness.of_kind("helper").values()]
    prose = sum(len(harness.files.get(path, "")) for path in ALWAYS_ON)
    return prose + sum(len(skills.parse(text).description) for text in listed)
