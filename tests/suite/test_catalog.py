import subprocess
import sys

import pytest

from office_tasks.suite import catalog
from office_tasks.task import TaskError


def test_every_family_has_a_summary_and_each_suite_has_both_halves():
    families = catalog.families()
    assert all(0 < len(entry.summary) <= 110 for entry in families)
    assert sum(entry.suite == "starter" for entry in families) >= 24
    assert sum(entry.suite == "office" for entry in families) >= 12
    assert {(entry.suite, entry.half) for entry in families} == {
        (suite, half) for suite in catalog.SUITES for half in catalog.HALVES
    }


def test_a_family_never_changes_half():
    assert catalog.family("starter/sort-list").half == "tuning"
    assert catalog.family("starter/column-total").half == "reporting"


@pytest.mark.parametrize(
    ("text", "seeds"), [("", [1]), ("@7", [7]), ("@0", [0]), ("@3-5", [3, 4, 5]), ("@4-4", [4])]
)
def test_seeds_of_a_family(text, seeds):
    names = catalog.expand(f"starter/sort-list{text}")
    assert list(map(str, names)) == [f"starter/sort-list@{seed}" for seed in seeds]


@pytest.mark.parametrize("suite", catalog.SUITES)
@pytest.mark.parametrize("seeds", ["", "@2-3"])
def test_the_halves_split_a_set_by_family(suite, seeds):
    tuning, reporting = (catalog.expand(f"{suite}:{half}{seeds}") for half in catalog.HALVES)
    assert sorted(tuning + reporting) == sorted(catalog.expand(suite + seeds))
    assert not {name.family for name in tuning} & {name.family for name in reporting}


def test_default_sets():
    everything = [entry.name for entry in catalog.families()]
    starter, office = catalog.expand("starter"), catalog.expand("office")
    assert starter == [(name, 1) for name in everything if name.startswith("starter/")]
    assert len(set(office)) == len(office) == 100
    assert {name.family for name in starter + office + catalog.expand("jobs")} == set(everything)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("starter/sort-lists", "Did you mean starter/sort-list"),
        ("starter:tunning", "Did you mean starter:tuning"),
        ("starter:", "no built-in task"),
        ("starter/sort-list:tuning", "no built-in task"),
        ("starter/_data", "no built-in task"),
        ("starter@", "comes a seed"),
        ("starter@x", "comes a seed"),
        ("starter@-1", "comes a seed"),
        ("starter@5-1", "rising range"),
        ("starter@1-999999999999", "at most 10,000"),
    ],
)
def test_a_wrong_name_is_explained(text, message):
    assert catalog.is_builtin(text)
    with pytest.raises(TaskError, match=message):
        catalog.expand(text)


@pytest.mark.parametrize("text", ["office move: draft a plan", "starters", "./office/memo"])
def test_instructions_and_paths_are_not_built_in_names(text):
    assert not catalog.is_builtin(text)


def test_listing_imports_no_family_and_nothing_heavy():
    code = (
        "import sys; from office_tasks.suite import catalog\n"
        "[entry.summary for entry in catalog.families()]; catalog.expand('office'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = {
        "pydantic",
        "yaml",
        "docx",
        "openpyxl",
        "office_tasks.suite.starter",
        "office_tasks.suite.office",
        "office_tasks.suite.jobs",
    }
    assert not heavy & set(loaded.split())
