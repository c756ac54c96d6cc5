"""The one mapping from the eight components to an agent's own files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness_components.export import always_on, guards, mcp
from harness_components.export.helpers import helper_file
from harness_components.export.targets import Target
from harness_components.harness import Harness, HarnessError, kind_of
from harness_components.tools import typed_tools


@dataclass(frozen=True)
class AgentFiles:
    whole: dict[str, str]
    """Files that are wholly the harness's."""
    shared: dict[str, Callable[[str], str]]
    """Files that a user writes in too, each with how its present text becomes the new one."""


def agent_files(harness: Harness, target: Target, hook_command: str | None, known: str) -> AgentFiles:
    """`known` is text that reaches the agent anyway. The caller fills `.harness` with the code."""
    whole = {
        f"{target.skills}/{path.removeprefix('skills/')}": text
        for path, text in harness.files.items()
        if kind_of(path) == "skill"
    }
    whole |= (helper_file(target, name, text) for name, text in harness.of_kind("helper").items())
    shared: dict[str, Callable[[str], str]] = {
        target.instructions: lambda page: always_on.with_block(page, always_on.block(harness, known))
    }
    if target.hooks:
        path = f"{target.settings}/{target.hooks}"
        shared[path] = lambda text: guards.with_hooks(target, text, hook_command)
    elif hook_command:
        whole |= guards.plugin_file(target, hook_command)
    has_tools = bool(typed_tools(harness))
    if target.servers:
        shared[target.servers] = lambda text: mcp.with_server(target, text, has_tools)
    elif has_tools:
        whole |= mcp.plugin_file(target)
    return AgentFiles(whole, shared)


def write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8"))
    if text.startswith("#!"):
        path.chmod(path.stat().st_mode | 0o111)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Puts the file's name in front of what is wrong with it."""
    try:
        yield
    except HarnessError as error:
        raise HarnessError(f"{path}: {error}") from error
