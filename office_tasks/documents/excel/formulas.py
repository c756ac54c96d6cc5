"""The text of a formula: the functions that it calls, and how a file must spell them."""

import re
from collections.abc import Iterator
from itertools import chain

from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.utils import FORMULAE

_QUOTED = r""""[^"]*"|'[^']*'|\[[^\]]*\]"""
_CALL = re.compile(rf"{_QUOTED}|([A-Za-z_][\w.]*)\(")
_UNPREFIXED = FORMULAE | {"AGGREGATE", "NUMBERSTRING"}
_ROUNDING_OPERATORS = {"=", "<>", "<", ">", "<=", ">=", "&"}
_RANGE_AS_OPERAND = re.compile(r":\$?[A-Z]+\$?\d*\s*[-+*/^&<>=]|[-+*/^&<>=]\s*(?:\w*!)?\$?[A-Z]+\$?\d*:")
_TAKE_ARRAYS = {"SUMPRODUCT", "AGGREGATE", "LOOKUP", "MMULT", "_XLFN.XLOOKUP"}
_LONGEST_ROUNDED = 8000


def calls(formula: str) -> set[str]:
    """As they are spelt."""
    return set(filter(None, _CALL.findall(formula))) if "(" in formula else set()


def functions(formula: str) -> set[str]:
    return {name.upper() for name in calls(formula)}


def is_excels(function: str) -> bool:
    """In a file, a function that is newer than Excel 2007 must have a prefix."""
    return function in _UNPREFIXED or function.startswith("_XL")


def prefixed(formula: str) -> str:
    return _CALL.sub(
        lambda call: "_xlfn." * bool(call[1] and not is_excels(call[1].upper())) + call[0], formula
    )


def needs_array(formula: str) -> bool:
    """Whether it does sums on a whole range. Outside an array formula, Excel takes one cell of that."""
    return (
        bool(_RANGE_AS_OPERAND.search(re.sub(_QUOTED, "", formula[1:])))
        and not functions(formula) & _TAKE_ARRAYS
    )


def rounded(formula: str) -> str:
    """With the numbers that it compares or joins rounded. To Excel, 0.1 + 0.2 is 0.3."""
    if not re.search(r"[<>=&]", formula[1:]):
        return formula
    text = "=" + _scope(iter(Tokenizer(formula).items))
    return text if len(text) <= _LONGEST_ROUNDED else formula


def _scope(tokens: Iterator[Token]) -> str:
    """Up to the bracket that closes it. These operators bind last, so they split it into operands."""
    text, operands = "", [""]
    operators: list[str] = []
    for token in chain(tokens, [None]):
        if token and token.type == Token.OP_IN and token.value in _ROUNDING_OPERATORS:
            operators.append(token.value)
            operands.append("")
        elif token and token.subtype != Token.CLOSE and token.type != Token.SEP:
            operands[-1] += token.value + (_scope(tokens) if token.subtype == Token.OPEN else "")
        else:
            # A comparison with text rounds nothing, and IF would turn an empty cell into 0.
            plain = not operators or (
                "&" not in operators and any(each.strip()[:1] == '"' for each in operands)
            )
            sides = operands if plain else map(_operand, operands)
            text += "".join(map("".join, zip(sides, [*operators, token.value if token else ""], strict=True)))
            operands, operators = [""], []
            if not token or token.subtype == Token.CLOSE:
                break
    return text


def _operand(text: str) -> str:
    """Text and typed numbers need no rounding, and a range may be meant as an array."""
    if re.fullmatch(r'\s*(?:"[^"]*"|[\d.]+)\s*', text) or (":" in text and not calls(text)):
        return text
    return f"IF(ISNUMBER({text}),ROUND({text},10),{text})"
