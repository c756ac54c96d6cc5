"""What every format shares: how it offers a task, and how it reads its files."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from office_tasks.loaded import Grader
from office_tasks.task import Task, TaskError

T = TypeVar("T")
MAX_MEGABYTES = 20
_THOUSANDS = re.compile(r"-?\d{1,3},\d{3}\b")
# What word processors and web pages put into text, and a parser's own message does not name.
_LOOKALIKES = {
    "\u00a0": "a no-break space; type a plain one",
    "[“”‘’]": "curly quotes; type straight ones",
    "^ *\t": "a tab; indent with spaces",
    "^```": "a code fence; remove it",
}


class Source(NamedTuple):
    """A task that has been found but not yet read."""

    folder: Path
    id: str
    """Tells apart the tasks of one folder; empty if the folder is the task."""
    family: str
    load: Callable[[Path], tuple[Task, Grader | None]]
    """Takes an empty folder in which to stage files."""

    @property
    def name(self) -> str:
        return f"{self.folder}#{self.id}" if self.id else str(self.folder)


class _Yaml(yaml.SafeLoader):
    """Leaves as text what YAML 1.1 would silently turn into something else: no, 007, 10:30, 2025-01-31."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key, _ in node.value:
            if keys.count(key.value) > 1:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)

    def construct_as_typed(self, node: yaml.ScalarNode) -> Any:
        start = node.start_mark
        if _THOUSANDS.match(start.buffer or "", start.index):
            problem = "drop the thousands separator, quote the number, or put a space after the comma"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=start)
        try:
            return json.loads(node.value.lower())
        except ValueError:
            return node.value


for _tag in ("bool", "int", "timestamp"):
    _Yaml.add_constructor(f"tag:yaml.org,2002:{_tag}", _Yaml.construct_as_typed)

_PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), lambda text: yaml.load(text, _Yaml)),
}


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise TaskError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TaskError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}.") from error


def read_instruction(path: Path) -> str:
    if not (text := read_text(path).strip()):
        raise TaskError(f"{path} is empty. Write in it what the agent should do.")
    return text


def read_data(path: Path, shape: type[T]) -> T:
    text = read_text(path)
    try:
        data = _PARSERS[path.suffix.lower()](text)
    except (ValueError, yaml.YAMLError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise TaskError(f"{place}: {problem}{_lookalike(text, f'{problem} {mark}')}") from error
    return validate({} if data is None else data, shape, str(path))


def _lookalike(text: str, complaint: str) -> str:
    """Looks at the line that the parser stopped at and the one before, where the fault may have begun."""
    stopped = re.search(r"\bline (\d+)", complaint)
    for number in (int(stopped[1]), int(stopped[1]) - 1) if stopped else ():
        line = "".join(text.split("\n")[number - 1 : number])
        for pattern, cause in _LOOKALIKES.items():
            if re.search(pattern, line):
                return f". Line {number} holds {cause}."
    return ""


def validate(data: Any, shape: type[T], place: str) -> T:
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
            for problem in error.errors()[:3]
        )
        raise TaskError(f"{place}: {'; '.join(problems).replace('Value error, ', '')}") from error


def if_folder(path: Path) -> Path | None:
    return path if path.is_dir() else None
