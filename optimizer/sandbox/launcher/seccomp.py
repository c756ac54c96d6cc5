"""A system call filter for what nono leaves open.

That is Unix sockets, the kernel's key ring, other processes' limits, reserving disk space and, before Linux
6.12, signals to us.
"""

import ctypes
import errno
import os
import socket
import struct

from . import kernel

PR_SET_SECCOMP, MODE_FILTER = 22, 2
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE, ARGUMENTS = 0, 4, 16
X32_CALLS = 0x40000000
SOCKET_TYPE_BITS = 0xF

MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""The column in CALLS, and the kernel's name for the architecture."""
CALLS = {
    "socket": (41, 198),
    "connect": (42, 203),
    "socketpair": (53, 199),
    "kill": (62, 129),
    "rt_sigqueueinfo": (129, 138),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "fallocate": (285, 47),
    "rt_tgsigqueueinfo": (297, 240),
    "prlimit64": (302, 261),
    "io_uring_setup": (425, 425),
    "pidfd_open": (434, 434),
}


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value & 0xFFFFFFFF)


ALLOW = _step(RETURN, 0x7FFF0000)
REFUSE = _step(RETURN, 0x00050000 | errno.EPERM)
UNSUPPORTED = _step(RETURN, 0x00050000 | errno.EOPNOTSUPP)


def install(*, network: bool, protected: list[int]) -> None:
    column, architecture = MACHINES[os.uname().machine]
    rules = {name: [REFUSE] for name in ("add_key", "request_key", "keyctl", "io_uring_setup")}
    # It fills a disk sooner than the watchdog can look. Programs fall back on writing, as on NFS.
    rules["fallocate"] = [UNSUPPORTED]
    rules["prlimit64"] = _by_argument(0, [0], ALLOW, otherwise=REFUSE)
    targets = [-1, *protected, *(-pid for pid in protected)]
    for name in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open"):
        rules[name] = _by_argument(0, targets, REFUSE, otherwise=ALLOW)
    if not network:
        rules["connect"] = [REFUSE]
        # Unix sockets that cannot send without connecting may be made; LibreOffice needs one to start.
        connected: list[int] = [socket.SOCK_STREAM, socket.SOCK_SEQPACKET]
        by_type = _by_argument(1, connected, ALLOW, otherwise=REFUSE, bits=SOCKET_TYPE_BITS)
        only_unix = [_step(LOAD, ARGUMENTS), _step(IF_EQUAL, socket.AF_UNIX, 1, 0), REFUSE]
        rules["socket"] = rules["socketpair"] = only_unix + by_type

    steps = [_step(LOAD, ARCHITECTURE), _step(IF_EQUAL, architecture, 1, 0), REFUSE]
    steps += [_step(LOAD, NUMBER), _step(IF_AT_LEAST, X32_CALLS, 0, 1), REFUSE]
    for name, rule in rules.items():
        steps += [_step(IF_EQUAL, CALLS[name][column], 0, len(rule)), *rule]
    steps.append(ALLOW)
    program = ctypes.create_string_buffer(b"".join(steps))
    header = struct.pack("HP", len(steps), ctypes.addressof(program))
    kernel.call("prctl", PR_SET_SECCOMP, MODE_FILTER, header, 0, 0)


def _by_argument(
    index: int, values: list[int], then: bytes, *, otherwise: bytes, bits: int = -1
) -> list[bytes]:
    tests = [_step(IF_EQUAL, value, len(values) - place, 0) for place, value in enumerate(values)]
    return [_step(LOAD, ARGUMENTS + 8 * index), _step(AND, bits), *tests, otherwise, then]
