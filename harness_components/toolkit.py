"""A harness's tools as plain functions, which any agent framework can take.

It is copied into sandboxes, so it needs the standard library alone. Each call is a process of its own, so
model-written code is never imported.
"""

import inspect
import json
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Optional

CALL_SECONDS = 120
SKILL, SCRIPT = "skill", "run_script"
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


@dataclass(frozen=True)
class Toolkit:
    folder: Path
    """Holds `skills/`, `scripts/` and `tool.py`."""
    workspace: Path
    python: str
    env: Mapping[str, str]

    def function(self, schema: dict[str, Any]) -> Callable[..., str]:
        """The tool that this OpenAI function schema describes. The schema stays on it as `schema`."""
        about = schema["function"]
        name, required = about["name"], about["parameters"]["required"]

        def tool(**arguments: Any) -> str:
            given = {key: value for key, value in arguments.items() if value is not None or key in required}
            return self._call(name, given)

        hints = {key: _hint(each, key in required) for key, each in about["parameters"]["properties"].items()}
        kind, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
        parameters = [
            inspect.Parameter(key, kind, annotation=hint, default=empty if key in required else None)
            for key, hint in hints.items()
        ]
        tool.__name__ = tool.__qualname__ = name
        tool.__doc__, tool.__annotations__ = about["description"], {**hints, "return": str}
        vars(tool).update(schema=schema, __signature__=inspect.Signature(parameters, return_annotation=str))
        return tool

    def _call(self, name: str, given: dict[str, Any]) -> str:
        """A failure is returned as text, for the model to read."""
        if name == SKILL:
            file = self._inside("skills", f"{given.get('name')}/{given.get('file') or 'SKILL.md'}")
            return file.read_text(encoding="utf-8") if file else "Error: there is no such skill or file."
        if name == SCRIPT:
            file = self._inside("scripts", f"{given.get('name')}.py")
            return (
                self._run([file, *given.get("arguments", ())]) if file else "Error: there is no such script."
            )
        return self._run([self.folder / "tool.py", name, "-"], json.dumps(given, default=str))

    def _inside(self, part: str, name: str) -> Optional[Path]:  # noqa: UP045
        file = (self.folder / part / name).resolve()
        return file if file.is_file() and file.is_relative_to((self.folder / part).resolve()) else None

    def _run(self, words: list[Any], stdin: str = "") -> str:
        try:
            done = subprocess.run(
                [self.python, "-B", "-u", "-X", "utf8", *map(str, words)],
                cwd=self.workspace,
                env=self.env,
                input=stdin.encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=CALL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"Error: the tool was stopped after {CALL_SECONDS} s."
        output = done.stdout.decode(errors="replace").rstrip().replace(f"{self.folder}/", ".harness/")
        return f"Exit code {done.returncode}\n{output}" if done.returncode else output or "[no output]"


def _hint(schema: dict[str, Any], required: bool) -> Any:
    hint = _type(schema) if required else Optional[_type(schema)]  # noqa: UP045
    return Annotated[hint, schema["description"]] if "description" in schema else hint


def _type(schema: dict[str, Any]) -> Any:
    if "anyOf" in schema:
        return Optional[_type(schema["anyOf"][0])]  # noqa: UP045
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    return list[_type(schema["items"])] if "items" in schema else _TYPES[schema["type"]]  # type: ignore[misc]
