"""benchmarks/headline.yaml from end to end. The model is scripted, so the scores show plumbing only."""

import itertools
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from pages import Page
from scenes import WEAK, cast, edit, narrates, works, writes
from scripted import ScriptedServer, bash

from harness_components.edit import apply
from harness_components.load import base, stock
from optimizer import report, resume, study
from optimizer.api.analyze import analyze
from optimizer.cli.main import cli
from optimizer.loop.records import rollouts_of
from optimizer.rollouts.folder import RunFolder
from optimizer.studies.design import load_design
from optimizer.studies.folder import StudyFolder
from optimizer.studies.grading import finished_harness
from optimizer.studies.plan import make_plan

HEADLINE = Path(__file__).parents[2] / "benchmarks" / "headline.yaml"
ARMS = ["default", "lean", "paper", "all-stock", "frozen", "frozen-stock", "best-of-n"]
ONLY_LEAN = ["paper", "all-stock", "frozen", "frozen-stock", "best-of-n"]


def test_the_plan_finishes_one_seed_before_the_next():
    plan = make_plan(load_design(HEADLINE))
    assert [(arm.model, arm.name) for arm in plan.arms] == [("local", name) for name in ARMS]
    assert [group.task.name[-4:] for group in plan.groups()] == ["7001"] * 18 + ["7002"] * 18
    assert not any(arm.settings.library for arm in plan.arms)


def test_options_override_a_file(tmp_path):
    file = tmp_path / "own.yaml"
    file.write_text(HEADLINE.read_text(encoding="utf-8") + "models: [local]\n", encoding="utf-8")
    arguments = ["study", str(file), "--model", "local:other", "--tasks", "starter/sort-list@3"]
    done = CliRunner().invoke(cli, [*arguments, "--skip", "paper", "--dry-run", "--json"])
    planned = json.loads(done.stdout)
    assert planned["tasks"] == ["starter/sort-list@3"]
    assert [(a["model"], a["harness"]) for a in planned["arms"]] == [
        ("local:other", name) for name in ARMS if name != "paper"
    ]


def test_arms_share_rollouts_and_the_answer_has_every_figure(tasks, tmp_path):
    def agent(request):
        return narrates(request) + " That is all." * 400

    with ScriptedServer(cast(agent)) as server:
        result = study(HEADLINE, tasks=tasks(1), out=tmp_path / "out", **server.options)
    assert result.exit_code == 0, result.summary
    assert result.spent_tokens == server.tokens
    folder = StudyFolder(result.out)
    [group] = folder.plan().groups()
    records = {arm.name: folder.record(group, arm) for arm in group.arms}
    runs = {arm.name: folder.run(group, arm.id) for arm in group.arms}
    for name in ("lean", "paper", "best-of-n"):
        assert (
            next(iter(rollouts_of(runs[name]))).trajectory == runs["default"].rollout("reference").trajectory
        )
        assert "profile" not in records[name].tokens.by_stage
    for name in ("paper", "best-of-n"):  # What lean spent includes the trials, which are in no arm's tokens.
        assert records[name].tokens.total - records[name].spent_tokens >= records["default"].tokens.total
    assert records["frozen"].spent_tokens > records["frozen-stock"].spent_tokens == 0

    claims = {(claim.arm.harness, claim.against.harness): claim for claim in result.claims}
    ratio = claims["lean", "paper"].difference.token_ratio.mean
    assert ratio == pytest.approx(records["lean"].tokens.total / records["paper"].tokens.total)
    page = Page(result.out / "report.html").text
    assert f"{ratio:.2f} times the tokens" in claims["lean", "paper"].sentence
    wanted = [f"lean vs {other}" for other in ("default", "paper", "best-of-n", "all-stock")]
    assert all(text in result.summary and text in page for text in wanted)
    assert all(
        text in page for text in ("were distinct", "editor-written", "worse than its own", "Best in pool")
    )
    for analysis in (result.analysis, analyze(result.out), analyze(result.out / "results.csv")):
        assert analysis.fragility.harnesses == [name for name in ARMS if name != "best-of-n"]


def test_adopted_stock_is_the_same_harness_once_it_is_written_and_read(tmp_path):
    """Otherwise frozen-stock would pay for the rollout that frozen has made."""
    adopted = apply(base(), stock())
    adopted.write(tmp_path / "harness")
    assert finished_harness(RunFolder(tmp_path)).hash == adopted.hash


def test_a_finished_study_opens_without_its_model(tasks, server, tmp_path, monkeypatch):
    monkeypatch.setenv("STUDY_KEY", "made-up")
    models = {"own": {"name": "openai/strong", "api_base": server.url, "api_key_env": "STUDY_KEY"}}
    first = study(HEADLINE, models=models, tasks=tasks(1), skip=[*ONLY_LEAN, "lean"], out=tmp_path / "out")
    monkeypatch.delenv("STUDY_KEY")
    assert first.exit_code == 0 and resume(first.out) == first


def test_a_study_under_way_can_be_reported_and_then_resumed(tasks, tmp_path):
    out, pages = tmp_path / "out", []

    def agent(request):
        return works(request) if "Act now" in request.system else narrates(request)

    def watch(event):
        if event.subject == "2 of 4":
            pages.append(Page(report(out)).text)
            raise InterruptedError

    with ScriptedServer(cast(agent, writes(edit("act", {"tools.md": "Act now."})))) as server:
        with pytest.raises(ExceptionGroup):
            options = {"tasks": tasks(2), "skip": ONLY_LEAN, "concurrency": 1, "progress": watch}
            study(HEADLINE, out=out, **options, **server.options)
        assert "Runs scored 2 of 4" in pages[0]
        stale = (out / "result.json").read_bytes()
        result = resume(out)
    assert result.exit_code == 0 and result.spent_tokens == server.tokens
    # As if the resumed study had been killed before it wrote its result.
    (out / "result.json").write_bytes(stale)
    assert "Runs scored 4 of 4" in Page(report(out)).text


def test_a_reference_that_lean_ends_early_is_the_start_of_the_default_run(tasks, tmp_path):
    numbers = itertools.count()
    script = cast(lambda _: bash(f"cat missing-{next(numbers)}.csv"), Plan=lambda _: {"adopt": []})
    with ScriptedServer(script) as server:
        options = {**server.options, "tables": WEAK["models"]}
        result = study(HEADLINE, tasks=tasks(1), skip=ONLY_LEAN, out=tmp_path / "out", **options)
    folder = StudyFolder(result.out)
    [group] = folder.plan().groups()
    whole, ended = (folder.run(group, arm.id).rollout("reference").trajectory for arm in group.arms)
    assert (len(whole.steps), ended.steps) == (6, whole.steps[:2])
    assert result.spent_tokens == server.tokens
