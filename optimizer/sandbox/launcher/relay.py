"""Lets a command with a network of its own reach one port of this machine's loopback, and nothing else.

The command opens that port on its own loopback and hands the listening socket out to a relay, which was
forked before the confinement. The relay joins each connection to the same port outside.
"""

import os
import signal
import socket
from contextlib import suppress

from .job import Job

LOOPBACK = "127.0.0.1"
LAST_DESCRIPTOR = 255
INSIDE = f"""
import os, signal, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as door:
    with socket.create_server(("{LOOPBACK}", int(sys.argv[2]))) as listener:
        socket.send_fds(door, [b"."], [listener.fileno()])
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execvp(sys.argv[3], sys.argv[3:])
"""


def start(job: Job) -> list[str]:
    """Returns the command, behind the step that opens its port."""
    outside, inside = socket.socketpair()
    if os.fork() == 0:
        try:
            # An open end of the command's standard input would keep it waiting for more.
            os.closerange(0, outside.fileno())
            os.closerange(outside.fileno() + 1, LAST_DESCRIPTOR)
            _serve(socket.socket(fileno=socket.recv_fds(outside, 1, 1)[1][0]), job.port)
        finally:
            os._exit(0)
    inside.set_inheritable(True)
    return ["harness-python", "-I", "-S", "-c", INSIDE, str(inside.detach()), str(job.port), *job.argv]


def _serve(listener: socket.socket, port: int) -> None:
    import threading  # Imported late, because its hooks slow down every later fork.

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    while True:
        near, _ = listener.accept()
        far = socket.socket()
        far.connect((LOOPBACK, port))
        for source, target in ((near, far), (far, near)):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_pump, args=(source, target), daemon=True).start()


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
