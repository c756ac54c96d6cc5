"""What a caller grants to a command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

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
    path: Sequence[Path] = ()
    """Folders that come first on PATH."""
    hidden: Sequence[Path] = ()
    """Files and folders that stay unreadable although they lie inside a granted one."""

    @property
    def tmp(self) -> Path | None:
        """What a sandbox that `replaces_tmp` shows as /tmp, unless the real one is granted."""
        granted = (self.cwd, self.scratch, *self.writable, *self.readable)
        is_granted = any(Path(TMP).is_relative_to(path.resolve()) for path in granted)
        return None if is_granted else self.scratch.absolute() / "tmp"
