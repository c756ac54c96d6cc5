"""A full disk, and libraries and ledgers that cannot be used."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from scenes import TOTAL, cast, works
from scripted import Failure

from case_library import Case, Library, database
from optimizer import resume
from optimizer.errors import HarnessoptError
from optimizer.runs.result import RunFailedError


@pytest.mark.slow
def test_a_full_disk_is_named_and_resume_finishes(tmp_path, monkeypatch):
    (disk := tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted in a namespace of our own here")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    script = Path(__file__).with_name("full_disk.py")
    done = subprocess.run([*mounted, sys.executable, script, disk, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("BEGIN IMMEDIATE", "locked by another process"),
        ("UPDATE _sqlite_migrations SET name = '999_future'", "newer version"),
    ],
)
def test_a_locked_or_newer_library_costs_no_deliverable(play, monkeypatch, statement, words):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    Library().archive(Case(id="earlier", description="Add up a column"))
    with closing(sqlite3.connect(Library().path, isolation_level=None)) as other:
        other.execute(statement)
        result, _ = play(cast(works))
    assert result.case is None and words in " ".join(result.warnings)
    assert result.deliverables[0].read_text().strip() == TOTAL


@pytest.mark.parametrize("name", ["ledger.db", "state/checkpoints.db"])
def test_a_damaged_run_folder_is_named(play, name):
    with pytest.raises(RunFailedError) as raised:
        play(cast(works, lambda request: Failure(401)))
    out = raised.value.result.out
    (out / name).write_bytes(b"Not a database. " * 100)
    with pytest.raises(HarnessoptError, match=rf"{name}.* is damaged"):
        resume(out)
    assert (out / "deliverables" / "total.txt").read_text().strip() == TOTAL
