"""Fork a supervisor for each connection that harnessopt hands over, until harnessopt is gone.

A supervisor runs that connection's commands one after another. Each request is one byte, which may carry a
socket to serve as the command's standard input, and then a `Job`.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from types import ModuleType

from . import processes
from .job import Job, Limits
from .supervisor import Confine, Supervisor


def serve(backend: str, limits: Limits) -> None:
    confine = _load(backend)
    door = socket.socket(fileno=0)
    # Ignoring the signal would reap the supervisors too, but lose the record of their CPU time.
    signal.signal(signal.SIGCHLD, lambda *_: processes.reap())
    gc.freeze()  # A collection in a fork would copy every page.
    while connections := socket.recv_fds(door, 1, 1)[1]:
        with socket.socket(fileno=connections[0]) as connection, suppress(BlockingIOError):
            if os.fork() == 0:
                try:
                    os.dup2(1, 0)  # Closes the door, and keeps its number taken.
                    _answer(connection, confine, limits)
                except Exception:
                    traceback.print_exc()
                finally:
                    os._exit(0)


def _load(backend: str) -> Confine:
    # These parts of nono are not used here, and their imports would double the cost of every fork.
    for name in ("nono_py.audit", "nono_py.limited"):
        sys.modules[name] = ModuleType(name)
    try:
        confine: Confine = importlib.import_module(f".{backend}", __package__).confine
    except ImportError as error:
        cause = str(error)

        def refuse(job: Job) -> list[str]:
            raise ImportError(cause)

        return refuse
    return confine


def _answer(connection: socket.socket, confine: Confine, limits: Limits) -> None:
    connection.set_inheritable(False)
    supervisor = Supervisor(confine, limits, connection.fileno())
    with suppress(ConnectionError), connection.makefile("rb") as lines:
        while True:
            channels = socket.recv_fds(connection, 1, 1)[1]
            if not (request := lines.readline()).endswith(b"\n"):
                return
            outcome = supervisor.run(Job(*json.loads(request)), *channels)
            connection.sendall(json.dumps(outcome, ensure_ascii=False).encode("utf-8") + b"\n")
