"""Whether a program's text bears on all that the task states, as far as the data shows what that is.

Programs that agree often share an omission, such as a kind of row that none of them leaves out.
"""

import ast
import re

from harness_components.syntax import parse_python
from optimizer.loop.editors.programs.material import Material


def unmet(code: str, material: Material) -> list[str]:
    """The tables, and the columns with a value that the task names, which the program never uses."""
    words = words_of(code)
    lacking = [name for name in material.tables if name not in words]
    for outline in material.tables.values():
        for label, column in outline.items():
            values = column.get("values", ())
            stated = [value for value in values if is_stated(value, material.task)]
            if stated and words.isdisjoint(values):
                lacking.append(f"the rows whose {label} is {stated[0]!r}")
    return lacking


def strays(code: str, material: Material) -> int:
    """Figures of the task that the program lacks, and values of the data that only the program names."""
    figures = set(re.findall(r"(?<![\w.])\d[\d.:-]*\d(?!\w)|(?<![\w.])\d(?![\w.])", material.task))
    values = {
        v for outline in material.tables.values() for c in outline.values() for v in c.get("values", ())
    }
    values |= {cell for row in material.examples.values() for cell in row.values() if isinstance(cell, str)}
    invented = [value for value in words_of(code) & values if not is_stated(value, material.task)]
    return len(invented) + sum(figure not in code for figure in figures)


def is_stated(value: str, task: str) -> bool:
    """As a word, or its plural."""
    return len(value) > 1 and bool(
        re.search(rf"(?<!\w){re.escape(value)}s?(?![\w]|\.\w)", task, re.IGNORECASE)
    )


def words_of(code: str) -> set[str]:
    """Its variables, attributes and strings."""
    nodes = list(ast.walk(parse_python(code)))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return names | {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
