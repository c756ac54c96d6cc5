"""The source files of a Python agent.

Its folder often holds keys, right answers and other runs too. So the agent gets its module and what that
imports, and no more. Even those may hold a metric or a key, which its model's tools must not find: the text
goes to the agent's memory, and the files are placeholders.
"""

import ast
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from harness_components.export.mapping import write_file
from harness_components.syntax import parse_python
from optimizer.errors import UsageError
from optimizer.sandbox.python import OUR_PACKAGES

_MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")
_PLACEHOLDER = "raise ImportError(f'Only the agent itself can import {__file__}. Show it with --mount.')\n"


@dataclass(frozen=True)
class Code:
    module: str
    file: Path | None
    """None for a module that is installed."""
    roots: tuple[Path, ...]
    """The import path."""
    sources: dict[Path, str]

    @classmethod
    def read(cls, where: str, name: str, roots: Sequence[Path]) -> "Code":
        """`where` is a module, or a file as seen from the first root."""
        if where.endswith(".py") or "/" in where:
            file: Path | None = (roots[0] / Path(where).expanduser()).resolve()
            if not (file and file.is_file()):
                raise UsageError(f"The agent's file {where} does not exist.")
            top = next(folder for folder in file.parents if not (folder / "__init__.py").is_file())
            module = ".".join(file.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
            roots = [*dict.fromkeys([top, file.parent, *roots])]
        else:
            module, file = where, _file_of(where, roots)
        if file:
            _require_importable(file, name)
        sources: dict[Path, str] = {}
        waiting = [(module, file), *((parent, _file_of(parent, roots)) for parent in _lineage(module))]
        installations = [top for top in roots if all((top / each).is_dir() for each in OUR_PACKAGES)]
        ours = [top / each for top in installations for each in OUR_PACKAGES]  # They hold the graders.
        while waiting:
            dotted, path = waiting.pop()
            if path and path not in sources and not any(map(path.is_relative_to, ours)):
                sources[path] = _without_main(path)
                package = dotted if path.name == "__init__.py" else dotted.rpartition(".")[0]
                waiting += [(each, _file_of(each, roots)) for each in _imports(sources[path], package)]
        return cls(module, file, tuple(roots), sources)

    def write(self, mirror: Path, mounts: Sequence[Path]) -> dict[str, str]:
        """Lay out the placeholders, and give the text for which each stands.

        Each goes to its whole path under `mirror`, so that a mount is found from `__file__` too.
        """
        outermost = [mount for mount in mounts if not any(other in mount.parents for other in mounts)]
        for mount in dict.fromkeys(outermost):
            mirrored(mirror, mount).parent.mkdir(parents=True, exist_ok=True)
            mirrored(mirror, mount).symlink_to(mount)
        unmounted = [path for path in self.sources if not any(map(path.is_relative_to, mounts))]
        for path in unmounted:
            write_file(mirrored(mirror, path), _PLACEHOLDER)
        return {str(mirrored(mirror, path)): self.sources[path] for path in unmounted}


def mirrored(mirror: Path, path: Path) -> Path:
    return mirror / path.relative_to(os.sep)


def _file_of(module: str, roots: Sequence[Path]) -> Path | None:
    stem = module.replace(".", "/")
    files = (root / name for root in roots for name in (f"{stem}/__init__.py", f"{stem}.py"))
    return next(filter(Path.is_file, files), None)


def _lineage(module: str) -> list[str]:
    parts = list(filter(None, module.split(".")))
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _imports(source: str, package: str) -> Iterator[str]:
    for node in ast.walk(parse_python(source)):
        if isinstance(node, ast.Import):
            yield from (each for alias in node.names for each in _lineage(alias.name))
        elif isinstance(node, ast.ImportFrom):
            above = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            for alias in node.names:
                yield from _lineage(".".join([*above, node.module or "", alias.name]))


def _parsed(path: Path) -> tuple[str, ast.Module]:
    try:
        text = decode_source(path.read_bytes())
        return text, parse_python(text)
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"The agent's file {path} cannot be read: {error}.") from None


def _under_main(tree: ast.Module) -> list[list[ast.stmt]]:
    return [n.body for n in tree.body if isinstance(n, ast.If) and ast.unparse(n.test) in _MAIN_GUARDS]


def _without_main(path: Path) -> str:
    """What stands under a main guard is never run here, and may hold the grading. Line numbers stay."""
    text, tree = _parsed(path)
    lines = text.split("\n")
    for body in _under_main(tree):
        first = min(node.lineno for node in (body[0], *getattr(body[0], "decorator_list", ()))) - 1
        last, lead = body[-1].end_lineno or 0, lines[first][: body[0].col_offset]
        lines[first:last] = [f"{lead}pass", *[""] * (last - first - 1)]
    return "\n".join(lines)


def _require_importable(file: Path, name: str) -> None:
    for statement in (each for body in _under_main(_parsed(file)[1]) for each in body):
        stored = (n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
        if name in ([statement.name] if hasattr(statement, "name") else stored):
            raise UsageError(
                f"{name} is set under the main guard of {file.name}, where the sandbox cannot import it. "
                "Move it above that line."
            )
