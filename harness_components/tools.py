"""Typed tools: scripts whose annotated `main` can be called by name. They are parsed here, never imported."""

import ast
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from harness_components.harness import TOOLSET, Harness, HarnessError
from harness_components.syntax import parse_python

GENERAL = ("bash", "python", "read", "write", "edit", "skill", "delegate", "search", "fetch")
MORE_TOOLS = "general_tools"
"""The call by which an agent with a narrowed set asks for the rest."""
HOST = "tool.py"
"""The name under which an agent finds `tool_host.py`, beside `scripts/`."""
_PLAIN = {"str": "string", "Path": "string", "int": "integer", "float": "number", "bool": "boolean"}


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: dict[str, Any]
    """The JSON schema of its value."""
    is_path: bool
    description: str
    default: str | None
    """As the source spells it. None means that the argument is required."""

    @property
    def explanation(self) -> str:
        return " ".join(filter(None, [self.description, self.default and f"Default: {self.default}."]))


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: tuple[Parameter, ...]
    has_choices: bool
    """It defines `choices()`, which lists allowed values from the workspace."""
    has_command_line: bool
    """It also does something when it is run as a script."""

    @property
    def usage(self) -> str:
        """Its options on the command line of the host."""
        options = ((f"--{each.name} {_placeholder(each)}", each.default) for each in self.parameters)
        return " ".join([self.name, *(f"[{option}]" if default else option for option, default in options)])

    def schema(self, allowed: Mapping[str, Sequence[object]] = {}) -> dict[str, Any]:
        """The JSON schema of its arguments, with each held to the values that are `allowed` for it."""
        properties = {
            each.name: among(each.schema, allowed.get(each.name, ()))
            | ({"description": each.explanation} if each.explanation else {})
            for each in self.parameters
        }
        required = [each.name for each in self.parameters if each.default is None]
        return {"type": "object", "properties": properties, "required": required}


class Toolset(BaseModel, frozen=True, extra="forbid"):
    only: tuple[str, ...] = ()
    """The tools offered at first. Empty means all."""
    final: tuple[str, ...] = ()
    """Typed tools that end the run when they succeed."""


class _UnsupportedError(ValueError):
    """The signature has no schema."""


def typed_tools(harness: Harness) -> dict[str, Tool]:
    found = {}
    for name, source in harness.of_kind("script").items():
        try:
            found[name] = parse(name, source)
        except _UnsupportedError:
            continue  # It is a plain script.
    return found


def toolset(harness: Harness) -> Toolset:
    try:
        chosen = Toolset(**tomllib.loads(harness.files.get(TOOLSET, "")))
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"is not valid TOML: {error}") from error
    except ValidationError as error:
        raise HarnessError("may hold `only` and `final`, each a list of tools' names") from error
    scripts = harness.of_kind("script")
    for name in (*(name for name in chosen.only if name not in GENERAL), *chosen.final):
        if name not in scripts:
            raise HarnessError(f"names {name}, but there is no scripts/{name}.py")
        try:
            parse(name, scripts[name])
        except (_UnsupportedError, SyntaxError) as error:
            raise HarnessError(f"names {name}, which is not a typed tool: {error}") from error
    return chosen


def own_first(harness: Harness) -> list[str]:
    """The typed tools to which the harness narrows the agent at first."""
    return [name for name in toolset(harness).only if name not in GENERAL]


def among(schema: dict[str, Any], values: Sequence[object]) -> dict[str, Any]:
    """The schema, held to these values if there are any."""
    if not values or schema.get("type") == "null":
        return schema
    if "anyOf" in schema:
        return {"anyOf": [among(each, values) for each in schema["anyOf"]]}
    if "items" in schema:
        return {**schema, "items": among(schema["items"], values), "maxItems": len(values)}
    return {**schema, "enum": [str(each) if schema["type"] == "string" else each for each in values]}


def parse(name: str, source: str) -> Tool:
    module = parse_python(source)
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    if name in (*GENERAL, MORE_TOOLS) or not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise _UnsupportedError(
            "its name must be at most 64 of A-Z, a-z, 0-9, _ and -, and no general tool's"
        )
    if not (main := functions.get("main")):
        raise _UnsupportedError("it has no function main")
    given = main.args
    if given.vararg or given.kwarg or given.posonlyargs:
        raise _UnsupportedError("main may have only named parameters")
    defaults = [*[None] * (len(given.args) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    parameters = tuple(map(_parameter, [*given.args, *given.kwonlyargs], defaults))
    statements = (node for node in module.body if not isinstance(node, ast.FunctionDef | ast.ClassDef))
    calls_main = any(_named(node) == "main" for each in statements for node in ast.walk(each))
    takes_argv = len(parameters) < 2 and all(each.name in ("argv", "args") for each in parameters)
    if (calls_main and takes_argv) or not (parameters or main.returns):
        raise _UnsupportedError("annotate main, and leave calling it to the agent")
    description = ast.get_docstring(module) or ast.get_docstring(main) or ""
    return Tool(name, description, parameters, "choices" in functions, calls_main)


def _parameter(argument: ast.arg, default: ast.expr | None) -> Parameter:
    annotation, description = argument.annotation, ""
    if isinstance(annotation, ast.Subscript) and _named(annotation.value) == "Annotated":
        annotation, *notes = _items(annotation)
        description = " ".join(str(note.value) for note in notes if isinstance(note, ast.Constant))
    if not annotation:
        raise _UnsupportedError(f"{argument.arg} has no type")
    is_path = any(_named(node) == "Path" for node in ast.walk(annotation))
    spelt = ast.unparse(default) if default else None
    return Parameter(argument.arg, _schema(annotation), is_path, description, spelt)


def _schema(annotation: ast.expr) -> dict[str, Any]:
    if _named(annotation) in _PLAIN:
        return {"type": _PLAIN[_named(annotation)]}
    if isinstance(annotation, ast.BinOp) and ast.unparse(annotation.right) == "None":
        return {"anyOf": [_schema(annotation.left), {"type": "null"}]}
    if isinstance(annotation, ast.Subscript):
        outer, items = _named(annotation.value), _items(annotation)
        values = [item.value for item in items if isinstance(item, ast.Constant)]
        kinds = {type(value).__name__ for value in values}
        if outer == "Literal" and len(values) == len(items) and kinds in ({"str"}, {"int"}):
            return {"type": _PLAIN[kinds.pop()], "enum": values}
        if outer == "Optional":
            return {"anyOf": [_schema(annotation.slice), {"type": "null"}]}
        if outer == "list":
            return {"type": "array", "items": _schema(annotation.slice)}
    types = "str, int, float, bool, Path, Literal[...], list[...], ... | None"
    raise _UnsupportedError(f"{ast.unparse(annotation)} is none of {types}")


def _items(subscript: ast.Subscript) -> list[ast.expr]:
    return subscript.slice.elts if isinstance(subscript.slice, ast.Tuple) else [subscript.slice]


def _named(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _placeholder(parameter: Parameter) -> str:
    schema = parameter.schema.get("anyOf", [parameter.schema])[0]
    one = schema.get("items", schema)
    by_type = {"boolean": "true|false", "string": "TEXT"}.get(one.get("type"), "NUMBER")
    text = "|".join(map(str, one.get("enum", ()))) or by_type
    return ("FILE" if parameter.is_path else text) + ("..." if "items" in schema else "")
