"""How large a run's inputs may be."""

from pathlib import Path

from optimizer.errors import UsageError

MAX_FILES = 200_000
MAX_GB = 5


def check_size(source: Path, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_GB * 2**30:
        raise UsageError(
            f"{source} holds more than {MAX_FILES:,} files or {MAX_GB} GB, and each rollout gets a copy. "
            "Give a smaller folder, and show the rest read-only with --mount."
        )
