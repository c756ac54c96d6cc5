"""Parsing Python source from several threads."""

import ast
import gc
import threading

_ONE_AT_A_TIME = threading.Lock()


def parse_python(source: str | bytes) -> ast.Module:
    """Before Python 3.11.8, `ast.parse` raises if a garbage collection lets another parse run inside it."""
    with _ONE_AT_A_TIME:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source)  # noqa: TID251
        finally:
            if collecting:
                gc.enable()
