"""From a program that did one instance to a typed tool that does others."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pprint import pformat
from textwrap import indent
from typing import Any

from harness_components.syntax import parse_python
from optimizer.loop.editors.programs.conditions import is_stated, words_of
from optimizer.loop.editors.programs.material import Material, Outline
from optimizer.support.templates import render
from optimizer.support.text import listed
from optimizer.trajectory.names import stands_in, suffix

Value = str | int | float


@dataclass(frozen=True)
class Program:
    code: str
    on_tables: bool
    """The code is the body of a function of the tidy tables. Otherwise it is a script that stands alone."""
    origin: Material

    @property
    def files(self) -> list[str]:
        return [*self.origin.sources, *filter(None, [self.origin.result])]


@dataclass(frozen=True)
class Lifted:
    source: str
    arguments: dict[str, Value]
    """Those that do the instance which the program was written for."""

    def words(self, name: str, **instead: Value) -> list[str]:
        return [name, *(f"--{key}={value}" for key, value in (self.arguments | instead).items())]


def lift(program: Program, examples: Sequence[Material], *, checks_inputs: bool) -> Lifted:
    """What changes from example to example becomes a parameter: a file's name, or a literal from the task."""
    origin, tree = program.origin, parse_python(program.code)
    one_job = all(each.task == origin.task for each in examples)
    labels = {
        label: column["kind"] for outline in origin.tables.values() for label, column in outline.items()
    }
    tree = _Subscripts(labels).visit(tree) if program.on_tables else tree
    header = list(origin.instance.expectations.columns) if program.on_tables else []
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    literals = [c for c in constants if isinstance(c, str | int | float) and not isinstance(c, bool)]
    files = [name for name in program.files if program.on_tables or name in literals]
    kinds: dict[Value, str] = {}
    for name in files:
        recurs = len(examples) > 1 and all(name in each.sources for each in examples)
        if not (recurs or all(stands_in(name, each.task) for each in examples)):
            kinds[name] = "output" if name == origin.result else "source"
    stated_or_not: list[Value] = [*literals, *header]
    for literal in stated_or_not:
        stated = [stands_in(str(literal), each.task) for each in (origin, *examples)]
        if stated[0] and not all(stated) and literal not in files and re.search(r"\w", str(literal)):
            is_column = isinstance(literal, str) and literal in labels
            kinds.setdefault(literal, "column" if is_column else "header" if literal in header else "value")
    # The agent fills the arguments in as it reads them.
    ordered = sorted(kinds, key=lambda value: origin.task.find(str(value)))
    names = {value: _name(kinds[value], value, ordered, kinds) for value in ordered}
    arguments = {name: value for value, name in names.items()}

    def spelt(value: str | None) -> str:
        return names.get(value or "", repr(value))

    # On tables, a new column keeps its name until it is saved, since it may also be a keyword.
    within = {v: name for v, name in names.items() if not (program.on_tables and kinds[v] == "header")}
    source = render(
        "loop/prompts/lifted_tool",
        description=_description(origin, arguments, files, one_job=one_job)
        .replace("\\", "\\\\")
        .replace('"""', r"\"\"\""),
        tasks=pformat(sorted({" ".join(each.task.split()) for each in examples}), width=1000),
        one_job=one_job,
        parameters={name: _type(value, kinds[value]) for value, name in names.items()},
        sources={names[v]: suffix(str(v)) for v in names if kinds[v] == "source"},
        columns={names[v]: labels[str(v)] for v in names if kinds[v] == "column"},
        on_tables=program.on_tables,
        body=indent(ast.unparse(_Parameters(within, kinds).visit(tree)), "    "),
        tables=list(origin.tables),
        inputs=[spelt(name) for name in origin.sources],
        result=spelt(origin.result),
        header=[spelt(name) for name in header],
        # A second export beside the usual one would be left out in silence.
        most_files=max(each.file_count for each in examples) if checks_inputs and origin.tables else 0,
        expected=_expected(program, examples, set(names)) if checks_inputs and origin.tables else "",
    )
    return Lifted(source + "\n", arguments)


def _name(kind: str, value: Value, ordered: list[Value], kinds: dict[Value, str]) -> str:
    alike = [each for each in ordered if kinds[each] == kind]
    if len(alike) > 1:
        return f"{kind}_{alike.index(value) + 1}"
    return "given" if kind == "value" else f"{kind}_name"


def _type(value: Value, kind: str) -> str:
    return "Path" if kind in ("source", "output") else type(value).__name__


def _description(origin: Material, arguments: dict[str, Value], files: list[str], *, one_job: bool) -> str:
    if one_job:
        return f"Does this task{f', and saves {listed(files[-1:])}' if origin.result else ''}."
    return f'Does tasks like "{origin.task}" For that one, the arguments are {json.dumps(arguments)}.'


def _expected(program: Program, examples: Sequence[Material], parameters: set[Value]) -> str:
    """What the columns that the program uses hold in most examples. One example may itself have drifted."""
    words, task = words_of(program.code) - parameters, program.origin.task
    alike = [
        list(each.tables.values()) for each in examples if len(each.tables) == len(program.origin.tables)
    ]
    least = 2 if len(alike) > 2 else 1

    def usual(label: str, column: dict[str, Any], seen: Sequence[Outline]) -> dict[str, Any]:
        wanted: dict[str, Any] = {"kind": column["kind"]}
        # A new region is no surprise to a program that only groups by it, but a new status is to a filter.
        for key in ["values"] if words.intersection(column.get("values", ())) else {"shapes"} & set(column):
            counts = Counter(value for outline in seen for value in outline.get(label, {}).get(key, ()))
            wanted[key] = sorted(v for v, count in counts.items() if count >= least or is_stated(v, task))
        return wanted

    outlines = [
        {label: usual(label, outline[label], seen) for label in outline if label in words}
        for outline, seen in zip(program.origin.tables.values(), zip(*alike, strict=True), strict=True)
    ]
    return pformat(outlines, width=100, sort_dicts=False)


class _Subscripts(ast.NodeTransformer):
    """`table.amount` as `table["amount"]`, so that the column's name is a literal."""

    def __init__(self, labels: dict[str, str]) -> None:
        self._labels = labels

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute):
            node.func.value = self.visit(node.func.value)
        node.args, node.keywords = list(map(self.visit, node.args)), list(map(self.visit, node.keywords))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        node.value = self.visit(node.value)
        is_column = node.attr in self._labels and getattr(node.value, "attr", "") not in ("dt", "str")
        return ast.Subscript(node.value, ast.Constant(node.attr), node.ctx) if is_column else node


class _Parameters(ast.NodeTransformer):
    def __init__(self, names: dict[Value, str], kinds: dict[Value, str]) -> None:
        self._names, self._kinds = names, kinds

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """The 2 of `round(2)` is not the 2 of "the top 2"."""
        rounds = getattr(node.func, "attr", getattr(node.func, "id", "")) == "round"
        places = node.args.pop() if rounds and node.args and isinstance(node.args[-1], ast.Constant) else None
        self.generic_visit(node)
        node.args += [places] if places else []
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        node.values = [each if isinstance(each, ast.Constant) else self.visit(each) for each in node.values]
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        value = node.value
        if isinstance(value, bool) or not isinstance(value, str | int | float) or value not in self._names:
            return node
        name = self._names[value]
        parameter = ast.Name(name, ast.Load())
        is_file = self._kinds[value] in ("source", "output")
        return ast.Call(ast.Name("str", ast.Load()), [parameter], []) if is_file else parameter
