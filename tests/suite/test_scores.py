"""Every family's grading tells its own solution from no work, a copy, a hedge and a near miss."""

import re
from pathlib import Path

import pytest
from suite_scoring import scorer

from office_tasks.suite import catalog
from office_tasks.suite.writer import generate

NAMES = [entry.name for entry in catalog.families()]
TEXT_JOBS = [name for name in NAMES if re.match("starter/(?!word|excel)|jobs/(?!budget|safety)", name)]
# The task asks for live formulas, which only a spreadsheet program can calculate.
SEEDS = [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 21))]


def copies(instance):
    """Inputs handed in under the names of the new files: the two largest, of a like kind if there is one."""
    outputs = [name for name in instance.solution if name not in instance.inputs]
    sources = {**instance.inputs, **instance.corpus}
    alike = [name for name in sources if Path(name).suffix in {Path(output).suffix for output in outputs}]
    largest = sorted((sources[name] for name in alike or sources), key=len)[-2:]
    return [dict.fromkeys(outputs, content) for content in largest if outputs]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", NAMES)
def test_only_the_solution_scores_100(name, seed, tmp_path):
    instance = generate(name, seed)
    score = scorer(instance, tmp_path)
    assert score(instance.solution) == (100, [])
    assert score({})[0] < 10
    assert all(score(files)[0] < 10 for files in copies(instance))
    # A missing file would lose the points too, and prove nothing.
    assert instance.all_candidates.keys() & instance.plausible_wrong.keys() & instance.solution.keys()
    assert score(instance.all_candidates)[0] < 10
    assert score(instance.plausible_wrong)[0] < 100


@pytest.mark.parametrize("name", TEXT_JOBS)
def test_harmless_form_costs_nothing(name, tmp_path):
    instance = generate(name, 3)
    ((output, content),) = instance.solution.items()
    if output.endswith(".csv") or "number" in {check["kind"] for check in instance.checks}:
        content = re.sub(r"(\d\.\d)0\b", r"\1", content)
    restyled = "\ufeff" + content.rstrip("\n").replace("\n", "\r\n")
    assert scorer(instance, tmp_path)({output: restyled}) == (100, [])
