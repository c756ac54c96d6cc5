"""The recurring jobs: solved a second time, with and without drift, and frozen."""

import csv
import functools
import hashlib
import io
import json
import re

import openpyxl
import pytest
from job_solutions import SOLUTIONS, reporting, tuning  # noqa: F401 - importing registers the solutions
from suite_scoring import scorer

from office_tasks.suite import catalog, writer
from office_tasks.suite.content import csv_text, lines_text
from office_tasks.suite.starter._job import workbook_bytes

NAMES = [task.family for task in catalog.expand("jobs")]
# Three drifted seeds in a row bring every kind of drift.
USUAL, DRIFTED = [1, 2], [4, 8, 12]
MORE = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(13, 41)]
FROZEN = {
    "jobs/api-latency": "446a55957b6ecc63",
    "jobs/backup-audit": "7b6095f7a7a2e199",
    "jobs/budget-review": "bd7e5f6702c23320",
    "jobs/cloud-bill": "dc604a940b6df996",
    "jobs/error-counts": "d4a6b64732b598a2",
    "jobs/expense-claims": "94640be667b12da6",
    "jobs/invoices-due": "1c704229fdfa7e72",
    "jobs/member-mailing": "121be8c0ab5b8ccb",
    "jobs/price-list": "a67a31ee386b8368",
    "jobs/safety-training": "a9ec932579fd6fe8",
    "jobs/ticket-breaches": "42a9f307dc9d7de0",
    "jobs/weekly-sales": "469ee296f7824363",
}

generate = functools.cache(writer.generate)


def texts(instance):
    """The inputs by name. A workbook gives a CSV text for each sheet, which leaves out how it was zipped."""
    files = {}
    for name, content in instance.inputs.items():
        if name.endswith(".xlsx"):
            files |= {
                sheet.title: csv_text(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(content))
            }
        else:
            files[name] = content
    return files


def saved(name, value):
    if name.endswith(".xlsx"):
        return workbook_bytes({"Result": value})
    if name.endswith(".csv"):
        out = io.StringIO()
        csv.writer(out, quoting=csv.QUOTE_ALL).writerows(value)
        return out.getvalue()
    return json.dumps(value) if name.endswith(".json") else lines_text(value)


def solve(name, seed, *, naive=False, repaired=True):
    program, repairs = SOLUTIONS[name]
    files = texts(generate(name, seed))
    for pattern, replacement in repairs.items() if repaired else ():
        files = {file: re.sub(pattern, replacement, text) for file, text in files.items()}
    return {file: saved(file, value) for file, value in program(files, naive).items()}


def test_there_are_six_jobs_in_each_half():
    assert [len(catalog.expand(f"jobs:{half}")) for half in catalog.HALVES] == [6, 6]


def test_every_fourth_seed_of_a_job_drifts_and_no_other_task():
    assert [task.seed for task in catalog.expand("jobs/weekly-sales@1-9") if task.drifts] == [4, 8]
    assert not any(task.drifts for task in catalog.expand("starter@4") + catalog.expand("office@4"))
    for name in NAMES:
        assert writer.drift(name, 1) is None
        assert len({writer.drift(name, seed) for seed in DRIFTED} - {None}) >= 2


@pytest.mark.parametrize("seed", [*USUAL, *DRIFTED, *MORE])
@pytest.mark.parametrize("name", NAMES)
def test_a_second_solution_scores_100_and_a_naive_one_or_none_scores_0(name, seed, tmp_path):
    score = scorer(generate(name, seed), tmp_path)
    assert score(solve(name, seed)) == (100, [])
    if seed not in DRIFTED:
        assert score(solve(name, seed, naive=True))[0] == 0
        assert score({})[0] == 0


@pytest.mark.parametrize("name", NAMES)
def test_drift_defeats_a_program_for_the_usual_form_and_some_does_so_silently(name, tmp_path):
    assert scorer(generate(name, 1), tmp_path / "usual")(solve(name, 1, repaired=False)) == (100, [])
    scores = []
    for seed in DRIFTED:
        # These programs find columns by name, so a new order does them no harm.
        if writer.drift(name, seed) != "reordered columns":
            try:
                files = solve(name, seed, repaired=False)
            except (ArithmeticError, KeyError, ValueError):
                continue
            scores.append(scorer(generate(name, seed), tmp_path / str(seed))(files)[0])
    assert set(scores) == {0}


@pytest.mark.parametrize("name", NAMES)
def test_the_request_stays_the_same_and_the_data_is_long_and_new(name):
    instances = [generate(name, seed) for seed in USUAL + DRIFTED]
    assert len({(one.instruction, tuple(one.inputs), tuple(one.solution)) for one in instances}) == 1
    assert len({tuple(one.inputs.values()) for one in instances}) == len(instances)
    assert "".join(texts(instances[0]).values()).count("\n") >= 400


def digest(name):
    instances = [generate(name, seed) for seed in USUAL + DRIFTED]
    content = json.dumps([(one.instruction, texts(one), one.checks) for one in instances])
    return hashlib.sha256(content.encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", NAMES)
def test_the_set_is_frozen(name):
    """Figures measured before a change to a job cannot be compared with those measured after it."""
    assert digest(name) == FROZEN[name]
