"""benchmarks/recurring.py and gepa_peer.py. The model is scripted, so the scores show plumbing only."""

import importlib
import json
from pathlib import Path

import pytest
from scenes import WEAK_TOML, cast
from scripted import Failure, ScriptedServer

import optimizer
from harness_components.load import base
from optimizer.errors import HarnessoptError
from optimizer.models.model import estimate_tokens
from optimizer.studies.results import read_results

FAMILIES = ["starter/missing-names", "jobs/weekly-sales"]


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.chdir(tmp_path)
    return importlib.import_module


def at(server):
    return ["--model", "openai/scripted", "--api-base", server.url]


def row(arm, task, score, **more):
    usual = {"model": "openai/scripted", "status": "completed", "tokens": 100, "learning_tokens": 0}
    named = {"harness": arm, "task": task, "family": task.partition("@")[0], "score": score}
    return usual | named | {"doubts": False, "drifts": task.endswith("@4"), "learned_on": None} | more


def test_arms_add_rows_to_one_file_and_go_on_after_a_failure(script, tmp_path):
    main, out = script("recurring").main, tmp_path / "out"
    command = ["run", str(out), "base", *FAMILIES, "--seeds", "7-8"]
    with ScriptedServer(lambda request: Failure(401)) as server:
        with pytest.raises(HarnessoptError):
            main([*command, *at(server)])
        server.script = cast(lambda request: "I cannot.")
        main([*command, *at(server)])
        paid = len(server.requests)
        main([*command, *at(server)])
        assert len(server.requests) == paid
        (tmp_path / "ready" / FAMILIES[0]).mkdir(parents=True)
        (tmp_path / "ready" / FAMILIES[0] / "instructions.md").write_text("Be ready.")
        (tmp_path / "ready" / f"{FAMILIES[0]}.json").write_text('{"learning_tokens": 77}')
        main(["run", str(out), "given", FAMILIES[0], "--seeds", "7", "--harnesses", "ready", *at(server)])
        assert "Be ready." in server.requests[-1].system
    rows = script("recurring_runs").read_rows(out)
    tasks = [f"{family}@{seed}" for seed in (7, 8) for family in FAMILIES]
    assert [each["task"] for each in rows] == [*tasks, tasks[0]]
    assert [each["drifts"] for each in rows] == [False, False, False, True, False]
    assert [each["learning_tokens"] for each in rows] == [0, 0, 0, 0, 77]
    assert None not in [each["seconds"] for each in rows]
    assert sum(each.tokens for each in read_results(out / "results.csv")) == server.tokens
    assert optimizer.analyze(out / "results.csv")


def test_an_arm_that_learned_nothing_shares_the_runs_of_the_base(script, tmp_path):
    main, out = script("recurring").main, tmp_path / "out"
    base().write(tmp_path / "same" / FAMILIES[0])
    with ScriptedServer(cast(lambda request: "I cannot.")) as server:
        main(["run", str(out), "base", FAMILIES[0], "--seeds", "7", *at(server)])
        paid = len(server.requests)
        main(["run", str(out), "given", FAMILIES[0], "--seeds", "7", "--harnesses", "same", *at(server)])
    first, second = script("recurring_runs").read_rows(out)
    assert (len(server.requests), second["harness"], second["folder"]) == (paid, "given", first["folder"])


def test_the_table_pairs_arms_and_tells_loud_from_silent(script, tmp_path, capsys):
    for family, score, more in [
        ("a", 100, {}),
        ("b", 0, {"status": "no_deliverable"}),
        ("c", 50, {"doubts": True}),
        ("d", 50, {}),
    ]:
        for each in (
            row("base", f"jobs/{family}@4", 20),
            row("base", f"jobs/{family}@5", 90),
            row("self-edit", f"jobs/{family}@4", score, learning_tokens=5000, **more),
        ):
            script("recurring_runs").save_row(tmp_path, each)
    script("recurring").main(["table", str(tmp_path)])
    [line] = [line for line in capsys.readouterr().out.splitlines() if "self-edit" in line]
    tasks, score, tokens, learning, gain, on_stock, worse, drifted = map(str.strip, line.split("|")[3:-1])
    assert (tasks, tokens, learning, on_stock) == ("4", "100", "5,000", "")
    assert score.startswith("50.0 (") and gain.startswith("+30.0 (")
    assert (worse, drifted) == ("1 of 4 (25%)", "1 / 2 / 1")


@pytest.mark.slow
def test_gepa_gets_the_labels_and_the_tokens_of_self_edit_and_pays_nothing_twice(script, tmp_path):
    pytest.importorskip("gepa")
    (tmp_path / "harnessopt.toml").write_text(WEAK_TOML)
    family, out = FAMILIES[1], tmp_path / "out"
    own = row("self-edit", f"{family}@9", 0, learning_tokens=1, learned_on=f"{family}@1-4")
    script("recurring_runs").save_row(out, own)
    agent = cast(lambda request: "I cannot.")
    with ScriptedServer(lambda request: agent(request) if request.system else "```\nTry.\n```") as server:
        notes = out / "gepa" / "openai-scripted" / f"{family}.json"
        for _ in range(2):
            notes.unlink(missing_ok=True)
            script("gepa_peer").main([str(out), family, *at(server)])
            assert json.loads(notes.read_text())["learning_tokens"] == server.tokens
    [reflection] = [request for request in server.requests if not request.system]
    assert reflection.prompt.count("Failed checks:") == 3 and "Try." in server.requests[-1].system
    assert reflection.body["max_tokens"] == 2048 < 8192 - estimate_tokens(reflection.prompt)
