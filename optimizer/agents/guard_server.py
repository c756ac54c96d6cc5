"""Answers a rollout's guard events inside the sandbox, so that Python starts once and not for each event.

Standard input is a socket, with one line of JSON each way for an event. Each guard runs in a fork of its
own, so it keeps no state and cannot change what the next one sees. The stock guards are known to keep and
change nothing, so a harness with no others needs no forks. This file needs only guard_host.py beside it.
"""

import ast
import filecmp
import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or __package__:
    from harness_components.guard_host import answer, compiled
else:
    from guard_host import answer, compiled


def serve(ask: Callable[[Path, dict[str, Any]], bytes]) -> None:
    events, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # What guards print over a long rollout must not add up to the output limit.
        os.dup2(nowhere, stream)
    history: list[Any] = []
    for line in events:
        guards, kept, event = json.loads(line)
        history[kept:] = event["history"]
        event["history"] = history
        answers.write(b"[%s]\n" % b",".join(ask(_prepared(guard), event) for guard in guards))
        answers.flush()


def _in_place(guard: Path, event: dict[str, Any]) -> bytes:
    filecmp.clear_cache()  # It would miss a change that keeps a file's size and time.
    return json.dumps(answer(guard, dict(event))).encode("ascii")


def _in_fork(guard: Path, event: dict[str, Any]) -> bytes:
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(json.dumps(answer(guard, event)).encode("ascii") + b"\n")
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as result:
        said = result.readline().strip()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    died = {"guard": guard.stem, "event": event["event"], "action": "error"}
    return said or json.dumps({**died, "text": f"no answer: it ended with exit code {code}"}).encode("ascii")


@cache
def _prepared(path: str) -> Path:
    """Compile a guard and import its libraries ahead of the forks. What fails here fails there too."""
    guard = Path(path)
    with suppress(Exception, SystemExit):
        compiled(guard)
        tree = ast.parse(guard.read_bytes())  # noqa: TID251
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module(list(imports), []), guard.name, "exec"), {})
    gc.freeze()  # A collection in a fork would copy every page.
    return guard


if __name__ == "__main__":
    serve(_in_place if sys.argv[1] == "stock" else _in_fork)
