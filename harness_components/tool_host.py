"""Calls a typed tool in the current folder. It runs in the sandbox, so it needs only the standard library.

python tool.py NAME --option value ...    NAME is a tool in scripts/ beside this file, or a script's path
python tool.py NAME -                     the arguments are a JSON object on standard input
python tool.py NAME :choices              prints what its `choices()` allows, as JSON
"""

import argparse
import inspect
import json
import runpy
import sys
import traceback
import types
import typing
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

FAILURE = r"(?m)^Wrong arguments: | \(line \d+ of [\w-]+\.py\)$"
"""How to tell from the output that a call failed, where an agent does not show the exit code."""


def run(name: str, words: list[str]) -> None:
    script = Path(name) if name.endswith(".py") else Path(__file__).parent / "scripts" / f"{name}.py"
    sys.path.insert(0, str(script.parent))
    with redirect_stdout(sys.stderr):
        module = runpy.run_path(str(script))
        allowed = module["choices"]() if words == [":choices"] else None
    if allowed is not None:
        print(json.dumps({key: list(values) for key, values in allowed.items()}, default=str))
        return
    main = module["main"]
    hints = typing.get_type_hints(main, module)
    given = json.load(sys.stdin) if words == ["-"] else from_command_line(script.stem, main, hints, words)
    try:
        inspect.signature(main).bind(**given)
        arguments = {key: converted(key, value, hints[key]) for key, value in given.items()}
    except (TypeError, ValueError) as error:
        sys.exit(f"Wrong arguments: {error}.")
    try:
        result = main(**arguments)
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not isinstance(error.code, str):
            raise
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(script)]
        place = f" (line {own[-1].lineno} of {script.name})" if own else ""
        sys.exit(f"{type(error).__name__}: {error}{place}")
    # By custom, the number that a main returns is its exit code.
    if hints.get("return") is int and "__main__" in script.read_text(encoding="utf-8"):
        sys.exit(result)
    if result is not None:
        print(result)


def from_command_line(
    name: str, main: Callable[..., Any], hints: dict[str, Any], words: list[str]
) -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        prog=name, argument_default=argparse.SUPPRESS, conflict_handler="resolve"
    )
    for key in inspect.signature(main).parameters:
        is_list = any(typing.get_origin(each) is list for each in (hints[key], *typing.get_args(hints[key])))
        spellings = {f"--{key}", f"--{key.replace('_', '-')}"}
        parser.add_argument(*sorted(spellings), dest=key, nargs="*" if is_list else None)
    return vars(parser.parse_args(words))


def converted(key: str, value: Any, hint: Any) -> Any:
    origin, options = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return None if value is None else converted(key, value, options[0])
    if origin is list and isinstance(value, list):
        return [converted(key, each, options[0]) for each in value]
    if origin is typing.Literal or hint is bool:
        allowed = {str(each): each for each in options} or {"true": True, "false": False}
        spelt = str(value).lower() if hint is bool else str(value)
        if spelt not in allowed:
            raise ValueError(f"{key} must be one of {', '.join(allowed)}")
        return allowed[spelt]
    try:
        if origin is None and isinstance(value, str | int | float):
            return hint(str(value).removesuffix(".0") if hint is int else str(value))
    except ValueError:
        pass
    raise ValueError(f"{key} must be of the type {hint.__name__}, not {value!r}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    run(sys.argv[1], sys.argv[2:])
