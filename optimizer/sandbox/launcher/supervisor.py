"""Run each command to its end: feed it, collect its output, hold it to its limits, leave nothing behind."""

import os
import resource
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from . import processes
from .job import MB, Completed, Job, Limits
from .watchdog import Watchdog

Confine = Callable[[Job], list[str]]
"""A back end. Called in the command's own process; returns what that process then executes."""

TICK_SECONDS = 0.1
CHUNK = 1 << 16


class Supervisor:
    """Takes over its process's signals and children. `caller` turns readable when harnessopt hangs up."""

    def __init__(self, confine: Confine, limits: Limits, caller: int) -> None:
        self._confine, self._limits, self._caller = confine, limits, caller
        processes.adopt_orphans()
        self._woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    def run(self, job: Job, channel: int | None = None) -> Completed:
        """`channel` stands in for the job's own standard input."""
        (stdin, feed), (drain, stdout) = os.pipe(), os.pipe()
        if channel is not None:
            os.dup2(channel, stdin, inheritable=False)
            os.close(channel)
        for descriptor in (feed, drain):
            os.set_blocking(descriptor, False)
        watchdog = Watchdog(job.writable, self._limits)
        pid = os.fork()
        if pid == 0:
            _become(job, self._confine, self._limits, stdin, stdout)
        os.close(stdin)  # `stdout` stays open, so that `drain` never reports an end.

        output = bytearray()
        unsent = memoryview(job.stdin.encode("utf-8", "replace"))
        feeding = [feed]
        deadline = time.monotonic() + job.timeout
        exit_code, breach, timed_out = None, None, False
        try:
            while exit_code is None and not breach and not timed_out:
                wait = max(0, min(TICK_SECONDS, deadline - time.monotonic()))
                readable, writable, _ = select.select([drain, self._woken, self._caller], feeding, [], wait)
                if self._caller in readable:
                    break
                if writable and not (unsent := _send(feed, unsent)):
                    os.close(feeding.pop())
                if drain in readable:
                    output += os.read(drain, CHUNK)
                if self._woken in readable:
                    os.read(self._woken, CHUNK)
                    exit_code = processes.reap().get(pid)
                if exit_code is None:
                    breach = watchdog.breach(len(output))
                    timed_out = time.monotonic() >= deadline
        finally:
            processes.kill_all(pid)
        with suppress(BlockingIOError):
            while True:
                output += os.read(drain, CHUNK)
        for descriptor in (drain, stdout, *feeding):
            os.close(descriptor)
        text = output.decode("utf-8", "replace") + (f"\n[stopped: {breach}]\n" if breach else "")
        return Completed(128 + signal.SIGKILL if exit_code is None else exit_code, text, timed_out)


def _send(feed: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(feed, unsent[:CHUNK]) :]
    except BrokenPipeError:
        return unsent[:0]


def _become(job: Job, confine: Confine, limits: Limits, stdin: int, stdout: int) -> NoReturn:
    try:
        os.setsid()
        for source, target in ((stdin, 0), (stdout, 1), (stdout, 2)):
            os.dup2(source, target)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores these two, and exec keeps that.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        argv = confine(job)
        os.chdir(job.cwd)
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_FSIZE, limits.file_mb * MB)
        if sys.platform == "linux":
            # Not RLIMIT_AS: Node and Java reserve far more than they use.
            _lower(resource.RLIMIT_DATA, limits.memory_mb * MB)
        os.execvpe(argv[0], argv, job.env)
    except Exception as error:
        os.write(2, f"cannot run {job.argv[0]}: {error}\n".encode("utf-8", "replace"))
    finally:
        os._exit(127)


def _lower(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))
