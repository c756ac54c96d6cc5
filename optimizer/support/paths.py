"""Paths as users type them."""

import os
from pathlib import Path


def user_path(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a name like Word's `~$memo.docx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
