"""What a family generates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

Files = Mapping[str, str | bytes]
"""Content by relative path. Text is saved as UTF-8, with its line ends as given."""

Check = Mapping[str, Any]
"""One entry of `grading/checks.yaml`, as plain data."""


@dataclass(frozen=True, kw_only=True)
class Instance:
    """One task with its grading, and three answers that test the grading and are never written out."""

    instruction: str
    inputs: Files
    checks: Sequence[Check]
    solution: Files
    """Scores 100."""
    plausible_wrong: Files
    """What a careless worker would deliver. Loses points."""
    all_candidates: Files
    """Hedges by listing every answer that might be right. Scores under 10."""
    corpus: Files = field(default_factory=dict)
    """Documents that only the `search` and `fetch` tools reach."""
    hidden: Files = field(default_factory=dict)
    """Saved in `grading/` beside the checks: hidden tests, expected tables."""
    max_steps: int | None = None


Family = Callable[[Random], Instance]
"""The `generate` function of a module in `starter/` or `office/`. It has no other source of chance."""

RecurringJob = Callable[[Random, str | None], Instance]
"""The `generate` function of a module in `jobs/`. It is also given one of the module's `DRIFTS`, or None."""
