"""Finding an agent's program, and what of this machine it needs to see."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import UsageError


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
    homes = [f for f in path.parents if f.name == "node_modules" or _is_venv(f)]
    pythons = [part for home in homes if _is_venv(home) for part in _base_python(home)]
    with path.open("rb") as file:
        first_line = file.readline(200)
    needs_node = first_line.startswith(b"#!") and b"node" in first_line.split(b"/")[-1]
    tools = (locate("node", "Install Node.js."),) if needs_node else ()
    return Program(path, readable=(path, *homes[-1:], *pythons), tools=tools)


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
