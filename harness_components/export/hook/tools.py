"""Outside agents' tool calls under the names that guards know."""

import re
import shlex
from collections.abc import Collection
from typing import Any

_Equivalent = tuple[str, dict[str, tuple[str, ...]]]
"""Our tool, and for each of its arguments the names that agents give it."""

_SHELL: _Equivalent = ("bash", {"command": ("command", "cmd")})
_DELEGATE: _Equivalent = (
    "delegate",
    {"helper": ("subagent_type", "agent_type"), "task": ("prompt", "message")},
)
_PATH = ("file_path", "filePath", "path")
_EQUIVALENTS: dict[str, _Equivalent] = {
    "bash": _SHELL,
    "exec_command": _SHELL,
    "read": ("read", {"path": _PATH}),
    "write": ("write", {"path": _PATH, "content": ("content",)}),
    "edit": ("edit", {"path": _PATH, "old": ("old_string", "oldString"), "new": ("new_string", "newString")}),
    "apply_patch": ("edit", {"path": (), "old": (), "new": ("input", "command", "patchText")}),
    "skill": ("skill", {"name": ("skill", "name")}),
    "agent": _DELEGATE,
    "task": _DELEGATE,
    "spawn_agent": _DELEGATE,
    "websearch": ("search", {"query": ("query",)}),
    "webfetch": ("fetch", {"url": ("url",)}),
}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_SERVED = re.compile(r"(?:mcp__harnessopt__|harnessopt_)(.+)")
_PLAIN_WORD = r"""(?:[^\s;&|<>()$`'"\\]|'[^']*'|"[^"$`\\]*")+"""
_HOST_ALONE = re.compile(rf"python3? +(?:\./)?\.harness/tool\.py((?: +{_PLAIN_WORD})+)")


def own_call(tool: str, arguments: dict[str, Any], own: Collection[str]) -> tuple[str, dict[str, Any]] | None:
    """A call of one of the `own` tools: through our server, or by a command that does nothing else."""
    if served := _SERVED.fullmatch(tool):
        # Codex spells a hyphen as an underscore.
        spellings = {name.replace("-", "_"): name for name in own} | {name: name for name in own}
        return (spellings[served[1]], arguments) if served[1] in spellings else None
    name, ours = in_our_terms(tool, arguments, "")
    command = _HOST_ALONE.fullmatch(str(ours["command"]).strip()) if name == "bash" else None
    name, *words = shlex.split(command[1]) if command else [""]
    if name not in own or {"-h", "--help", ":choices"} & set(words):
        return None
    options: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if word.startswith("--"):
            option, has_value, value = word[2:].partition("=")
            values = options[option.replace("-", "_")] = [value] if has_value else []
        else:
            values.append(word)
    return name, {option: given[0] if len(given) == 1 else given for option, given in options.items()}


def in_our_terms(tool: str, arguments: dict[str, Any], root: str) -> tuple[str, dict[str, Any]]:
    """A tool with no equivalent keeps its name and arguments. Paths become relative to `root`."""
    if served := _SERVED.fullmatch(tool):
        return served[1], arguments
    key = "spawn_agent" if tool.endswith("spawn_agent") else tool.lower()
    if key not in _EQUIVALENTS:
        return tool, arguments
    name, sources = _EQUIVALENTS[key]
    ours = {
        argument: next((arguments[theirs] for theirs in names if theirs in arguments), "")
        for argument, names in sources.items()
    }
    if name == "read":
        ours |= {part: arguments[part] for part in ("offset", "limit") if part in arguments}
    if key == "apply_patch" and (patched := _PATCHED_FILE.search(str(ours["new"]))):
        ours["path"] = patched[1]
    if "path" in ours:
        ours["path"] = str(ours["path"]).removeprefix(f"{root}/")
    return name, ours
