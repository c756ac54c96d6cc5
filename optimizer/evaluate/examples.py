"""Setting finished work against examples of the right output, by content and not by bytes."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from office_tasks.grading.base import PASSED, CheckFailed, Finding, Unscored
from office_tasks.grading.checks import Json
from office_tasks.grading.json_values import check_json
from office_tasks.grading.matching import Row, match_rows
from office_tasks.grading.score import CheckResult
from office_tasks.grading.submission import Submission, same_bytes
from office_tasks.grading.tables import readings
from office_tasks.grading.values import Comparable, comparable, excerpt
from office_tasks.grading.workbook import rows
from office_tasks.task import ANSWER_FILE, Task
from optimizer.trajectory.files import Folder
from optimizer.trajectory.names import base_name, stands_in, suffix

Read = TypeVar("Read")
_MISORDERED = 0.5
"""What the right content earns in the wrong order."""
_FEWEST_SORTED = 3
"""Fewer rows are in some order by chance."""
_WORDED = (".txt", ".md", ".docx", ".pptx", ".pdf", ".eml", ".html", ".rst", "")
_SHORTEST_SENTENCE = 35
_LETTERS = 0.55
"""A line of prose has that many letters, and they are this share of it."""
_BORROWED = 0.6
"""Prose that takes this share of its wording from the inputs is a filled form or an edit, and not free."""


def compare_with(examples: Path, task: Task, files: Path) -> list[CheckResult]:
    """One result for each example. `earned` is None where code cannot tell."""
    work, names = Submission(task, files, examples), Folder(examples).names
    results = []
    for name in names:
        earned: float | None
        try:
            found = _compare(name, _counterpart(name, len(names) == 1, work), work)
            earned, detail = found.earned, found.detail
        except CheckFailed as failure:
            earned, detail = 0, str(failure)
        except Unscored as fault:
            earned, detail = None, str(fault)
        passed = None if earned is None else earned == 1
        results.append(
            CheckResult(
                name=name, kind="expected", weight=1, gate=False, passed=passed, earned=earned, detail=detail
            )
        )
    return results


def free_prose(examples: Path, task: Task) -> dict[str, str]:
    """The examples that a right result need not match word for word, with their text."""
    folder = Folder(examples)
    texts = {name: folder.text(name) or "" for name in folder.names if suffix(name) in _WORDED}
    return {name: text for name, text in texts.items() if _is_free(name, text, task)}


def _counterpart(name: str, is_alone: bool, work: Submission) -> str:
    """If the task leaves the name open, the one file of that type which was made."""
    made = [each for each in work.changed if suffix(each) == suffix(name)]
    is_open = is_alone and name not in work.files and not stands_in(base_name(name), work.task.instruction)
    return made[0] if is_open and len(made) == 1 else name


def _compare(name: str, made: str, work: Submission) -> Finding:
    example, result = work.grading / name, work.path(made)
    if same_bytes(example, result):
        return PASSED
    match suffix(name):
        case ".json":
            return _json(name, made, work)
        case ".csv" | ".tsv":
            read = partial(_delimited, work=work)
            return _table(_of_example(partial(read, example)), read(result))
        case ".xlsx" | ".xlsm":
            return _workbook(_of_example(partial(_sheets, example, work)), _sheets(result, work))
    text = _of_example(partial(work.read, example, "marked"))
    expected, found = _lines(text), _lines(work.text(made, "marked"))
    if expected != found and suffix(name) in _WORDED and _is_free(name, text, work.task):
        raise Unscored("it is free prose, which only a judge can compare")
    return _rows(expected, found, in_order=expected == found)


def _of_example(read: Callable[[], Read]) -> Read:
    try:
        return read()
    except CheckFailed as error:
        raise Unscored(f"the expected file {error}") from error


def _json(name: str, made: str, work: Submission) -> Finding:
    try:
        return check_json(Json(kind="json", file=made, expected_file=name, ordered=True, tolerance=0), work)
    except CheckFailed as failure:
        check_json(Json(kind="json", file=made, expected_file=name, ordered=False, tolerance=0), work)
        return Finding(earned=_MISORDERED, detail=f"a list is in the wrong order; {failure}")


def _delimited(path: Path, work: Submission) -> list[Row]:
    return max(map(_cells, readings(path, None, work)), key=lambda table: min(map(len, table[:1]), default=0))


def _sheets(path: Path, work: Submission) -> dict[str, list[Row]]:
    book = work.workbook(path)
    return {name: table for name in book.written if (table := _cells(rows(book.values(name))))}


def _cells(table: Sequence[Sequence[object]]) -> list[Row]:
    """Without blank rows, and without the blank cells that end a row."""
    cleaned = [[comparable(cell, case_sensitive=True) for cell in row] for row in table]
    for row in cleaned:
        while row and row[-1] == "":
            row.pop()
    return [tuple(row) for row in cleaned if row]


def _workbook(expected: dict[str, list[Row]], found: dict[str, list[Row]]) -> Finding:
    """A sheet goes with that of its name, or else with the next one that has no partner."""
    spare = (table for name, table in found.items() if name not in expected)
    each = {name: _table(table, found.get(name) or next(spare, [])) for name, table in expected.items()}
    details = [f"in sheet {name}, {finding.detail}" for name, finding in each.items() if finding.earned < 1]
    earned = fmean(finding.earned for finding in each.values()) if each else float(not found)
    return Finding(earned=earned, detail="; ".join(details))


def _table(expected: list[Row], found: list[Row]) -> Finding:
    """Rows count in any order, unless the example is sorted."""
    if not expected or not found:
        return PASSED if expected == found else Finding(earned=0, detail="only one of the two is empty")
    width = max(map(len, [*expected, *found]))
    wanted, got = ([(*row, *[""] * (width - len(row))) for row in table] for table in (expected, found))
    header, first = wanted[0], got[0]
    if header == first:
        wanted, got = wanted[1:], got[1:]
    # A first row that turns up further down is no header.
    elif header not in got:
        detail = f"its first row is {_shown(found[0])}, not {_shown(expected[0])}"
        if set(header) != set(first) or len(set(header)) < width:
            return Finding(earned=0, detail=detail)
        rearranged = [tuple(row[first.index(name)] for name in header) for row in got]
        return Finding(earned=_MISORDERED * _table(wanted, rearranged).earned, detail=detail)
    return _rows(wanted, got, in_order=_orders(wanted, width) <= _orders(got, width, fewest=0))


def _shown(row: Row) -> str:
    return excerpt(", ".join(map(str, row)))


def _orders(table: list[Row], width: int, fewest: int = _FEWEST_SORTED) -> set[tuple[int, bool]]:
    """Each column by which the rows are sorted, with its direction."""

    def key(cell: Comparable) -> tuple[bool, Comparable]:
        return (False, cell) if isinstance(cell, Decimal) else (True, cell.casefold())

    columns = [[key(row[column]) for row in table] for column in range(width if len(table) >= fewest else 0)]
    return {
        (column, falling)
        for column, keys in enumerate(columns)
        for falling in (False, True)
        if keys == sorted(keys, reverse=falling)
    }


def _rows(expected: list[Row], found: list[Row], in_order: bool) -> Finding:
    finding = match_rows(expected, found, ordered=False, partial=True)
    if finding.earned < 1 or in_order:
        return finding
    place = next(index for index, pair in enumerate(zip(expected, found, strict=True)) if pair[0] != pair[1])
    due, got = _shown(expected[place]), _shown(found[place])
    return Finding(earned=_MISORDERED, detail=f"the order is wrong: {got} stands where {due} should")


def _lines(text: str) -> list[Row]:
    def spelt(word: str) -> str:
        value = comparable(word, case_sensitive=True)
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value

    return [(" ".join(map(spelt, line.split())),) for line in text.splitlines() if line.strip()]


def _is_free(name: str, text: str, task: Task) -> bool:
    """By the example alone, so that every rollout is held to the same standard."""
    lines = text.splitlines()
    worded = [line for line in lines if _is_sentence(line)]
    if name == ANSWER_FILE or 2 * sum(map(len, worded)) <= sum(map(len, lines)):
        return name == ANSWER_FILE
    inputs, own = Folder(task.inputs), _phrases(text)
    borrowed = own & _phrases(task.instruction)
    for each in inputs.names:
        borrowed |= own & _phrases(inputs.text(each) or "")
    return len(borrowed) < _BORROWED * len(own)


def _is_sentence(line: str) -> bool:
    # Bytes, since a script that is written without spaces says as much in fewer characters.
    letters = "".join(filter(str.isalpha, line))
    return len(letters.encode()) >= _SHORTEST_SENTENCE and len(letters) > _LETTERS * len(line)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)}
