"""What is remembered between runs: cases, their search, and each component's track record."""

from case_library.errors import ExchangeError, LibraryError
from case_library.library import Library
from case_library.records import Case, Component, Scope, Solution, TrackRecord, Trial, Verdict

__all__ = [
    "Case",
    "Component",
    "ExchangeError",
    "Library",
    "LibraryError",
    "Scope",
    "Solution",
    "TrackRecord",
    "Trial",
    "Verdict",
]
