"""Harnesses and stock components, read from folders."""

import difflib
import tomllib
from functools import cache
from pathlib import Path

from harness_components.edit import Edit
from harness_components.harness import ALWAYS_ON, TOOLSET, Harness, HarnessError, kind_of
from harness_components.project import is_project, read_project
from harness_components.text_files import read_text
from harness_components.upgrade import current
from harness_components.validate import problems

_HERE = Path(__file__).parent
_FLAT_PARTS = ("scripts", "helpers", "guards")
_PARTS = ("skills", *_FLAT_PARTS)
_LITTER = {"__pycache__", "Thumbs.db", "desktop.ini"}


def read_components(folder: Path) -> dict[str, str]:
    """The component files of a folder, by their path in it. Other files are passed over."""
    found = [*folder.glob("*.md"), folder / TOOLSET, *folder.glob("skills/**/*")]
    found += [path for part in _FLAT_PARTS for path in folder.glob(f"{part}/*")]
    named = {path.relative_to(folder).as_posix(): path for path in sorted(found) if path.is_file()}
    return {name: read_text(path) for name, path in named.items() if kind_of(name) and not _is_litter(name)}


def _is_litter(name: str) -> bool:
    """What editors, file managers and Python leave in a folder."""
    parts = name.split("/")
    return name.endswith(("~", ".pyc")) or any(p in _LITTER or p.startswith((".", "~$")) for p in parts)


def _refuse_misspelt_names(folder: Path) -> None:
    """`Skills/` or `guardrail.md` would be passed over like any other file, and the component lost."""
    absent = [name for name in (*ALWAYS_ON, TOOLSET, *_PARTS) if not (folder / name).exists()]
    for name in sorted(path.name for path in folder.iterdir()):
        spelt = name.lower().removesuffix(".txt")
        for meant in difflib.get_close_matches(spelt, absent, n=1, cutoff=0.9):
            if not _is_litter(name) and (folder / name).is_dir() == (meant in _PARTS):
                raise HarnessError(f"{folder / name} would not reach the agent; rename it to {meant}")


def load(folder: Path) -> Harness:
    """A harness folder, or a project with its agent's own files."""
    if is_project(folder) and not (folder / "instructions.md").is_file():
        harness = read_project(folder)
    elif folder.is_dir():
        _refuse_misspelt_names(folder)
        harness = Harness(files=read_components(folder))
        # Files that are no components are named by the validation below, not passed over.
        paths = [path for part in _PARTS for path in folder.glob(f"{part}/**/*") if path.is_file()]
        names = [path.relative_to(folder).as_posix() for path in paths]
        strays = [name for name in names if name not in harness.files and not _is_litter(name)]
        harness = harness.with_files(dict.fromkeys(strays, ""))
    else:
        raise HarnessError(f"{folder} is not a folder")
    if not harness.files:
        raise HarnessError(f"{folder} holds no harness component, such as instructions.md or AGENTS.md")
    harness = harness.with_files({path: current(text) for path, text in harness.files.items()})
    if found := problems(harness):
        raise HarnessError(f"{folder}: {'; '.join(found)}")
    return harness


@cache
def base() -> Harness:
    return load(_HERE / "base")


@cache
def stock() -> tuple[Edit, ...]:
    """Ready-made edits for well-known faults, each with the signals that call for it."""
    return tuple(
        Edit(
            name=card.parent.name,
            origin="stock",
            files={**read_components(card.parent)},
            **tomllib.loads(read_text(card)),
        )
        for card in sorted((_HERE / "stock").glob("*/stock.toml"))
    )
