"""The stand-in for a project's virtual environment, in which the project is the rollout's copy.

The real one names the user's own folder in its editable installs and itself in its scripts, and it must
not be changed. The overlay is a small environment in the cache that borrows its libraries.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from optimizer.sandbox import project_site, python
from optimizer.sandbox.venv import CONFIG, Venv, activators, added_paths, copied_roots, finders

_PYTHON = re.compile(r"python[\d.]*t?")
_SHEBANG = re.compile(rb"\A#!/\S*/python[\d.]*t?(?=\s)")
_LARGEST_SCRIPT = 1 << 20
_FRONT = """#!/bin/sh
previous=
for word; do
    case "$previous $word" in
    "-m documents") exec {ours} "$@" ;;
    -[cm]" "*|"- "*) break ;;
    *" .harness/"*|*/.harness/*) exec {ours} "$@" ;;
    -[WX]" "*|*" -"*) previous=$word ;;
    *) break ;;
    esac
done
exec {theirs} "$@"
"""
_ACTIVATE = "deactivate() { :; }\n"
"""The environment is active already."""


def overlay(venv: Venv, places: Mapping[Path, str], link: str) -> Path:
    """`places` says where each of the user's folders lies in a workspace, and `link` where the venv does."""
    plan = {
        "venv": str(venv.folder),
        "packages": str(venv.packages),
        "link": link,
        "places": {str(original): inner for original, inner in places.items()},
        "paths": list(map(str, added_paths(venv.packages))),
        "copied": [
            str(root) for root in copied_roots(venv.packages) if any(map(root.is_relative_to, places))
        ],
        "finders": list(map(str, finders(venv.packages))),
    }
    programs = [(path.name, path.lstat().st_mtime_ns) for path in sorted(venv.folder.glob("bin/*"))]
    ours, uv = python.environment(), _uv(venv)

    def build(draft: Path, final: Path) -> None:
        _lay_out(venv, draft, final)
        (draft / project_site.PLAN).write_text(json.dumps(plan), encoding="utf-8")
        (draft / "ignored").write_text(f"/{link}\n/.harness\n", encoding="utf-8")
        _front(draft / "front", ours / "bin" / python.HARNESS_PYTHON, final / "bin" / "python", uv)

    return python.cached((plan, programs, venv, ours, uv, Path(__file__).read_bytes()), build)


def _uv(venv: Venv) -> Path | None:
    """A project that uv made says to run its tests with `uv run`."""
    found = shutil.which("uv") if "uv" in venv.config else None
    return Path(found).resolve() if found else None


def _lay_out(venv: Venv, draft: Path, final: Path) -> None:
    config = venv.config | {"home": str(venv.interpreter.parent)}
    packages = draft / venv.packages.relative_to(venv.folder)
    packages.mkdir(parents=True)
    (draft / CONFIG).write_text("".join(f"{key} = {value}\n" for key, value in config.items()), "utf-8")
    shutil.copyfile(project_site.__file__, packages / f"{python.SITE_HOOK}.py")
    start = f"import {python.SITE_HOOK}; {python.SITE_HOOK}.start({str(final)!a})\n"
    (packages / "project.pth").write_text(start, encoding="utf-8")
    (draft / "bin").mkdir()
    for name in {"python", "python3", venv.packages.parent.name}:
        (draft / "bin" / name).symlink_to(venv.interpreter)
    (draft / "bin" / "activate").write_text(_ACTIVATE, encoding="utf-8")
    for program in set(venv.folder.glob("bin/*")) - set(activators(venv.folder)):
        if not _PYTHON.fullmatch(program.name):
            _adopt(program, draft / "bin" / program.name, venv.folder, final)
    for name in ("include", "share"):
        (draft / name).symlink_to(venv.folder / name)


def _adopt(program: Path, copy: Path, real: Path, final: Path) -> None:
    """A script gets the overlay's path in place of the real environment's."""
    is_small = program.is_file() and not program.is_symlink() and program.stat().st_size < _LARGEST_SCRIPT
    if not is_small or b"\0" in (text := program.read_bytes()):
        copy.symlink_to(program)
        return
    text = text.replace(os.fsencode(real), os.fsencode(final))
    copy.write_bytes(_SHEBANG.sub(lambda _: b"#!" + os.fsencode(final / "bin" / "python"), text))
    copy.chmod(program.stat().st_mode & 0o755)


def _front(folder: Path, ours: Path, theirs: Path, uv: Path | None) -> None:
    """First on PATH. A harness's scripts were written for our libraries, so they keep our Python."""
    folder.mkdir()
    script = _FRONT.format(ours=shlex.quote(str(ours)), theirs=shlex.quote(str(theirs)))
    for name in ("python", "python3"):
        (folder / name).write_text(script, encoding="utf-8")
        (folder / name).chmod(0o755)
    if uv:
        (folder / "uv").symlink_to(uv)
