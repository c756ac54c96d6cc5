"""Spending less time in Python's garbage collector. Its settings are put back afterwards."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 50_000
_FROZEN_BY_PYTHON = 1000
"""Python 3.12 freezes a few hundred objects by itself. A call of `gc.freeze` leaves many thousands."""


@contextmanager
def fewer_collections() -> Iterator[None]:
    """litellm's import leaves so many objects that one full collection takes 0.3 s."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _NEW_OBJECTS:
        yield
        return
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made here joins the oldest generation at once, which spares two collections of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # `unfreeze` would also release what the calling program has frozen, as servers do before they fork.
        if gc.get_freeze_count() < _FROZEN_BY_PYTHON:
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
