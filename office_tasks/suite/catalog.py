"""Which families exist, and which tasks a name stands for. Imports no family and nothing heavy."""

import ast
import difflib
import hashlib
import itertools
import re
from pathlib import Path
from typing import NamedTuple

SUITES = ("starter", "office", "jobs")
HALVES = ("tuning", "reporting")
OFFICE_TASKS = 100
MAX_SEEDS = 10_000
DRIFT_EVERY = 4

_SEEDS = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")


class Entry(NamedTuple):
    """A family, named `suite/module-name`."""

    name: str
    path: Path

    @property
    def suite(self) -> str:
        return self.path.parent.name

    @property
    def module(self) -> str:
        return f"{__package__}.{self.suite}.{self.path.stem}"

    @property
    def half(self) -> str:
        return HALVES[hashlib.sha256(self.name.encode()).digest()[0] % 2]

    @property
    def summary(self) -> str:
        docstring = ast.get_docstring(ast.parse(self.path.read_text(encoding="utf-8")))  # noqa: TID251
        return (docstring or "").partition("\n")[0]


class TaskName(NamedTuple):
    family: str
    seed: int

    def __str__(self) -> str:
        return f"{self.family}@{self.seed}"

    @property
    def drifts(self) -> bool:
        """Whether this is a recurring job whose input departs from its usual form."""
        return self.family.startswith("jobs/") and self.seed % DRIFT_EVERY == 0


def families() -> list[Entry]:
    """Every family. A module whose name starts with an underscore is shared material, not a family."""
    return [
        Entry(f"{suite}/{path.stem.replace('_', '-')}", path)
        for suite in SUITES
        for path in sorted((Path(__file__).parent / suite).glob("[!_]*.py"))
    ]


def family(name: str) -> Entry:
    known = {entry.name: entry for entry in families()}
    if name not in known:
        sets = [*SUITES, *(f"{suite}:{half}" for suite in SUITES for half in HALVES)]
        close = difflib.get_close_matches(name, [*known, *sets], n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise _error(f"There is no built-in task {name!r}.{hint} `harnessopt tasks list` shows them all.")
    return known[name]


def is_builtin(text: str) -> bool:
    """Whether `text` has the shape of a built-in name, so that a typo is not run as an instruction."""
    return re.fullmatch(rf"({'|'.join(SUITES)})([/:@]\S*)?", text) is not None


def expand(text: str) -> list[TaskName]:
    """The tasks of a family, a suite or a half (`office:tuning`), with optional seeds (`@7`, `@1-5`)."""
    name, at, seed_text = text.partition("@")
    suite, colon, half = name.partition(":")
    if suite in SUITES and (half in HALVES or not colon):
        pool = [entry for entry in families() if entry.suite == suite]
    else:
        pool = [family(name)]
    seeds = _seeds(seed_text, text) if at else range(1, OFFICE_TASKS + 1 if suite == "office" else 2)
    pairs = [(entry, seed) for seed, entry in itertools.product(seeds, pool)]
    # Cut before halving, so that the two halves add up to the default set.
    kept = pairs[:OFFICE_TASKS] if suite == "office" and not at else pairs
    return [TaskName(entry.name, seed) for entry, seed in kept if not half or entry.half == half]


def _seeds(seed_text: str, text: str) -> range:
    match = _SEEDS.fullmatch(seed_text)
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not seeds:
        raise _error(f"{text}: after @ comes a seed (@7) or a rising range of seeds (@1-5).")
    if len(seeds) > MAX_SEEDS:
        raise _error(f"{text}: a range holds at most {MAX_SEEDS:,} seeds.")
    return seeds


def _error(message: str) -> ValueError:
    # Imported late because it brings pydantic with it.
    from office_tasks.task import TaskError

    return TaskError(message)
