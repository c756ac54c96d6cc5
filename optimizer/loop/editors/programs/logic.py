"""A small model's program, cut down to its logic: tidy tables go in, and the result comes out."""

import ast
import re
from pathlib import PurePosixPath
from typing import cast

from harness_components.syntax import parse_python
from optimizer.loop.editors.programs.material import Material

_SAVERS = ("to_csv", "to_excel", "to_json")
_WRITERS = ("write", "writelines", "dump", "writerows")


def code_in(reply: str) -> str:
    """As much of the reply's first block as parses, since a small model often runs on until it is cut off."""
    block = re.search(r"```\w*\n(.*?)(?:```|\Z)", reply, re.DOTALL)
    lines = (block[1] if block else reply).splitlines()
    while lines:
        try:
            return ast.unparse(parse_python("\n".join(lines)))
        except (SyntaxError, ValueError, RecursionError) as error:
            del lines[min(getattr(error, "lineno", None) or len(lines), len(lines)) - 1 :]
    return ""


def logic_of(code: str, material: Material) -> str:
    """The body of a function of the tables. It is empty if the program has none, or reads files itself."""
    statements = parse_python(code).body
    solve = next((s for s in statements if isinstance(s, ast.FunctionDef) and s.name == "solve"), None)
    if solve:
        before = statements[: statements.index(solve)]
        statements = [*(s for s in before if not isinstance(s, ast.Assign | ast.Expr)), *solve.body]
    kept: list[ast.stmt] = []
    result: ast.expr | None = None
    for statement in (_Tables(material, code).visit(each) for each in statements):
        saved = _saved(statement, kept)
        if isinstance(statement, ast.Return) or saved:
            result = saved or getattr(statement, "value", None)
            break
        if isinstance(statement, ast.Expr) and _called(statement.value) == "print":
            result = next(reversed(_known(statement, kept)), result)
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            kept.append(statement)
    assigned = _assigned(kept)
    if not result and assigned:
        result = ast.Name("result" if "result" in assigned else assigned[-1])
    body = ast.Module([*kept, ast.Return(result)], [])
    reads = any(_called(node) == "open" or _called(node).startswith("read_") for node in ast.walk(body))
    return ast.unparse(ast.fix_missing_locations(body)) if result and not reads else ""


class _Tables(ast.NodeTransformer):
    """Puts the tidy table where a file is read, and a log's one unnamed field for a made-up name."""

    def __init__(self, material: Material, code: str) -> None:
        self._tables = material.tables
        columns = {label for outline in material.tables.values() for label in outline}
        unnamed = [label for label in columns if re.fullmatch(r"field\d+", label)]
        nodes = list(ast.walk(parse_python(code)))
        keys = [(n.slice, n.ctx) for n in nodes if isinstance(n, ast.Subscript)]
        keys += [
            (n.args[0], ast.Load())
            for n in nodes
            if _called(n) == "groupby" and isinstance(n, ast.Call) and n.args
        ]
        named = [
            (key.value, isinstance(use, ast.Store)) for key, use in keys if isinstance(key, ast.Constant)
        ]
        made = {name for name, is_stored in named if is_stored}
        unknown = [name for name, _ in named if isinstance(name, str) and name not in columns | made]
        self._renamed = {unknown[0]: unnamed[0]} if unknown and len(unnamed) == 1 else {}

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return (
            ast.Constant(self._renamed.get(node.value, node.value)) if isinstance(node.value, str) else node
        )

    def visit_With(self, node: ast.With) -> ast.AST:
        """A file that is opened only to be read as a table need not be opened."""
        [first, *others] = node.body
        if not others and isinstance(first, ast.Assign) and _called(first.value).startswith("read_"):
            first.value.args = [node.items[0].context_expr]  # type: ignore[attr-defined]
            return self.generic_visit(first)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _called(node) == "dumps" and node.args:
            return cast(ast.AST, self.visit(node.args[0]))
        if _called(node).startswith("read_"):
            texts = [str(n.value) for n in ast.walk(node) if isinstance(n, ast.Constant)]
            stems = [re.sub(r"\W+", "_", PurePosixPath(text).stem).lower() for text in reversed(texts)]
            only = list(self._tables) if len(self._tables) == 1 else []
            if name := next((stem for stem in (*stems, *only) if stem in self._tables), None):
                return ast.Call(ast.Attribute(ast.Name(name, ast.Load()), "copy", ast.Load()), [], [])
        return self.generic_visit(node)


def _saved(statement: ast.stmt, before: list[ast.stmt]) -> ast.expr | None:
    """What the statement writes to a file, if it does."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if node.func.attr in _SAVERS and node.args:
                return node.func.value
            if node.func.attr in _WRITERS:
                return next(iter(_known(statement, before)), None)
    return None


def _known(statement: ast.stmt, before: list[ast.stmt]) -> list[ast.expr]:
    """The earlier variables that it uses, each with any column that it picks."""
    names = _assigned(before)
    picks = [
        n for n in ast.walk(statement) if isinstance(n, ast.Subscript) and isinstance(n.slice, ast.Constant)
    ]
    used = [n for n in ast.walk(statement) if isinstance(n, ast.Name) and n.id in names]
    return [next((pick for pick in picks if pick.value is name), name) for name in used]


def _assigned(statements: list[ast.stmt]) -> list[str]:
    targets = (target for s in statements if isinstance(s, ast.Assign) for target in s.targets)
    roots = (target.value if isinstance(target, ast.Subscript) else target for target in targets)
    return [root.id for root in roots if isinstance(root, ast.Name)]


def _called(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")
