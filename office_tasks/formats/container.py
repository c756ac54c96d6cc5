"""Stands in for a Harbor task's container, where that only holds files."""

import posixpath
import re
import shlex
import shutil
from itertools import accumulate
from pathlib import Path

from office_tasks.formats.source import read_text
from office_tasks.grading.harbor import Places, relocate
from office_tasks.task import TaskError

_HOMES = ("~", "$HOME", "/root", "/home/user", "/home/node")
_PLACES: Places = {
    **dict.fromkeys(("/app", "/workspace"), "."),
    **{f"{home}{below}": "." for home in _HOMES for below in ("/.openclaw", "") if home + below != "~"},
    **{f"/{name}": name for name in ("data", "input", "inputs", "output", "outputs", "results")},
}
_PLAIN_IMAGE = re.compile(r"(?:--\S+ )*(?:python|ubuntu|debian|alpine)(?:[:@]\S+)?")
_SYSTEM_PATH = re.compile(r"(?<![\w/.~-])/(?:etc|var|opt|srv|usr/local)/[\w./-]*\w")


class NeedsContainer(TaskError):
    def __init__(self, task: Path, why: str) -> None:
        super().__init__(f"{task} needs a container of its own, so run it with Harbor: {why}.")


def stage_environment(task: Path, inputs: Path) -> Places:
    """Lay out in `inputs` the files that the container would start with."""
    environment = task / "environment"
    inputs.mkdir()
    if compose := next(environment.glob("*compose.y*ml"), None):
        raise NeedsContainer(task, f"it has a {compose.name}")
    if not (environment / "Dockerfile").is_file():
        if environment.is_dir():
            _copy(environment, inputs)
        return _PLACES
    text = read_text(environment / "Dockerfile").replace("\\\n", " ")
    steps = [(verb.upper(), rest.strip()) for verb, rest in re.findall(r"(?m)^[ \t]*(\w+)[ \t]+(.*)", text)]
    # A relative WORKDIR goes on from the one before, and the first from the root.
    moves = [rest.strip("\"'") for verb, rest in steps if verb == "WORKDIR"]
    workdirs = [posixpath.normpath(each) for each in accumulate(moves, posixpath.join, initial="/")][1:]
    places = _PLACES | {workdir: "." for workdir in workdirs[-1:] if workdir != "/"}
    workdir = "/app"
    for verb, rest in steps:
        if verb == "WORKDIR":
            workdir = workdirs.pop(0)
        elif verb == "COPY" and len(paths := _copy_arguments(rest)) > 1:
            *sources, target = paths
            for source in sources:
                _follow_copy(task, source, posixpath.join(workdir, target), inputs, places)
        elif not (verb == "LABEL" or (verb == "FROM" and _PLAIN_IMAGE.fullmatch(rest))):
            raise NeedsContainer(task, f"its Dockerfile has `{verb} {rest[:60]}`")
    return places


def workspace_instruction(task: Path, instruction: str, places: Places) -> str:
    # A bare ~ is more often "about" than a folder.
    text = re.sub(r"(?<![\w/])~/", "", relocate(instruction, places))
    if path := _SYSTEM_PATH.search(text):
        raise NeedsContainer(task, f"its instruction works on {path[0]}")
    return text


def _copy_arguments(text: str) -> list[str]:
    """The paths of a COPY step; none where only Docker could follow it."""
    try:
        words = [] if re.search(r"--from|<<|[\[$]", text) else shlex.split(text)
    except ValueError:
        return []
    return [word for word in words if not word.startswith("--")]


def _follow_copy(task: Path, pattern: str, target: str, inputs: Path, places: Places) -> None:
    environment, pattern = task / "environment", posixpath.normpath(pattern.lstrip("/"))
    place = relocate(posixpath.normpath(target), places)
    if place.startswith("/") or pattern.startswith(".."):
        raise NeedsContainer(task, f"its Dockerfile copies {pattern} to {target}")
    sources = [environment] if pattern == "." else sorted(environment.glob(pattern))
    if not sources:
        raise TaskError(f"{environment / 'Dockerfile'} copies {pattern}, which does not exist.")
    for source in (each for each in sources if each.resolve().is_relative_to(environment.resolve())):
        into_folder = source.is_file() and (target.endswith(("/", "/.")) or (inputs / place).is_dir())
        _copy(source, inputs / place / source.name if into_folder else inputs / place)


def _copy(source: Path, target: Path) -> None:
    """Links are left out: in a container they could not reach the tests, or this machine's files."""
    if source.is_symlink():
        return
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        for child in source.iterdir():
            _copy(child, target / child.name)
    elif source.name != "Dockerfile":
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
