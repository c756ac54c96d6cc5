"""Signals in the Office files that a run left: parts that were lost, and formulas without a sound result."""

import filecmp
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from office_tasks.documents import DocumentError, parts
from office_tasks.documents.imports import IMPORT_LOCK
from office_tasks.documents.reader import PACKAGES, WORKBOOKS
from optimizer.support.text import listed, one_line
from optimizer.trajectory.files import source_of
from optimizer.trajectory.names import suffix
from optimizer.trajectory.signals.run import MAX_FILES, Run
from optimizer.trajectory.types import Signal, SignalKind

ALWAYS_TOLD: tuple[SignalKind, ...] = ("lost_content", "formula_error", "uncalculated_formula")
"""These are facts about the user's file, so the handover has them whoever has vouched for the work."""


def flaws(run: Run) -> Iterator[Signal]:
    """An input that was changed on the way counts too, since it is handed over."""
    for name in [each for each in run.made if suffix(each) in PACKAGES][:MAX_FILES]:
        source = source_of(name, run.inputs, run.workspace)
        file, original = run.workspace.path(name), run.inputs.path(source) if source else None
        if not file or (original and filecmp.cmp(file, original, shallow=False)):
            continue
        found = list(_formulas(file, original)) if suffix(name) in WORKBOOKS else []
        if original and (lost := _lost(file, original, run.expected.removes)):
            found.insert(0, ("lost_content", f"has lost what the input {source} had: {', '.join(lost)}"))
        yield from (
            Signal(kind=kind, step=run.step_of(name), detail=f"{name} {words}") for kind, words in found
        )


def _lost(file: Path, original: Path, asked: tuple[str, ...]) -> list[str]:
    with suppress(DocumentError):
        after = parts.inventory(file)
        lost = parts.inventory(original) - after
        unasked = Counter(
            {noun: count for noun, count in lost.items() if noun in parts.PRECIOUS - set(asked)}
        )
        # Deleting rows takes their formulas along. A save of values alone takes them all.
        if "formula" not in asked and parts.has_formulas(original) and not parts.has_formulas(file):
            return [*parts.in_words(unasked), "all the formulas"]
        return parts.in_words(unasked)
    return []


def _formulas(file: Path, original: Path | None) -> Iterator[tuple[SignalKind, str]]:
    if not parts.has_formulas(file):
        return
    with IMPORT_LOCK:  # Imported late because it brings openpyxl.
        from office_tasks.documents.excel.results import formula_cells

    cells, before = {}, {}
    with suppress(DocumentError):
        cells = formula_cells(file)
        before = formula_cells(original) if original and any(c.kind == "e" for c in cells.values()) else {}
    errors = [
        f"{place} {cell.value}"
        for place, cell in cells.items()
        if cell.kind == "e" and before.get(place, cell._replace(value="")).value != cell.value
    ]
    if errors:
        yield "formula_error", f"has formulas that give an error: {listed(errors)}"
    if missing := [place for place, cell in cells.items() if cell.formula and not cell.kind]:
        first = one_line(cells[missing[0]].formula, 80)
        cause = f"which could not be calculated here (the first is {first})"
        yield "uncalculated_formula", f"has no stored result in {listed(missing)}, {cause}"
