"""Pick a back end that really works on this machine."""

import asyncio
import functools
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from optimizer.errors import HarnessoptError, UsageError
from optimizer.sandbox.access import Access
from optimizer.sandbox.client import Sandbox
from optimizer.sandbox.launcher.job import Limits

CANDIDATES = {
    "auto": ("nono", "bubblewrap"),
    "nono": ("nono",),
    "bubblewrap": ("bubblewrap",),
    "none": ("none",),
}
FIXES = {
    "nono": "use Linux 5.13 or later with Landlock enabled, or macOS",
    "bubblewrap": "install bubblewrap (`apt install bubblewrap`) and allow it user namespaces",
    "none": "check that this Python runs",
}
TRIAL_PORT = 49152
"""The trial opens it inside the sandbox and connects to nothing."""
TRIAL = "import os; print(os.path.isdir('tmp') and os.path.samefile('tmp', '/tmp'))"


def open_sandbox(name: str = "auto", *, memory_mb: int = 4096, with_port: bool = False) -> Sandbox:
    """The named sandbox, tried once and then shared by every caller in this process.

    `with_port` asks for one that can honour `Access.port`, as outside agents need.
    """
    if name not in CANDIDATES:
        raise UsageError(f"Unknown sandbox {name!r}; choose from {', '.join(CANDIDATES)}.")
    if memory_mb < 64:
        raise UsageError(f"A sandbox needs at least 64 MB of memory, not {memory_mb}.")
    if sys.platform == "win32":
        raise HarnessoptError("Commands cannot be run on Windows itself; use WSL 2.")
    failures = []
    for backend in CANDIDATES[name]:
        opened = _try(backend, memory_mb, with_port)
        if not isinstance(opened, str):
            return opened
        failures.append(f"{backend} failed ({opened}): {FIXES[backend]}.")
    raise HarnessoptError(
        f"No sandbox is available. {' '.join(failures)} "
        "Or pass `--sandbox none` to let model-written code run with all your rights."
    )


@functools.cache
def _try(backend: str, memory_mb: int, with_port: bool) -> Sandbox | str:
    """The sandbox if Python runs in it, or else what went wrong."""
    sandbox = Sandbox(backend, Limits(memory_mb=memory_mb))
    # In a thread of its own, since the caller may be inside an event loop.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
        access = Access(cwd=Path(folder), scratch=Path(folder), port=TRIAL_PORT if with_port else 0)
        trial = sandbox.run(["python", "-c", TRIAL], access)
        try:
            done = thread.submit(asyncio.run, trial).result()
        except HarnessoptError as error:
            return str(error)
    sandbox.replaces_tmp = done.output.strip().endswith("True")
    return sandbox if done.exit_code == 0 else done.output.strip() or f"exit code {done.exit_code}"
