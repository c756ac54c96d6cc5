"""Read-only mounts under Landlock, which by itself lets a file's mode and times be changed anywhere."""

import fcntl
import os
import socket
import struct

from . import kernel, tmp
from .job import PRIVATE_FOLDERS, PRIVATE_MB, TMP, Job, is_within

NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
READ_ONLY, BIND, MOVE, RECURSIVE = 1, 0x1000, 0x2000, 0x4000
MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE = 442, -100, 0x8000
NEW_NETWORK, SET_INTERFACE_FLAGS, UP = 0x40000000, 0x8914, 1
NEW_ROOT = "/sys/fs"
"""Any folder that always exists and is never granted would do."""
_PRIVATE = [os.path.realpath(folder) for folder in PRIVATE_FOLDERS if os.path.isdir(folder)]


def are_permitted() -> bool:
    """Containers and some distributions refuse user namespaces, often halfway, so try in a fork."""
    pid = os.fork()
    if pid == 0:
        try:
            _enter_namespace()
            _make_read_only(except_for=[])
            _cover("/dev", 0)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def protect(job: Job) -> list[str]:
    """Returns the folders that are now private to the command, and safe to let it write."""

    def is_needed(folder: str) -> bool:
        return any(is_within(path, folder) for path in job.readable + job.writable)

    _enter_namespace()
    _make_read_only(except_for=job.writable)
    for path in job.hidden:
        if os.path.isfile(path):
            _bind(os.devnull, path)
        elif not is_needed(path):
            _cover(path, READ_ONLY)
    private = [folder for folder in _PRIVATE if not is_needed(folder)]
    for folder in private:
        _cover(folder, 0)
    if job.tmp:
        _replace_tmp(job)
        private.append(TMP)
    return private


def _replace_tmp(job: Job) -> None:
    """Put together elsewhere, while the real /tmp is still in sight, and then moved over it."""
    covered = [NEW_ROOT + top.removeprefix(TMP) for top in tmp.prepare(job)]
    _bind(job.tmp, NEW_ROOT)
    for folder in covered:
        _cover(folder, 0)
    for path in sorted(tmp.granted(job)):
        target = NEW_ROOT + path.removeprefix(TMP)
        if path.rpartition("/")[0] != TMP:
            _show(path, target)
        elif not os.path.islink(path):
            _bind(path, target)
    for folder in covered:
        _change_mount(os.fsencode(folder), 0, add=READ_ONLY, clear=0)
    kernel.call("mount", os.fsencode(NEW_ROOT), os.fsencode(TMP), None, MOVE, None)


def leave_network() -> None:
    """After `protect`: a network that holds only the command's own loopback."""
    kernel.call("unshare", NEW_NETWORK)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))


def show_only(paths: list[str]) -> None:
    """After `protect`: nothing else exists for the command.

    A command that may connect could otherwise reach this machine's Unix sockets. And programs such as
    pytest look for settings in every folder above their own, and fail on those they can see but not read.
    """
    _cover(NEW_ROOT, 0)
    for path in sorted(paths):  # A folder before what lies inside it.
        _show(path, NEW_ROOT + path)
    _change_mount(os.fsencode(NEW_ROOT), 0, add=READ_ONLY, clear=0)
    os.chroot(NEW_ROOT)
    os.chdir(os.sep)


def _show(path: str, at: str) -> None:
    if os.path.exists(path) and not os.path.lexists(at):
        if os.path.isdir(path):
            os.makedirs(at)
        else:
            os.makedirs(os.path.dirname(at), exist_ok=True)
            os.close(os.open(at, os.O_CREAT, 0o666))
        _bind(path, at)


def _bind(source: str, target: str) -> None:
    kernel.call("mount", os.fsencode(source), os.fsencode(target), None, BIND | RECURSIVE, None)


def _enter_namespace() -> None:
    user, group = os.geteuid(), os.getegid()
    kernel.call("unshare", NEW_USERS | NEW_MOUNTS | NEW_IPC)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, content in maps.items():
        descriptor = os.open(f"/proc/self/{name}", os.O_WRONLY)
        os.write(descriptor, content.encode("ascii"))
        os.close(descriptor)


def _make_read_only(except_for: list[str]) -> None:
    for path in sorted(except_for):
        _bind(path, path)
    _change_mount(b"/", AT_RECURSIVE, add=READ_ONLY, clear=0)
    for path in except_for:
        _change_mount(os.fsencode(path), 0, add=0, clear=READ_ONLY)


def _change_mount(path: bytes, flags: int, *, add: int, clear: int) -> None:
    change = struct.pack("4Q", add, clear, 0, 0)
    kernel.call("syscall", MOUNT_SETATTR, AT_FDCWD, path, flags, change, len(change))


def _cover(folder: str, flags: int) -> None:
    kernel.call("mount", b"tmpfs", os.fsencode(folder), b"tmpfs", flags, b"size=%dm" % PRIVATE_MB)
