"""Imports the user's agent in the sandbox and gives it one job. The order comes on standard input.

It runs in the agent's own Python, with toolkit.py beside it, so it needs the standard library alone. With
no job in the order, it only says what the agent is.
"""

import asyncio
import importlib
import importlib.util
import inspect
import json
import linecache
import os
import sys
import traceback
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or __package__:
    from harness_components.toolkit import Toolkit
else:
    from harnessopt_toolkit import Toolkit

_CHANGES = ("os.remove", "os.rename", "shutil.rmtree")


class RefusedError(Exception):
    """The agent cannot be used, and the message says why."""


class ReachedHarnessopt(BaseException):
    """A script with no main guard has come to its own call of `optimize`."""


class Absent:
    """Stands in for harnessopt, which the sandbox hides and the agent's script may import."""

    def __init__(self, packages: list[str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, *_: object) -> Any:
        is_ours = name.partition(".")[0] in self._packages
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def stop(*_: object, **__: object) -> None:
            raise ReachedHarnessopt

        def anything(name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            if module.__name__ == "optimizer":
                return stop
            return type(name, (Exception,), {"__init__": lambda *_, **__: None})

        vars(module)["__getattr__"] = anything


def serve_from_memory(sources: dict[str, str]) -> None:
    """The agent's files are placeholders. Imports, tracebacks and `inspect` get the real text."""
    from_disk = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> "CodeType | None":
        file = os.path.normpath(loader.path)
        if file not in sources:
            return from_disk(loader, name)
        return compile(sources[file], file, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    for file, text in sources.items():
        linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)


def watch_writes(folders: list[str]) -> set[str]:
    """The files in these folders that this process writes or removes from now on."""
    written: set[str] = set()

    def heard(event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in _CHANGES) and isinstance(arguments[0], (str, os.PathLike)):
            path = Path(os.fsdecode(arguments[0])).absolute()
            if any(map(path.is_relative_to, folders)):
                written.add(path.name)

    sys.addaudithook(heard)
    return written


def load(order: dict[str, Any]) -> Any:
    sys.path[:1], sys.argv = order["roots"], [order["file"] or order["module"]]
    sys.meta_path.insert(0, Absent(order["absent"]))
    serve_from_memory(order["sources"])
    written = watch_writes([str(Path.cwd()), order["mirror"]])
    name, where = order["name"], order["module"]
    if order["file"]:
        if "." in where:
            importlib.import_module(where.rpartition(".")[0])
        module, ended = _executed(where, order["file"])
    else:
        module, ended = importlib.import_module(where), False
    if ended and written:  # They may be the right outputs, and would pass for the agent's work.
        raise RefusedError(
            f"{where} has no main guard, so each rollout would run it again and change "
            f"{', '.join(sorted(written))}. Put that part under `if __name__ == '__main__':`."
        )
    if not hasattr(module, name):
        raise RefusedError(f"{where} has no {name}" + " before its first call of harnessopt." * ended)
    agent = getattr(module, name)
    if is_graph(agent):
        if "messages" not in getattr(agent, "channels", ()):
            raise RefusedError(f"{name} has no `messages` in its state. Give a function that invokes it.")
        return agent
    try:
        inspect.signature(agent).bind("job")
    except TypeError:
        raise RefusedError(f"{name} must be a function of one argument, or a compiled graph.") from None
    return agent


def _executed(name: str, file: str) -> tuple[ModuleType, bool]:
    """The module, as far as it gets before it calls harnessopt, and whether it did."""
    if getattr(sys.modules.get(name), "__file__", None) == file:  # Its package has imported it.
        return sys.modules[name], False
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except ReachedHarnessopt:
        return module, True
    return module, False


def is_graph(agent: Any) -> bool:
    return hasattr(agent, "ainvoke")


def work(agent: Any, order: dict[str, Any]) -> str:
    given, workspace = order["job"], Path.cwd()
    toolkit = Toolkit(Path(order["mount"]), workspace, order["python"], _without_keys())
    tools = [toolkit.function(schema) for schema in given["tools"]]
    job = SimpleNamespace(
        **given | {"workspace": workspace, "harness": Path(given["harness"]), "tools": tools}
    )
    if is_graph(agent):
        messages = [("system", job.system_prompt), ("user", job.instruction)]
        state = {"messages": [_message(role, text) for role, text in messages if text]}
        answer = agent.ainvoke(state, {"configurable": {"thread_id": "rollout"}})
    else:
        answer = agent(job)
    return _text(asyncio.run(_awaited(answer)) if inspect.isawaitable(answer) else answer)


def _without_keys() -> dict[str, str]:
    """A tool has no use for the model's token."""
    return {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}


def _message(role: str, text: str) -> Any:
    """A state whose reducer is `operator.add` would not convert a dict."""
    return importlib.import_module("langchain_core.messages").convert_to_messages([(role, text)])[0]


async def _awaited(answer: Any) -> Any:
    return await answer


def _text(answer: Any) -> str:
    """Of a string, a message, or a graph's state."""
    if isinstance(answer, dict) and answer.get("__interrupt__"):
        raise RefusedError("The graph stopped at an interrupt, and there is nobody to answer it.")
    if isinstance(answer, dict) and answer.get("messages"):
        answer = answer["messages"][-1]
    if isinstance(answer, tuple) and answer[:1] in (("assistant",), ("ai",)):
        answer = answer[-1]
    content = (
        answer.get("content", answer) if isinstance(answer, dict) else getattr(answer, "content", answer)
    )
    if isinstance(content, list) and content is not answer:
        return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)
    return json.dumps(content, default=str) if isinstance(content, (dict, list)) else str(content or "")


def main() -> None:
    order = json.load(sys.stdin)
    said: dict[str, Any] = {}
    try:
        agent = load(order)
        said = {"is_graph": is_graph(agent), "components": getattr(agent, "components", None)}
        said["answer"] = work(agent, order) if "job" in order else ""
    except RefusedError as error:
        said["error"] = str(error)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(order["mirror"])]
        place = f" (line {own[-1].lineno} of {Path(own[-1].filename).name})" if own else ""
        said["error"] = f"{type(error).__name__}: {error}{place}.".replace(order["mirror"], "")
        said["raised"] = True
    Path(order["report"]).write_text(json.dumps(said, default=list), encoding="utf-8")
    sys.stdout.flush()
    os._exit("error" in said)  # A thread that the agent left running must not hold the rollout.


if __name__ == "__main__":
    main()
