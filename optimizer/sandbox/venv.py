"""A virtual environment of the user's. It is only read here: none of it runs outside the sandbox."""

import ast
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness_components.syntax import parse_python
from optimizer.errors import UsageError
from optimizer.sandbox.python import OUR_PACKAGES

CONFIG = "pyvenv.cfg"
_USUAL_NAMES = (".venv", "venv")
_PARTS = ("bin", "lib", "lib64", "include", "share")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Venv:
    folder: Path
    packages: Path
    interpreter: Path
    """That of the installation from which it was made."""
    config: dict[str, str]

    @classmethod
    def open(cls, folder: Path) -> "Venv":
        if not (folder / CONFIG).is_file():
            raise UsageError(
                f"{folder} is not a virtual environment: it has no {CONFIG}. Make one with `python -m venv` "
                "or `uv venv`, or show another kind of environment with --mount."
            )
        config = dict(re.findall(r"^([\w-]+) *= *(.*\S)", _text(folder / CONFIG), re.MULTILINE))
        for packages in sorted(folder.glob("lib/python*/site-packages")):
            version = packages.parent.name
            for name in (version, "python3", "python"):
                program = Path(config.get("home", os.devnull), name).resolve()
                if program.is_file() and any(program.parent.parent.glob(f"lib*/{version}/os.py")):
                    return cls(folder, packages, program, config)
        raise UsageError(
            f"The virtual environment {folder} has lost the Python that it was made from. Make it anew."
        )

    @property
    def readable(self) -> list[Path]:
        """Not the Python's whole prefix, which may be a home folder."""
        installation = (self.interpreter.parent.parent / part for part in _PARTS[:-1])
        return [*shown_parts(self.folder), self.interpreter, *installation]

    @property
    def hidden(self) -> list[Path]:
        return hidden_parts(self.folder)


def shown_parts(venv: Path) -> list[Path]:
    """Not the whole folder, which may be a project with its keys."""
    # pip clones an editable install from git into src/.
    clones = ["src"] if any(venv.glob("src/*/.git")) else []
    paths = (venv / part for part in (CONFIG, *clones, *_PARTS))
    return [path for path in paths if path.resolve().is_relative_to(venv)]


def hidden_parts(venv: Path) -> list[Path]:
    """What may hold keys, and a copy of harnessopt, which holds the graders."""
    paths = [*activators(venv), *venv.glob("src/*/.git")]
    for record in venv.glob("lib/*/site-packages/harnessopt-*.dist-info"):
        paths += [record.with_name(name) for name in OUR_PACKAGES]
    return sorted(path for path in paths if path.exists() and not path.is_symlink())


def activators(venv: Path) -> list[Path]:
    """People add their keys to these scripts."""
    return list(venv.glob("bin/*[aA]ctivate*"))


def find_venv(folders: Iterable[Path]) -> Path | None:
    """The first usable one that lies directly in one of these folders."""
    for folder in folders:
        found = [path.parent for path in folder.glob(f"*/{CONFIG}")]
        usual = [folder / name for name in _USUAL_NAMES if folder / name in found]
        for candidate in usual or (found if len(found) == 1 else []):
            try:
                return Venv.open(candidate.resolve()).folder
            except UsageError as error:
                logger.warning("%s It is not used.", error)
    return None


def added_paths(packages: Path) -> list[Path]:
    """The folders that .pth files put on the import path, as most editable installs do."""
    lines = (line.rstrip() for line in _pth_lines(packages) if not line.startswith(("#", "import ")))
    return [path for line in lines if line and (path := (packages / line).resolve()).exists()]


def finders(packages: Path) -> list[Path]:
    """The modules that .pth files import, as the other editable installs do."""
    names = (found[1] for line in _pth_lines(packages) if (found := re.match(r"import (\w+)", line)))
    return [file for name in dict.fromkeys(names) if (file := packages / f"{name}.py").is_file()]


def editable_roots(packages: Path) -> list[Path]:
    """The folders from which editable installs of either kind import."""
    roots = added_paths(packages)
    for finder in finders(packages):
        for node in ast.walk(parse_python(finder.read_bytes())):
            text = node.value if isinstance(node, ast.Constant) else None
            if isinstance(text, str) and len(Path(text).parts) > 2 and text.startswith("/"):
                path = Path(text.removesuffix("/__init__.py"))
                roots += [path.parent] if path.exists() or Path(f"{path}.py").exists() else []
    return [root for root in dict.fromkeys(roots) if not root.is_relative_to(packages)]


def copied_roots(packages: Path) -> list[Path]:
    """The source folders of what was installed from a folder by copying, as `pip install .` does."""
    records = (json.loads(_text(file)) for file in sorted(packages.glob("*.dist-info/direct_url.json")))
    urls = (each["url"] for each in records if "dir_info" in each and not each["dir_info"].get("editable"))
    folders = (Path(unquote(urlsplit(url).path)).resolve() for url in urls)
    return [folder / "src" if (folder / "src").is_dir() else folder for folder in folders]


def _pth_lines(packages: Path) -> Iterator[str]:
    return (line for file in sorted(packages.glob("[!.]*.pth")) for line in _text(file).splitlines())


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="surrogateescape")
