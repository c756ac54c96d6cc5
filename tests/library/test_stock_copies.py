"""Copies of earlier stock guards, wherever users hold them. `earlier/` has two of retry-failed-step."""

from pathlib import Path

import pytest
from library.samples import RECONCILE, case, trial

from case_library import Component, Library, stock_copies
from harness_components import upgrade
from harness_components.harness import Harness
from harness_components.load import load, stock

PATH = "guards/retry-failed-step.py"
OLD = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).with_name("earlier").iterdir())]
[TODAY] = [Component(name=edit.name, files=edit.added) for edit in stock() if PATH in edit.added]


@pytest.fixture
def old_library(library, monkeypatch, tmp_path):
    """Three cases as they were stored before any guard had changed, and their export."""
    with monkeypatch.context() as patch:
        patch.setattr(upgrade, "_GUARD_OF", {})
        patch.setattr(stock_copies, "_VERSION", 0)
        first, second = (Component(name=TODAY.name, files={PATH: text}) for text in OLD)
        library.archive(case(trial(first), adopted=[first]))
        library.archive(case(trial(second), trial()))
        library.archive(case(trial(first, "no_effect"), trial(second, "no_effect")))
        library.export(tmp_path / "cases.json")
        assert library.record(TODAY).tried == 0
    return library


def assert_upgraded(library):
    record = library.record(TODAY)
    assert (record.tried, record.helped) == (3, 2)
    held = [component.files for each in library.list() for component in each.components]
    assert [files for files in held if PATH in files] == [TODAY.files] * 5


def test_a_frozen_library_reads_as_upgraded_and_stays_as_it_is(old_library):
    before = old_library.path.read_bytes()
    frozen = Library(old_library.path, read_only=True)
    assert_upgraded(frozen)
    assert TODAY in frozen.proven(RECONCILE, "m")
    assert old_library.path.read_bytes() == before


def test_the_next_write_upgrades_a_library_for_good(old_library, monkeypatch):
    old_library.archive(case())
    monkeypatch.setattr(upgrade, "_GUARD_OF", {})
    assert_upgraded(old_library)
    assert old_library.count() == 4


def test_an_old_export_is_upgraded_on_import(old_library, tmp_path):
    other = Library(tmp_path / "other.db")
    assert other.import_(tmp_path / "cases.json") == 3
    assert_upgraded(other)


def test_a_harness_folder_loads_with_todays_guard_but_keeps_an_edited_one(tmp_path):
    edited = OLD[0].replace("The step failed.", "No.")
    Harness(files={PATH: OLD[0], "guards/mine.py": edited}).write(tmp_path / "harness")
    assert load(tmp_path / "harness").files == {**TODAY.files, "guards/mine.py": edited}
