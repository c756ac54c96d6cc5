"""How the sandbox, or a resumed run, finds the agent that the user gave."""

import inspect
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from optimizer.agents.python.home import PREFIX, AgentHome
from optimizer.errors import UsageError
from optimizer.sandbox.python import library_folders
from optimizer.sandbox.repository import is_repository
from optimizer.sandbox.venv import find_venv

_given: dict[str, object] = {}
"""By name, the agents that this process has given."""


def name_agent(agent: object) -> tuple[str, AgentHome]:
    """A live object holds clients and keys, so it cannot be sent. It is imported again by its name."""
    if not (callable(agent) or hasattr(agent, "ainvoke")):
        hint = "Compile the graph first." if hasattr(agent, "compile") else "Give a function or a graph."
        raise UsageError(f"agent= cannot take a {type(agent).__name__}. {hint}")
    module, name = _holder(agent)
    file = Path(str(module.__file__)).resolve()
    spec = getattr(module, "__spec__", None)
    roots = [Path(entry).resolve() for entry in sys.path if Path(entry).is_dir()]
    installed = [*library_folders(), Path(sysconfig.get_path("stdlib")).resolve()]
    roots = [root for root in roots if not any(map(root.is_relative_to, installed))]
    stem = spec.name.replace(".", "/") if spec else ""
    found_by_name = any(file in (top / f"{stem}.py", top / stem / "__init__.py") for top in roots + installed)
    text = f"{PREFIX}{spec.name if spec and found_by_name else file.name}:{name}"
    if module.__name__ == "__main__" and _given.setdefault(text, agent) is not agent:
        raise UsageError(
            f"{name} was another agent earlier in this script, and the sandbox would import that one. "
            "Give each agent a name of its own, before the first run."
        )
    return text, AgentHome(roots=tuple(dict.fromkeys(roots if found_by_name else [file.parent, *roots])))


def find_home(text: str) -> AgentHome:
    """For an agent that is given by name: the working folder, and the environment of the agent's project."""
    where, here = text.removeprefix(PREFIX).rpartition(":")[0], Path.cwd().resolve()
    start = (here / Path(where).expanduser()).resolve().parent if where.endswith(".py") else here
    above = [start, *start.parents]
    top = next((each for each in above if is_repository(each) or (each / "pyproject.toml").is_file()), start)
    return AgentHome(roots=(here,), venv=find_venv(above[: above.index(top) + 1]))


def _holder(agent: object) -> tuple[ModuleType, str]:
    """A graph does not know where it was made. Its module comes before its importers in sys.modules."""
    own = [sys.modules.get(agent.__module__)] if inspect.isfunction(agent) else []
    others = [module for name, module in list(sys.modules.items()) if not name.startswith("__m")]
    for module in (*own, *others, sys.modules.get("__main__")):
        names = vars(module) if isinstance(module, ModuleType) else {}
        if module and Path(names.get("__file__") or "").suffix == ".py":
            for name, value in list(names.items()):
                if value is agent:
                    return module, name
    raise UsageError(
        "The agent runs in the sandbox, which imports it by its name. So it must have one at the top level "
        "of a .py file, as in `def agent(job):` or `graph = builder.compile()`. It cannot be made inside a "
        "function, in the call itself or in a notebook's cell."
    )
