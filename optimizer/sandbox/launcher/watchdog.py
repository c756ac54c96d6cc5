"""Limits on a command as a whole, which the kernel's limits for each process cannot express."""

import math
import os
import re
import time
from contextlib import suppress
from itertools import islice

from . import processes
from .job import MB, Limits

PROCESS_CHECK_SECONDS = 0.1
DISK_CHECK_SECONDS = 0.25
DISK_RESERVE_MB = 512
DISK_NOISE_MB = 16
"""What others may write to a nearly full disk before a command is taken for the cause."""
OWN_MEMORY = re.compile(rb"Rss(?:Anon|Shmem):\s+(\d+) kB")


class Watchdog:
    def __init__(self, writable: list[str], limits: Limits) -> None:
        self._writable = writable
        self._limits = limits
        self._processes_due = time.monotonic() + PROCESS_CHECK_SECONDS
        self._disk_due = time.monotonic() + DISK_CHECK_SECONDS
        self._last_usage: tuple[int, int] | None = None
        self._least_free = min(DISK_RESERVE_MB * MB, _free_bytes(writable) - DISK_NOISE_MB * MB)

    def breach(self, output_bytes: int) -> str | None:
        """Which limit the command has passed, if any. Cheap enough to ask at every turn."""
        if output_bytes > self._limits.output_mb * MB:
            return f"more than {self._limits.output_mb} MB of output"
        now = time.monotonic()
        if now >= self._disk_due:
            found = self._disk_breach()
            spent = time.monotonic() - now
            self._disk_due = now + DISK_CHECK_SECONDS + 5 * spent  # Walk a large tree less often.
            return found
        if now >= self._processes_due:
            self._processes_due = now + PROCESS_CHECK_SECONDS
            # Free space also shows what no walk finds, such as files that are deleted but still open.
            is_filling = _free_bytes(self._writable) < self._least_free
            return "the disk is nearly full" if is_filling else self._process_breach()
        return None

    def _process_breach(self) -> str | None:
        pids = list(islice(processes.descendants(), self._limits.processes + 1))
        if len(pids) > self._limits.processes:
            return f"more than {self._limits.processes} processes"
        if sum(map(_memory_bytes, pids)) > self._limits.memory_mb * MB:
            return f"more than {self._limits.memory_mb} MB of memory"
        return None

    def _disk_breach(self) -> str | None:
        files, size = _usage(self._writable)
        last, self._last_usage = self._last_usage, (files, size)
        if last is None or (files <= last[0] and size <= last[1]):
            return None  # A command that is cleaning up may go on.
        if files > self._limits.files:
            return f"more than {self._limits.files} files on disk"
        if size > self._limits.disk_mb * MB:
            return f"more than {self._limits.disk_mb} MB on disk"
        return None


def _free_bytes(folders: list[str]) -> float:
    try:
        return min((disk.f_bavail * disk.f_frsize for disk in map(os.statvfs, folders)), default=math.inf)
    except OSError:
        return math.inf


def _memory_bytes(pid: int) -> int:
    try:
        status = (processes.PROC / f"{pid}/status").read_bytes()
    except OSError:
        return 0
    return 1024 * sum(map(int, OWN_MEMORY.findall(status)))


def _usage(folders: list[str]) -> tuple[int, int]:
    files = size = 0
    waiting = list({os.path.realpath(folder) for folder in folders})
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                files += 1
                size += entry.stat(follow_symlinks=False).st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
    return files, size
