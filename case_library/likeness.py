"""When two components are the same thing. In doubt they are not: one word can reverse a rule."""

import ast
import hashlib
import re
import warnings
from typing import NamedTuple

from case_library.records import Component
from case_library.terms import stems
from harness_components.harness import kind_of, name_of
from harness_components.syntax import parse_python

ADDED_SHARE = 0.1
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_FILLER = re.compile(r"\b(a|an|the|please|that|then|always|carefully|just|simply)\b", re.IGNORECASE)
_LIST_MARK = re.compile(r"^[ \t]*(?:[-*+]|#+|\d+[.)])[ \t]+|\*\*|^---$", re.MULTILINE)
_PIVOT = re.compile(
    r"\d+(?:[.,]\d+)*|[<>=+*/%×÷≤≥≠±−!]=|[<>=+*/%×÷≤≥≠±−]|(?<!\w)-|n['’]t\b"
    r"|\b(?:no|non|not|cannot|never|none|nor|only|unless|except|without|avoid|skip|instead|if|or)\b"
)


class Shape(NamedTuple):
    skeleton: str
    """A hash of all that must agree exactly: kinds of file, code, numbers, operators and negations."""
    words: list[str]


def shape_of(component: Component) -> Shape:
    exact, prose = [], []
    for path, text in sorted(component.files.items()):
        kind = kind_of(path)
        exact.append(kind or path)
        if path.endswith(".py"):
            exact.append(_program(text))
        elif path.endswith(".md"):
            if kind:
                text = re.sub(rf"^name: *{re.escape(name_of(path))} *$", "", text, flags=re.MULTILINE)
            exact += [re.sub(r"\s+\n", "\n", code) for code in _CODE.findall(text)]
            text = _LIST_MARK.sub(" ", _CODE.sub(" ", text)).lower()
            exact += _PIVOT.findall(text)
            prose.append(_FILLER.sub(" ", text))
        else:
            exact.append(text)
    return Shape(hashlib.sha256(ascii(exact).encode()).hexdigest()[:32], stems(" ".join(prose)))


def same_prose(one: list[str], other: list[str]) -> bool:
    """One text is the other with a few words added. A word replaced or moved makes a different text."""
    shorter, longer = sorted((one, other), key=len)
    remaining = iter(longer)
    return len(longer) <= len(shorter) * (1 + ADDED_SHARE) and all(word in remaining for word in shorter)


def _program(source: str) -> str:
    """The syntax tree, which has no comments or layout, less its docstrings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parse_python(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
                del node.body[0]
        return ast.unparse(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
