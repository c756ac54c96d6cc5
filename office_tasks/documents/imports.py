"""Importing a format's library at its first use, which may come in several threads at once."""

import threading
from importlib import import_module
from types import ModuleType

IMPORT_LOCK = threading.RLock()
"""Held around each such import. If two threads enter openpyxl by different modules, Python fails one."""


def import_late(name: str) -> ModuleType:
    """A name that starts with a dot is a module of this package."""
    with IMPORT_LOCK:
        return import_module(name, __package__)
