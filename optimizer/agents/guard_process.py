"""Our end of guard_server.py: starts it in the sandbox when it is needed, and again if it ends."""

import asyncio
import json
import math
import shutil
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from harness_components import guard_host
from optimizer.agents.workdir import Workdir
from optimizer.sandbox import Access, Completed, Sandbox
from optimizer.sandbox.python import HARNESS_PYTHON
from optimizer.sandbox.workspace import discard
from optimizer.support.text import clip

SECONDS = 30
_SERVER = Path(__file__).with_name("guard_server.py")
_LONGEST_ANSWER = 10 << 20


class NoAnswerError(Exception):
    """The process must be stopped before it is asked again."""


class GuardProcess:
    def __init__(self, workdir: Workdir, sandbox: Sandbox, *, all_stock: bool) -> None:
        self._workdir, self._sandbox, self._all_stock = workdir, sandbox, all_stock
        self._running: AsyncExitStack | None = None
        self._settled_sent = 0

    async def ask(self, names: Sequence[str], event: dict[str, Any], settled: Sequence[Any]) -> bytes:
        """The guards' answers as JSON. `settled` goes before the event's history, and only ever grows."""
        if not self._running:
            await self._start()
        paths = [str(self._workdir.harness.absolute() / "guards" / f"{name}.py") for name in names]
        event = {**event, "history": [*settled[self._settled_sent :], *event["history"]]}
        self._writer.write(json.dumps([paths, self._settled_sent, event]).encode("ascii") + b"\n")
        self._settled_sent = len(settled)
        try:
            async with asyncio.timeout(SECONDS):
                with suppress(asyncio.IncompleteReadError, ConnectionError):
                    return await self._reader.readuntil()
                why = f"no answer: {clip((await self._command).output, 300)}"
        except TimeoutError:
            why = f"no answer within {SECONDS} s"
        except asyncio.LimitOverrunError:
            why = f"an answer of more than {_LONGEST_ANSWER >> 20} MB"
        raise NoAnswerError(why)

    async def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            await running.aclose()

    async def _start(self) -> None:
        workdir = self._workdir
        # Not the agent's scratch folder, in which a process that outlives an event could race `read`.
        home = workdir.folder.absolute() / "guard-scratch"
        discard(home)
        home.mkdir()
        self._running, self._settled_sent = AsyncExitStack(), 0
        self._running.callback(discard, home)
        for source in (_SERVER, guard_host.__file__):
            shutil.copy(source, home)
        ours, theirs = socket.socketpair()
        self._running.enter_context(theirs)
        self._reader, self._writer = await asyncio.open_unix_connection(sock=ours, limit=_LONGEST_ANSWER)
        self._running.callback(self._writer.transport.abort)
        access = Access(
            cwd=workdir.files,
            scratch=home,
            readable=[workdir.harness, workdir.mount, workdir.scratch, *workdir.settings_above],
        )

        async def serve() -> Completed:
            with theirs:  # Closing it is what tells `ask` that the server has ended.
                argv = [HARNESS_PYTHON, str(home / _SERVER.name), "stock" if self._all_stock else "any"]
                return await self._sandbox.run(argv, access, stdin=theirs, timeout=math.inf)

        self._command = asyncio.create_task(serve())
        self._running.push_async_callback(_end, self._command)


async def _end(command: "asyncio.Task[Completed]") -> None:
    command.cancel()
    await asyncio.gather(command, return_exceptions=True)
