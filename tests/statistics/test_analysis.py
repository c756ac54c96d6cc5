import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from optimizer.api.analyze import analyze
from optimizer.cli.commands.analyze import command
from optimizer.errors import UsageError
from optimizer.studies.analysis import analyze_rows
from optimizer.studies.analysis_text import render_analysis
from optimizer.studies.results import ResultRow, read_results, write_results

# Two runs a cell, from arXiv 2605.23950.
PUBLISHED = Path(__file__).with_name("published.csv")


def cell(model, harness, scores, **extra):
    return [
        ResultRow(model=model, harness=harness, task=f"t{number}", score=score, **extra)
        for number, score in enumerate(scores)
    ]


def test_the_published_table_is_reproduced():
    result = json.loads(CliRunner().invoke(command, [str(PUBLISHED), "--json"]).stdout)
    assert round(result["variance_ratio"], 2) == 7.80
    assert (result["reversals"], result["reversal_comparisons"]) == (6, 9)
    text = CliRunner().invoke(command, [str(PUBLISHED)]).stdout
    assert all(figure in text for figure in ("18.48", "2.37", "7.80", "6 of 9"))


def test_interaction_over_runs():
    # Cell means 10, 20 / 20, 10 leave residuals of 5 in 8 runs; each run is 1 from its cell's mean.
    means = {("a", "x"): 10, ("a", "y"): 20, ("b", "x"): 20, ("b", "y"): 10}
    rows = [row for key, mean in means.items() for off in (-1, 1) for row in cell(*key, [mean + off])]
    analysis = analyze_rows(rows)
    assert analysis.variance.interaction.partial_eta_squared == pytest.approx(200 / 208)
    assert any("averaged as repeats" in note for note in analysis.notes)


def test_interaction_over_tasks_and_a_tie_is_no_reversal():
    rows = cell("a", "x", [8, 16]) + cell("a", "y", [0, 0]) + cell("b", "x", [0, 0]) + cell("b", "y", [0, 0])
    variance = analyze_rows(rows).variance
    assert (variance.reversals, variance.interaction.error_term) == (0, "tasks")
    assert variance.interaction.partial_eta_squared == pytest.approx(72 / 80)


def test_holes_in_the_grid_are_left_out_and_named():
    rows = read_results(PUBLISHED) + cell("GLM-5.1", "H4", [99]) + cell("newcomer", "H1", [1])
    analysis = analyze_rows(rows)
    assert round(analysis.variance_ratio, 2) == 7.80
    assert all(any(name in note for note in analysis.notes) for name in ("harness H4", "model newcomer"))


def test_a_study_folder_reports_selection_refusals_and_missing_runs(tmp_path):
    optimized = cell("m", "lean", [50, 80, None], reference_score=60, best_score=80, edits=4, edits_refused=1)
    write_results(tmp_path / "results.csv", optimized + cell("m", "default", [60, 60, 60]))
    analysis = analyze(tmp_path)
    lean = analysis.cells[0]
    assert (analysis.baseline, lean.score.mean, lean.missing, lean.usd) == ("default", 65, 1, None)
    assert (lean.selector_loss.mean, lean.refusal_rate, lean.share_worse_than_reference) == (15, 0.25, 0.5)
    assert analysis.comparisons[0].gain.mean == 5
    assert analyze(tmp_path, baseline="lean").comparisons[0].gain.mean == -5
    assert "3 of 12 (25%)" in render_analysis(analysis)


def test_the_pareto_front_leaves_out_beaten_cells_and_unknown_costs():
    arms = {"cheap": (40, 100), "wasteful": (40, 500), "best": (90, 900), "unpriced": (99, None)}
    analysis = analyze_rows(
        row for name, (score, tokens) in arms.items() for row in cell("m", name, [score], tokens=tokens)
    )
    assert [point.harness for point in analysis.pareto_tokens] == ["cheap", "best"]
    assert analysis.pareto_usd == []


def test_fragility():
    rows = cell("a", "x", [1, 1, 1, 0]) + cell("a", "y", [1, 1, 0, 0])
    rows += cell("b", "x", [0, 0, 0, 0]) + cell("b", "y", [0, 1, 1, 1])
    rows += cell("c", "x", [0, 0, 0, 0]) + cell("c", "y", [0, 0, 0, 0])
    found = analyze_rows(rows).fragility
    best = found.models[0]
    assert (best.always_right, best.always_wrong, best.fragile, best.band) == (2, 1, 1, (0.5, 0.75))
    assert found.can_reach_first == ["a", "b"]
    assert [(gap.points, gap.share_on_fragile) for gap in found.gaps] == [(0.25, 0), (0.375, 1)]


def test_the_pass_mark_decides_what_is_right():
    rows = cell("m", "x", [80, 90]) + cell("m", "y", [40, 75])
    assert analyze_rows(rows, pass_mark=70).fragility.models[0].fragile == 1
    assert any("--pass-mark" in note for note in analyze_rows(rows).notes)


def test_names_stay_text_in_markdown():
    text = render_analysis(analyze_rows(cell("<b>a|b\n\x1b", "best_of_n", [1])))
    assert r"\<b>a\|b" in text and "best_of_n" in text and "\x1b" not in text


def test_names_that_look_alike_are_pointed_out():
    notes = analyze_rows(cell("m", "default", [1]) + cell("m", "Default", [2])).notes
    assert any("default and Default" in note for note in notes)


def test_wrong_calls_name_the_cause(tmp_path):
    with pytest.raises(UsageError, match="H1, H2, H3"):
        analyze(PUBLISHED, baseline="H9")
    with pytest.raises(UsageError, match="holds neither"):
        analyze(tmp_path)
    with pytest.raises(UsageError, match="no results"):
        analyze_rows([])


ANY_ROW = st.builds(
    ResultRow,
    model=st.sampled_from("ab"),
    harness=st.sampled_from("xy"),
    task=st.sampled_from(["f@1", "f@2", "g"]),
    score=st.sampled_from([None, 0, 0.1, 100, -3]),
    tokens=st.sampled_from([None, 0, 7]),
    best_score=st.sampled_from([None, 100]),
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(ANY_ROW, min_size=1, max_size=3) | st.lists(ANY_ROW, min_size=10, max_size=25))
def test_any_ragged_table_gives_valid_json_and_explains_what_is_absent(rows):
    analysis = analyze_rows(rows)
    json.dumps(analysis.model_dump(), allow_nan=False)
    assert "nan" not in render_analysis(analysis)
    assert analysis.variance_ratio is not None or any("No variance" in note for note in analysis.notes)
