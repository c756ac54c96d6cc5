"""The agent's Python: our interpreter and libraries, without harnessopt itself."""

import compileall
import hashlib
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from platformdirs import user_cache_path

from optimizer.errors import HarnessoptError
from optimizer.sandbox import project_site

OUR_PACKAGES = ("office_tasks", "optimizer", "case_library", "harness_components")
INSTALLED_IN = Path(__file__).resolve().parents[2]
READERS = INSTALLED_IN / "office_tasks" / "documents"
INTERPRETER = Path(sys.executable).resolve()
if not INTERPRETER.is_relative_to(Path(sys.base_prefix).resolve()):  # A venv made with --copies.
    INTERPRETER = Path(getattr(sys, "_base_executable", INTERPRETER)).resolve()
LAYOUT_VERSION = 2
HARNESS_PYTHON = "harness-python"
"""Our Python's name in the sandbox, also where `python` is a project's."""
SITE_HOOK = "_harnessopt_site"


def library_folders() -> list[Path]:
    installed = {*site.getsitepackages(), site.getusersitepackages()}
    # Tools such as uv layer a second environment's site-packages onto the path.
    return [
        Path(entry).resolve()
        for entry in sys.path
        if (entry in installed or entry.endswith("site-packages")) and Path(entry).is_dir()
    ]


def interpreter_paths() -> list[Path]:
    """Not the whole prefix, which may be a home folder."""
    parts = ("bin", "lib", "lib64", "include", "Python", "Resources")
    return [INTERPRETER, Path(sysconfig.get_path("stdlib")), *(Path(sys.base_prefix, part) for part in parts)]


def our_folders() -> list[Path]:
    """Every copy of harnessopt that we know of, and the history of its checkout."""
    base = sysconfig.get_path("purelib", vars={"base": sys.base_prefix})
    homes = {INSTALLED_IN, Path(base), *library_folders()}
    found = [home / name for home in homes for name in OUR_PACKAGES]
    found += [*INSTALLED_IN.glob("harnessopt-*.dist-info"), INSTALLED_IN / ".git"]
    return sorted({folder.resolve() for folder in found if folder.is_dir()})


def environment() -> Path:
    """A small virtual environment in the user's cache, built once for each installation."""
    sources = [
        (path, path.read_bytes()) for path in (*sorted(READERS.rglob("*.py")), Path(project_site.__file__))
    ]
    key = (LAYOUT_VERSION, sys.version, INTERPRETER, library_folders(), sources)
    return cached(key, lambda draft, _: _build(draft))


def cached(key: object, build: Callable[[Path, Path], None]) -> Path:
    """A folder in the user's cache. `build` fills a draft, and is told where that will lie."""
    name = hashlib.sha256(ascii(key).encode()).hexdigest()[:16]
    folder = (user_cache_path("harnessopt") / "sandbox" / name).resolve()
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                build(Path(draft, "new"), folder)
                Path(draft, "new").rename(folder)
    except OSError as error:
        if not folder.is_dir():  # Otherwise another process was quicker.
            raise HarnessoptError(
                f"Cannot write the sandbox's Python to {folder}: {error}. "
                "Set XDG_CACHE_HOME to a writable folder."
            ) from error
    return folder


def _build(folder: Path) -> None:
    programs = folder / "bin"
    packages = Path(sysconfig.get_path("purelib", "venv", vars={"base": str(folder)}))
    programs.mkdir(parents=True)
    packages.mkdir(parents=True)
    (folder / "pyvenv.cfg").write_text(
        f"home = {INTERPRETER.parent}\ninclude-system-site-packages = false\n", encoding="utf-8"
    )
    for name in ("python", "python3", HARNESS_PYTHON):
        (programs / name).symlink_to(INTERPRETER)
    (programs / "pytest").write_text(f'#!/bin/sh\nexec {HARNESS_PYTHON} -m pytest "$@"\n', encoding="utf-8")
    (programs / "pytest").chmod(0o755)
    # Plain paths: the libraries' own .pth files, an editable install's among them, are not run.
    (packages / "libraries.pth").write_bytes(b"\n".join(map(os.fsencode, library_folders())))
    shutil.copyfile(project_site.__file__, packages / f"{SITE_HOOK}.py")
    start = (
        f"import os; {project_site.OVERLAY!r} in os.environ and __import__({SITE_HOOK!r}).start_beside_ours()"
    )
    (packages / "project.pth").write_text(start, encoding="utf-8")
    shutil.copytree(READERS, packages / "documents", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(packages / "documents", quiet=2)
    _compile_libraries()


def _compile_libraries() -> None:
    """Some installers leave no bytecode, and the sandbox cannot write it: each import would take seconds."""
    pandas = find_spec("pandas")
    if pandas and pandas.origin and not Path(cache_from_source(pandas.origin)).exists():
        subprocess.run([sys.executable, "-I", "-c", "import pandas, openpyxl, docx"], capture_output=True)
