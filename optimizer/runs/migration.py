"""Bringing an unfinished run of an earlier format to today's. A finished one is read as it is."""

import json
from typing import Any

from pydantic import RootModel

from harness_components.upgrade import current
from optimizer.rollouts.folder import RunFolder
from optimizer.support.json_files import write_json


def migrate(folder: RunFolder) -> None:
    """Rollouts, ledger and decisions stay. The loop walks through them again, and goes on from their end."""
    manifest = json.loads(folder.manifest_file.read_bytes())
    for outdated in (*folder.state.glob("checkpoints.db*"), *folder.state.glob("selection/*")):
        outdated.unlink()
    records = {path: json.loads(path.read_bytes()) for path in sorted(folder.state.glob("*/*.json"))}
    # The manifest comes last, so that a migration which is cut short is done again.
    for path, record in {**records, folder.manifest_file: manifest | {"version": 2}}.items():
        write_json(path, RootModel[Any](_upgraded(record)))


def _upgraded(value: Any) -> Any:
    """With today's stock guards in place of the old ones, wherever their text stands."""
    if isinstance(value, dict):
        return {key: _upgraded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_upgraded(each) for each in value]
    return current(value) if isinstance(value, str) else value
