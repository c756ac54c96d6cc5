"""Records as JSON files, and JSON that a model wrote."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from optimizer.errors import UsageError

Record = TypeVar("Record", bound=BaseModel)


def write_json(path: Path, record: BaseModel) -> None:
    """Whole or not at all, so that a kill leaves no half record."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.part")
    partial.write_text(record.model_dump_json(indent=1), encoding="utf-8")
    partial.replace(path)


def read_json(path: Path, record_type: type[Record]) -> Record:
    try:
        return record_type.model_validate_json(path.read_bytes())
    except ValidationError as error:
        newer = any(problem["loc"] == ("version",) for problem in error.errors())
        cause = "was written by a newer harnessopt; upgrade to open it" if newer else "is damaged"
        raise UsageError(f"{path} {cause}.") from error


def json_object(text: str, *, strict: bool = True) -> dict[str, Any] | None:
    """None if the text is anything else. Unless `strict`, its strings may hold raw line breaks."""
    try:
        value = json.loads(text, strict=strict)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
