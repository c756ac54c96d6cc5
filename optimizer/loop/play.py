"""Whether an edit came into play in a rollout, read off the trajectory."""

import re

from harness_components.edit import Edit
from harness_components.harness import ALWAYS_ON, TOOLSET, Harness, kind_of, name_of
from harness_components.tools import HOST, typed_tools
from optimizer.trajectory import calls
from optimizer.trajectory.types import Step, ToolCall, Trajectory


def came_into_play(edit: Edit, trajectory: Trajectory) -> int | None:
    """The first step at which it did. Always-on text and removals act from the first step."""
    opening = {action.guard for action in trajectory.opening if action.action != "error"}
    # An edit that brings a typed tool stands or falls with it, whatever else it tidies.
    if tools := typed_tools(Harness(files=edit.added)):
        return next(
            (s.number for s in trajectory.steps if any(_used(f"scripts/{t}.py", s) for t in tools)), None
        )
    from_the_start = edit.removes or any(
        text is None
        or path in (*ALWAYS_ON, TOOLSET)
        or (kind_of(path) == "guard" and name_of(path) in opening)
        for path, text in edit.files.items()
    )
    return next(
        (s.number for s in trajectory.steps if from_the_start or any(_used(p, s) for p in edit.files)), None
    )


def turned_back(edit: Edit, trajectory: Trajectory) -> int | None:
    """The first step that one of its guards rewound."""
    guards = {name_of(path) for path in edit.files if kind_of(path) == "guard"}
    rewinds = ((s.number, a.guard) for s in trajectory.steps for a in s.guards if a.action == "rewind")
    return next((number for number, guard in rewinds if guard in guards), None)


def _used(path: str, step: Step) -> bool:
    kind, name = kind_of(path), name_of(path)
    if kind == "guard":
        return any(action.guard == name and action.action != "error" for action in step.guards)
    if kind == "helper" and step.helper == name:
        return True
    for call in step.calls:
        arguments = [str(value) for value in call.arguments.values()]
        text, tool = "\n".join(arguments), call.tool.lower()
        if kind == "helper" and name in arguments and not call.failed:
            return True
        if kind == "skill" and ((tool == "skill" and name in arguments) or f"skills/{name}/" in text):
            return True
        if kind == "script" and ((call.own and call.tool == name) or _runs(name, call)):
            return True
    return False


def _runs(script: str, call: ToolCall) -> bool:
    """Reading, listing or copying a script is not running it."""
    code, file = calls.script(call), rf"(?<![\w-]){re.escape(script)}\.py\b"
    as_program = rf"\bpython[\d.]*(?:\s+-[A-Za-z])*\s+\W?[\w./]*{file}|(?:^|[;&|\n])\s*[\w./]*/{file}"
    from_python = (
        rf"\b(?:import|from) {re.escape(script)}\b|\b(?:run_path|run|exec|call|Popen|check_output)\(.*{file}"
    )
    if re.search(rf"{re.escape(HOST)}\W+{re.escape(script)}(?![\w-])", code):
        return True
    return "scripts" in code and bool(re.search(f"{as_program}|{from_python}", code))
