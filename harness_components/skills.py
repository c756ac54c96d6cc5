"""How components describe themselves: skills and helpers by a YAML header, scripts by a docstring."""

import ast
import re
from dataclasses import dataclass

import yaml

from harness_components.harness import HarnessError
from harness_components.syntax import parse_python

_HEADER = re.compile(r"\A---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Described:
    name: str
    description: str
    body: str


def parse(text: str) -> Described:
    """Text with no header is described by its first line."""
    match = _HEADER.match(text)
    if not match:
        return Described("", text.strip().partition("\n")[0].lstrip("# "), text.strip())
    try:
        header = yaml.load(match[1], yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise HarnessError(f"its header is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(header, dict):
        raise HarnessError("its header must hold `name:` and `description:` lines")
    name, description = (str(header.get(field, "")).strip() for field in ("name", "description"))
    return Described(name, description, text[match.end() :].strip())


def script_summary(source: str) -> str:
    return (ast.get_docstring(parse_python(source)) or "").partition("\n")[0]


def compose(name: str, description: str, body: str) -> str:
    header = yaml.safe_dump(
        {"name": name, "description": description}, sort_keys=False, allow_unicode=True, width=10_000
    )
    return f"---\n{header}---\n\n{body.strip()}\n"
