"""The export file: versioned JSON, which is untrusted when read."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from case_library.errors import ExchangeError
from case_library.records import Case, Trial
from harness_components.harness import Harness, kind_of
from harness_components.validate import problems

FORMAT = "harnessopt-cases"
VERSION = 1
MAX_FILE_BYTES = 256 * 2**20
MAX_CASES = 100_000
MAX_CASE_BYTES = 2**20
# Terminal control codes, and the marks that hide text or reorder it on screen.
_HIDDEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def write(cases: Iterable[Case], path: Path) -> None:
    """Write the whole file or none of it. Only an earlier export is ever replaced."""
    entries = [case.model_dump(mode="json", exclude={"keywords", "solution"}) for case in cases]
    document = {"format": FORMAT, "version": VERSION, "cases": entries}
    partial = path.with_name(f".{path.name}.partial")
    try:
        if path.exists() and not _is_replaceable(path):
            raise ExchangeError(f"{path} exists and is not an export of cases. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ExchangeError(f"{path} cannot be written: {error.strerror}.") from error


def read(path: Path) -> list[Case]:
    """Every case of the file, checked and marked as imported."""
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES // 2**20} MB")
        entries = _entries(json.loads(path.read_text(encoding="utf-8-sig")))
        return [_checked(entry, position) for position, entry in enumerate(entries, start=1)]
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ExchangeError(f"{path} cannot be imported: it is not JSON in UTF-8 ({error}).") from error
    except (OSError, ValueError, RecursionError) as error:
        raise ExchangeError(f"{path} cannot be imported: {error}.") from error


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(100)
    return not start or FORMAT.encode() in start


def _entries(document: object) -> list[object]:
    match document:
        case {"format": str(name), "version": int(version)} if name == FORMAT and version > VERSION:
            raise ValueError("it was written by a newer version of harnessopt; upgrade to read it")
        case {"format": str(name), "version": 1, "cases": list(entries)} if name == FORMAT:
            if len(entries) > MAX_CASES:
                raise ValueError(f"it holds more than {MAX_CASES:,} cases")
            return entries
    raise ValueError("it was not written by `harnessopt library export`")


def _checked(entry: object, position: int) -> Case:
    try:
        case = Case.model_validate(entry)
        _check(case)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise ValueError(f"case {position}, field {field!r}: {first['msg']}") from error
    except ValueError as error:
        raise ValueError(f"case {position}: {error}") from error
    return case.model_copy(update={"imported": True, "edits": tuple(map(_without_strays, case.edits))})


def _check(case: Case) -> None:
    if len(case.model_dump_json().encode()) > MAX_CASE_BYTES:
        raise ValueError(f"it is larger than {MAX_CASE_BYTES // 2**20} MB")
    if hidden := _HIDDEN.search("".join(case.texts)):
        raise ValueError(f"it holds the hidden character U+{ord(hidden[0]):04X}")
    for component in (*(t.component for t in case.edits if t.helped or t.rewritten), *case.adopted):
        if found := problems(Harness(files=component.files)):
            raise ValueError(f"component {component.name!r}: {found[0]}")


def _without_strays(trial: Trial) -> Trial:
    """An edit that failed may well be malformed. Its verdict stays; its paths outside a harness do not."""
    files = {path: text for path, text in trial.component.files.items() if kind_of(path)}
    return trial.model_copy(update={"component": trial.component.model_copy(update={"files": files})})
