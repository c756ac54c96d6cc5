"""One row for each run of an arm on a task, and the CSV file that holds such rows."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from optimizer.errors import UsageError
from optimizer.studies.spreadsheet import Sheet, read_sheet

RESULTS_FILE = "results.csv"
VERSION = 1

_REQUIRED = ("model", "harness", "task", "score")
_MEASURES = ("score", "usd", "reference_score", "best_score")
_COUNTS = ("tokens", "edits", "edits_refused")
# Text that already starts with apostrophes gets one more, so that removing one always restores it.
_FORMULA = re.compile(r"'*[=+\-@]")
_LARGEST = 10**15

_Name = Annotated[str, Field(min_length=1)]
_Score = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]
_Count = Annotated[int, Field(ge=0, le=_LARGEST)]


class ResultRow(BaseModel):
    """None always means unknown, never 0."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    model: _Name
    harness: _Name
    """The arm."""
    task: _Name
    score: _Score | None
    run: str = ""
    """Tells repeats apart, such as by their seed."""
    family: str = ""
    status: str = ""
    tokens: _Count | None = None
    usd: Annotated[float, Field(ge=0, le=_LARGEST)] | None = None
    reference_score: _Score | None = None
    best_score: _Score | None = None
    """The best rollout in the pool that the selector chose from."""
    edits: _Count | None = None
    """All edits proposed, the refused ones too."""
    edits_refused: _Count | None = None
    """Edits refused for holding the task's answers."""
    folder: str = ""

    @property
    def task_family(self) -> str:
        return self.family or self.task.partition("@")[0] or self.task

    @model_validator(mode="after")
    def _refusals_are_among_the_edits(self) -> Self:
        if self.edits is not None and (self.edits_refused or 0) > self.edits:
            raise ValueError("edits_refused exceeds edits, which counts the refused edits too")
        return self


def write_results(path: Path, rows: Iterable[ResultRow]) -> None:
    """Replace the file in one step, so that an interrupted write loses nothing."""
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*ResultRow.model_fields, "results_version"])
        writer.writerows([*map(inert, row.model_dump().values()), VERSION] for row in rows)
    partial.replace(path)


def read_results(path: Path) -> list[ResultRow]:
    sheet = read_sheet(path, required=_REQUIRED, known=[*ResultRow.model_fields, "results_version"])
    versions = sheet.columns.pop("results_version", [])
    for line, version in zip(sheet.lines, versions, strict=False):
        if version not in ("", str(VERSION), f"{VERSION}.0"):
            raise sheet.error(line, f"results_version is {version!r}, but this harnessopt reads {VERSION}")
    if not versions:
        _unify_typed_names(sheet)
    numbers = sheet.numbers(measures=_MEASURES, counts=_COUNTS)
    columns = {
        name: numbers[name] if name in numbers else [_unescape(cell) for cell in cells]
        for name, cells in sheet.columns.items()
    }
    rows = [
        _row(sheet, line, dict(zip(columns, values, strict=True)))
        for line, *values in zip(sheet.lines, *columns.values(), strict=True)
    ]
    _refuse_repeated_runs(sheet, rows)
    return rows


def _unify_typed_names(sheet: Sheet) -> None:
    """A name spelt in two ways would split one model's or arm's runs in two."""
    for column in ("model", "harness", "task"):
        sheet.columns[column] = [unicodedata.normalize("NFC", name) for name in sheet.columns[column]]
    for column in ("model", "harness"):
        spellings: dict[str, str] = {}
        for name in dict.fromkeys(sheet.columns[column]):
            first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
            if first != name:
                line = sheet.lines[sheet.columns[column].index(name)]
                raise sheet.error(line, f"{column} {name!r} is also spelt {first!r}; use one spelling")


def _row(sheet: Sheet, line: int, values: dict[str, object]) -> ResultRow:
    try:
        return ResultRow.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise sheet.error(line, first["msg"].removeprefix("Value error, ")) from None
        cause = "is empty" if first["input"] == "" else f"is {first['input']!r}: {first['msg'].lower()}"
        raise sheet.error(line, f"{first['loc'][0]} {cause}") from None


def _refuse_repeated_runs(sheet: Sheet, rows: list[ResultRow]) -> None:
    first_lines: dict[tuple[str, ...], int] = {}
    for line, row in zip(sheet.lines, rows, strict=True):
        key = (row.model, row.harness, row.family, row.task, row.run)
        if row.run and (first := first_lines.setdefault(key, line)) != line:
            raise UsageError(
                f"{sheet.path}, lines {first} and {line}: both hold run {row.run!r} of {row.model} under "
                f"{row.harness} on {row.task}. Remove one, or give it another run."
            )


def inert(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
