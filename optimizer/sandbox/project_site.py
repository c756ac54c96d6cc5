"""Adds a project's libraries to Python at its start, with editable installs turned to the copy at hand.

A .pth file imports it in the sandbox. The project's Python may be old, so it keeps to plain syntax.
"""

import json
import os
import re
import site
import sys
from pathlib import Path
from types import ModuleType

OVERLAY = "HARNESSOPT_OVERLAY"
WORKSPACE = "HARNESSOPT_WORKSPACE"
PLAN = "plan.json"
_started: "list[str]" = []


def start(overlay: str) -> None:
    if _started:  # Python reads the .pth files of a virtual environment twice.
        return
    _started.append(overlay)
    plan = json.loads(Path(overlay, PLAN).read_text(encoding="utf-8"))
    root = os.environ[WORKSPACE] = _copy_at_hand(overlay, plan["link"])
    places = {original: str(Path(root, inner)) for original, inner in plan["places"].items()}
    places[plan["venv"]] = plan["venv"]
    originals = re.compile(
        "(?:{})(?=[/'\"]|$)".format("|".join(map(re.escape, sorted(places, reverse=True))))
    )

    def moved(text: str) -> str:
        return originals.sub(lambda found: places[found.group()], text)

    for file in map(Path, plan["finders"]):
        text = file.read_text(encoding="utf-8")
        if moved(text) != text:
            module = sys.modules[file.stem] = ModuleType(file.stem)
            module.__file__ = str(file)
            exec(compile(moved(text), str(file), "exec"), vars(module))
    known = len(sys.path)
    site.addsitedir(plan["packages"])
    # `site` passes over a folder that the sandbox does not show, so the plan names them all.
    others = [entry for entry in sys.path[known:] if os.path.realpath(entry) not in plan["paths"]]
    sys.path[known:] = [*map(moved, plan["copied"]), *others, *map(moved, plan["paths"])]


def start_beside_ours() -> None:
    """For harnessopt's Python: its own libraries come first, and a Python that it starts is the project's."""
    overlay = os.environ[OVERLAY]
    start(overlay)
    sys.executable = str(Path(overlay, "front", "python"))


def _copy_at_hand(overlay: str, link: str) -> str:
    """An editor or a judge has several copies. Each holds a link to the overlay."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if os.path.realpath(folder / link) == overlay:
            return str(folder)
    return os.environ.get(WORKSPACE, str(here))
