"""What every sandbox back end offers."""

import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from optimizer.sandbox.launcher.job import TMP


@dataclass(frozen=True)
class Access:
    """What one command may touch, besides the system's programs and the agent's Python."""

    cwd: Path
    """Always readable; writable only if it is listed in `writable`."""
    scratch: Path
    """Writable; serves as the command's HOME and TMPDIR."""
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    port: int = 0
    """A port of this machine's loopback that stays within reach when there is no network."""
    programs: Sequence[Path] = ()
    """Programs outside the system's folders: readable, and found by name."""

    @property
    def tmp(self) -> Path | None:
        """What a sandbox that `replaces_tmp` shows as /tmp, unless the real one is granted."""
        granted = (self.cwd, self.scratch, *self.writable, *self.readable)
        is_granted = any(Path(TMP).is_relative_to(path.resolve()) for path in granted)
        return None if is_granted else self.scratch.absolute() / "tmp"


@dataclass(frozen=True)
class Completed:
    exit_code: int
    output: str
    """Standard output and standard error, interleaved."""
    timed_out: bool = False


class Sandbox(Protocol):
    name: str
    replaces_tmp: bool
    """Whether /tmp is the command's own `Access.tmp`. That takes a mount namespace."""

    async def run(
        self, argv: Sequence[str], access: Access, *, stdin: str | socket.socket = "", timeout: float = 120
    ) -> Completed:
        """Run one command to its end and leave no process behind.

        With a socket as `stdin`, the caller can talk with the command while it runs.
        """
