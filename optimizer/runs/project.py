"""What a new run finds out about the user's project: its virtual environment, and its own agent."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from office_tasks import Task
from optimizer.agents.python.agent import PythonAgent
from optimizer.agents.python.home import PREFIX
from optimizer.errors import UsageError
from optimizer.sandbox import open_sandbox
from optimizer.sandbox.python import INSTALLED_IN
from optimizer.sandbox.toolchain import EquippedSandbox, Toolchain
from optimizer.sandbox.tree import walk
from optimizer.sandbox.venv import CONFIG, Venv, editable_roots, find_venv
from optimizer.settings import Settings

_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py", "tests")

logger = logging.getLogger(__name__)


def with_venv(settings: Settings, tasks: Sequence[Task]) -> Settings:
    """An environment is found only in a folder that every task has, since a run has just one."""
    each = [_places(task) for task in tasks]
    common = [folder for folder in each[0] if all(folder in places for places in each)]
    venv = settings.venv or find_venv(filter(_is_python_project, common))
    if not isinstance(venv, Path):
        return settings
    places = {folder: inner for places in each for folder, inner in places.items()}
    shown = (venv, INSTALLED_IN, *places, *settings.mount)
    for root in editable_roots(Venv.open(venv).packages):
        if not any(map(root.is_relative_to, shown)) and not any(root in top.parents for top in places):
            logger.warning("%s imports from %s, which is not an input. Show it with --mount.", venv, root)
    return settings.model_copy(update={"venv": venv, "input_places": places})


async def with_agents_kinds(settings: Settings) -> Settings:
    """A Python agent says which kinds of component it can use, and edits are held to those."""
    if not (settings.agent.startswith(PREFIX) and (home := settings.agent_home)):
        return settings
    toolchain = Toolchain(settings.mount, settings.project_venv, settings.input_places)
    sandbox = EquippedSandbox(open_sandbox(settings.sandbox, with_port=True), toolchain)
    kinds = await PythonAgent(settings.agent, home).ask_kinds(sandbox, settings.mount)
    settings = settings.model_copy(update={"agent_home": home.model_copy(update={"kinds": kinds})})
    if not settings.plan.kinds:
        raise UsageError(f"The recipe edits nothing that the agent can use: {', '.join(kinds)}.")
    return settings


def _is_python_project(folder: Path) -> bool:
    """A folder of documents may hold an environment too, and work on those needs our libraries."""

    def is_own(name: str, _is_folder: bool) -> bool:
        return not (Path(name).name.startswith(".") or os.path.lexists(folder / name / CONFIG))

    is_marked = any((folder / name).exists() for name in _PROJECT_MARKS)
    return is_marked and any(name.endswith(".py") for name, _ in walk(folder, is_own))


def _places(task: Task) -> dict[Path, str]:
    """As `gather` lays them out: one folder fills the workspace, and several stand in it."""
    given = [path.resolve() for path in (task.inputs, *task.more_inputs) if path]
    tops = [path for path in given if not any(other in path.parents for other in given)]
    places = {path: path.name if len(tops) > 1 else "" for path in tops}
    places |= {path.resolve(): path.resolve().name for path in task.shared_inputs}
    return {path: inner for path, inner in places.items() if path.is_dir()}
