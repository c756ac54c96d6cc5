"""Our end of the launcher: hands it commands without blocking the event loop."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from optimizer.errors import HarnessoptError
from optimizer.sandbox.access import Access
from optimizer.sandbox.launcher.job import Completed, Limits
from optimizer.sandbox.policy import Policy
from optimizer.sandbox.python import library_folders

BOOT = """
import json, sys
paths, backend, limits = json.loads(sys.argv[1])
sys.path += paths
from launcher.serve import Limits, serve
serve(backend, Limits(*limits))
"""
CLEAN_UP_SECONDS = 5


class Sandbox:
    note = ""
    """What a model should know of the programs and folders that its commands get."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.name = name
        self.replaces_tmp = False
        """Whether /tmp is the command's own `Access.tmp`. That takes a mount namespace."""
        self._limits = limits
        self._policy = Policy()
        self._lock = threading.Lock()
        self._idle: list[socket.socket] = []
        """Connections to supervisors whose last command is over. Using one again saves a fork."""
        weakref.finalize(self, _hang_up, self._idle)
        self._start()

    async def run(
        self, argv: Sequence[str], access: Access, *, stdin: str | socket.socket = "", timeout: float = 120
    ) -> Completed:
        """Run one command to its end and leave no process behind.

        With a socket as `stdin`, the caller can talk with the command while it runs.
        """
        text, channels = (stdin, []) if isinstance(stdin, str) else ("", [stdin.fileno()])
        request = json.dumps(self._policy.job(argv, access, text, timeout)).encode("ascii") + b"\n"
        with ExitStack() as unless_answered:
            connection = unless_answered.enter_context(self._idle_connection() or await self._connect())
            try:
                if channels:
                    socket.send_fds(connection, [b"."], channels)
                else:
                    connection.send(b".")
                await asyncio.get_running_loop().sock_sendall(connection, request)
                reply = await _read_line(connection)
            except asyncio.CancelledError:
                # Hanging up stops the command; the supervisor answers once its processes are gone.
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_WR)
                    await asyncio.wait_for(_read_line(connection), CLEAN_UP_SECONDS)
                raise
            except ConnectionError:
                reply = b""
            if not reply.endswith(b"\n"):
                raise HarnessoptError(f"The {self.name} sandbox ended without an answer.")
            unless_answered.pop_all()
        self._idle.append(connection)
        return Completed(*json.loads(reply))

    def _idle_connection(self) -> socket.socket | None:
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                try:
                    connection.recv(1)
                except BlockingIOError:  # Silent and not hung up: its supervisor is still there.
                    return connection
                connection.close()
        return None

    async def _connect(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        with theirs:
            while not self._hand_over(theirs):
                await asyncio.sleep(0.01)
        return ours

    def _hand_over(self, connection: socket.socket) -> bool:
        with self._lock:
            if self._launcher.poll() is not None:
                self._stop()
                self._start()
            try:
                socket.send_fds(self._door, [b"."], [connection.fileno()])
            except (BlockingIOError, ConnectionError):
                return False
            return True

    def _start(self) -> None:
        self._door, theirs = socket.socketpair()
        self._door.setblocking(False)
        paths = [str(Path(__file__).parent), *map(str, library_folders())]
        with theirs:
            self._launcher = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", BOOT, json.dumps([paths, self.name, self._limits])],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env={name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
                start_new_session=True,  # Ctrl-C is ours to handle.
            )
        self._stop = weakref.finalize(self, _stop_launcher, self._launcher, self._door)


def _stop_launcher(launcher: "subprocess.Popen[bytes]", door: socket.socket) -> None:
    door.close()
    launcher.kill()
    launcher.wait()


def _hang_up(connections: list[socket.socket]) -> None:
    for connection in connections:
        connection.close()


async def _read_line(connection: socket.socket) -> bytes:
    line = bytearray()
    loop = asyncio.get_running_loop()
    while not line.endswith(b"\n") and (chunk := await loop.sock_recv(connection, 1 << 16)):
        line += chunk
    return bytes(line)
