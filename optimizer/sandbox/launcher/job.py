"""What the launcher is asked, and what it answers. Both travel as one line of JSON."""

import os
from typing import NamedTuple

MB = 1024 * 1024
PRIVATE_FOLDERS = ("/dev/shm", "/var/tmp")
"""Empty and in memory for each command. Python's multiprocessing needs the first, LibreOffice the second."""
PRIVATE_MB = 256
TMP = "/tmp"


class Limits(NamedTuple):
    memory_mb: int = 4096
    output_mb: int = 10
    file_mb: int = 2048
    disk_mb: int = 16384
    files: int = 500_000
    processes: int = 512


class Job(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: str
    timeout: float
    network: bool
    writable: list[str]
    readable: list[str]
    hidden: list[str]
    """Files and folders that stay unreadable although they lie inside a granted one."""
    owner: int
    """The process id of harnessopt itself."""
    port: int
    """A port of this machine's loopback that the command may reach; 0 for none."""
    tmp: str
    """The folder to show as /tmp, if the back end can; empty for none."""


class Completed(NamedTuple):
    exit_code: int
    output: str
    """Standard output and standard error, interleaved."""
    timed_out: bool = False


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
