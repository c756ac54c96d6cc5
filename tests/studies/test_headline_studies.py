"""The named studies from end to end. The model is scripted, so the scores show plumbing only."""

import json

from click.testing import CliRunner
from scenes import is_editor

from optimizer import study
from optimizer.api.analyze import analyze
from optimizer.cli.main import cli
from optimizer.studies.results import read_results


def means(analysis):
    return {(cell.model, cell.harness): cell.score.mean for cell in analysis.cells}


def test_self_edit_shares_rollouts_and_bills_each_arm_as_if_alone(tasks, server, tmp_path, library_home):
    out = tmp_path / "out"
    result = study(
        "self-edit",
        model="openai/weak",
        editor="openai/strong",
        api_base=server.url,
        tasks=tasks(),
        skip="all-stock",
        out=out,
    )
    assert result.exit_code == 0, result.summary
    assert {name: mean for (_, name), mean in means(result.analysis).items()} == {
        "default": 0,
        "self-edited": 100,
        "stronger-editor": 100,
        "noise-floor": 0,
        "best-of-n": 0,
        "best-of-n-stronger": 0,
    }
    assert means(result.unseen_analysis)["openai/weak", "self-edited"] == 100
    assert result.spent_tokens == server.tokens < result.tokens.total
    assert {request.model for request in server.requests if is_editor(request)} == {"weak", "strong"}
    assert analyze(out).cells == result.analysis.cells
    assert not any(library_home.glob("library*")) and not (out / "shared").exists()

    rows = read_results(out / "results.csv")
    edited = next(row for row in rows if row.harness == "self-edited")
    assert (edited.reference_score, edited.best_score, edited.edits, edited.edits_refused) == (0, 100, 1, 0)
    alone = json.loads((out / edited.folder / "result.json").read_text(encoding="utf-8"))
    assert alone["rollouts"][0]["tokens"] == rows[0].tokens < edited.tokens
    assert not any("sums" in str(path.relative_to(out)) for path in out.rglob("*"))

    arms = {arm.harness: arm for arm in result.arms if not arm.unseen}
    assert arms["best-of-n"].rollouts > arms["best-of-n"].distinct_rollouts == 1
    assert (arms["self-edited"].card.editor, arms["stronger-editor"].card.editor) == (
        "openai/weak",
        "openai/strong",
    )
    assert arms["self-edited"].card.tokens.by_role["editor"] > 0 and len(arms["default"].card.layers) == 7
    # Two tasks that agree prove nothing.
    assert {claim.verdict for claim in result.claims} == {"unclear"}


def test_weak_against_strong_from_the_command_line(tasks, server, tmp_path):
    arguments = ["study", "weak-vs-strong", "--weak", "openai/weak", "--strong", "openai/strong"]
    arguments += ["--api-base", server.url, "--tasks", tasks(1), "--out", str(tmp_path / "out")]
    arguments += ["--skip", "best-of-n", "--skip", "noise-floor", "--max-steps", "3"]
    done = CliRunner().invoke(cli, [*arguments, "--json"], catch_exceptions=False)
    result = json.loads(done.stdout)
    assert done.exit_code == 0 and "6 of 6" in done.stderr
    cells = {(cell["model"], cell["harness"]) for cell in result["analysis"]["cells"]}
    assert cells == {
        (f"openai/{m}", h) for m in ("weak", "strong") for h in ("default", "optimized", "all-stock")
    }
    shipped = result["ranking"]["shipped"]
    assert (shipped["before"]["gain"]["mean"], shipped["after"]["gain"]["mean"]) == (-100, 0)
    assert not shipped["reversed"] and result["ranking"]["break_even"]["runs"] is None
    assert "no score on unseen instances" in result["opening"]["found"]
    assert any("1 of 1 tasks have no generator" in note for note in result["notes"])

    paid = len(server.requests)
    for again in (arguments, ["resume", str(tmp_path / "out")]):
        assert "drew level with" in CliRunner().invoke(cli, again, catch_exceptions=False).stdout
    assert len(server.requests) == paid


def test_ablation_splits_the_gain_and_takes_components_out(tasks, server, tmp_path):
    result = study(
        "ablation",
        model="openai/weak",
        move_to="openai/other",
        api_base=server.url,
        tasks=tasks(1),
        skip=["stream", "width-2", "rounds-3", "rounds-1", "no-merge", "no-scopes", "best-of-n", "all-stock"],
        out=tmp_path / "out",
    )
    scores = means(result.analysis)
    assert result.exit_code == 0, result.summary
    assert [scores["openai/weak", name] for name in ("frozen", "without-tools", "without-skill")] == [
        100,
        0,
        100,
    ]
    assert [scores["openai/other", name] for name in ("default", "moved from openai/weak")] == [0, 100]
    [split] = result.splits
    assert [part.mean for part in (split.total, split.stock, split.editor, split.selection)] == [
        100,
        0,
        100,
        0,
    ]
    against = {claim.arm.harness: claim.against.harness for claim in result.claims}
    assert (against["no-probe"], against["without-tools"]) == ("optimized", "frozen")
    assert "openai/weak: without-skill had something to remove in 0 of 1 harnesses." in result.notes


def test_sensitivity_sends_each_wording_to_a_built_in_task(server, tmp_path):
    options = {"tasks": "starter/sort-table@4", "skip": "all-stock", "out": tmp_path / "out"}
    result = study("sensitivity", **server.options, **options)
    assert len({request.system for request in server.requests}) == 6
    assert "Over 6 wordings" in result.answer[0]
