"""An instance as a program sees it: the files to read, the tables in them, and the file to make."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from office_tasks.documents.imports import IMPORT_LOCK
from optimizer.rollouts.run import Instance
from optimizer.sandbox.workspace import snapshot
from optimizer.trajectory.names import is_named_in, suffix

_SOURCES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".json", ".jsonl", ".log", ".txt")
_RESULTS = (".csv", ".tsv", ".xlsx", ".json", ".txt")
_MOST_TABLES = 3
_MOST_BYTES = 20_000_000

Outline = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Material:
    instance: Instance
    sources: tuple[str, ...]
    """The inputs that the task names, or else all of them."""
    file_count: int
    """Of all the inputs."""
    tables: dict[str, Outline]
    """Empty unless the task is to work a new file, or an answer, out of a few tables."""
    examples: dict[str, dict[str, object]]
    """A cell of each column."""

    @property
    def task(self) -> str:
        return self.instance.task.instruction.strip()

    @property
    def result(self) -> str | None:
        return next(iter(self.instance.expectations.files), None)


def material_of(instance: Instance) -> Material:
    task, expected = instance.task, instance.expectations
    stamps = snapshot(task.inputs) if task.inputs else {}
    named = sorted(name for name in stamps if is_named_in(name, task.instruction))
    unnamed = sorted(set(stamps) - set(named))
    # A file that lies beside the named ones may be this month's export, under this month's name.
    sources = (*named, *unnamed) if len(stamps) <= _MOST_TABLES or not named else tuple(named)
    [result, *more] = expected.files or [""]
    is_new = suffix(result) in _RESULTS and result not in stamps and not (more or expected.wants_answer)
    in_folders = any(is_named_in(name.partition("/")[0], task.instruction) for name in unnamed)
    fits = 0 < len(sources) <= _MOST_TABLES and sum(stamps[name].size for name in sources) <= _MOST_BYTES
    plain = Material(instance, sources, len(stamps), {}, {})
    if not (fits and (is_new or expected.wants_files is False)) or in_folders:
        return plain
    if any(suffix(name) not in _SOURCES for name in sources):
        return plain
    with IMPORT_LOCK:  # Imported late because it brings pandas.
        from office_tasks.documents import tables

    try:
        loaded = tables.load(*(Path(task.inputs or "", name) for name in sources))
    except Exception:  # Whatever a format's library makes of a file that is no table.
        return plain
    firsts = {
        name: {label: next(iter(table[label].dropna().tolist()), "") for label in table}
        for name, table in loaded.items()
    }
    outlines = {name: tables.outline(table) for name, table in loaded.items()}
    return replace(plain, tables=outlines, examples=firsts) if len(loaded) <= _MOST_TABLES else plain
