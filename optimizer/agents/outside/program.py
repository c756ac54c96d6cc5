"""Finding an agent's program, and what of this machine it needs to see."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import UsageError
from optimizer.sandbox.venv import hidden_parts, shown_parts


@dataclass(frozen=True)
class Program:
    path: Path
    readable: tuple[Path, ...]
    tools: tuple[Path, ...]
    """Other programs that it runs by name."""
    hidden: tuple[Path, ...] = ()


def find_program(name: str, fix: str) -> Program:
    found = locate(name, fix)
    # A virtual environment's python is a link, and finds its libraries only under its own name.
    path = found.parent.resolve() / found.name if _is_venv(found.parent.parent) else found.resolve()
    # An npm package or a virtual environment's script does not run alone.
    packages = [folder for folder in path.parents if folder.name == "node_modules"][-1:]
    venvs = list(filter(_is_venv, path.parents))
    parts = [part for venv in venvs for part in (*shown_parts(venv), *_base_python(venv))]
    hidden = tuple(part for venv in venvs for part in hidden_parts(venv))
    with path.open("rb") as file:
        first_line = file.readline(200)
    needs_node = first_line.startswith(b"#!") and b"node" in first_line.split(b"/")[-1]
    tools = (locate("node", "Install Node.js."),) if needs_node else ()
    return Program(path, readable=(path, *packages, *parts), tools=tools, hidden=hidden)


def _is_venv(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file()


def _base_python(venv: Path) -> list[Path]:
    """The installation that it was made from. Not the whole prefix, which may be a home folder."""
    settings = (venv / "pyvenv.cfg").read_text(encoding="utf-8-sig")
    homes = re.findall(r"^home *= *(/.*\S)", settings, re.MULTILINE)
    return [Path(home).parent / part for home in homes for part in ("bin", "lib", "lib64")]


def locate(name: str, fix: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise UsageError(f"The program {name} was not found. {fix}")
