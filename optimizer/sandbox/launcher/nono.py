"""Confinement by nono, which needs nothing installed: Landlock on Linux, Seatbelt on macOS."""

import json
import os
import sys

import nono_py
from nono_py import AccessMode, CapabilitySet

from . import kernel, landlock, mounts, relay, seccomp
from .job import TMP, Job, is_within

DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]
MACHINE_FACTS = [
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/version"),
    *("/proc/filesystems", "/proc/sys/vm", "/sys/devices/system/cpu"),
]
LAUNCHER = os.getpid()
CAN_MOUNT = sys.platform == "linux" and mounts.are_permitted()


def confine(job: Job) -> list[str]:
    own_network = bool(job.port) and not job.network and sys.platform == "linux"
    if own_network and not CAN_MOUNT:
        raise PermissionError("an outside agent needs user namespaces, which this machine refuses")
    argv = relay.start(job) if own_network else job.argv
    private = mounts.protect(job) if CAN_MOUNT else []
    readable = [*job.readable, *MACHINE_FACTS]
    writable = [*job.writable, *DEVICES, *private]
    if own_network:
        mounts.leave_network()
    if CAN_MOUNT and (job.port or not job.network):  # With the network open, Unix sockets stay in reach.
        mounts.show_only(["/dev", "/proc", *readable, *writable])
    may_connect = job.network or own_network
    capabilities = CapabilitySet()
    _allow(capabilities, readable, AccessMode.READ)
    _allow(capabilities, writable, AccessMode.READ_WRITE)
    if not may_connect:
        capabilities.block_network()
        if job.port:
            capabilities.allow_localhost_port(job.port)
    if sys.platform == "linux":
        kernel.drop_privileges()
        landlock.hide(
            [path for path in job.hidden if not _is_covered_in_tmp(path)], granted=readable + writable
        )
        seccomp.install(network=may_connect, protected=[job.owner, os.getppid(), LAUNCHER])
        nono_py.apply_seccomp(capabilities)  # Plain `apply` lets UDP out.
    else:
        for folder in job.hidden:
            capabilities.platform_rule(
                f"(deny file-read* (subpath {json.dumps(folder, ensure_ascii=False)}))"
            )
        nono_py.apply(capabilities)
    return argv


def _is_covered_in_tmp(path: str) -> bool:
    """A mount has emptied it. Hiding it again would make every new file in /tmp unreadable."""
    return is_within(path, TMP) and not (os.listdir(path) if os.path.isdir(path) else os.path.isfile(path))


def _allow(capabilities: CapabilitySet, paths: list[str], mode: AccessMode) -> None:
    for path in paths:
        if os.path.isdir(path):
            capabilities.allow_path(path, mode)
        elif os.path.exists(path):
            capabilities.allow_file(path, mode)
