"""Profiles: declared, or measured once and cached."""

import asyncio
import json
from contextlib import closing

import pytest
from scenes import WEAK, cast, passes_trial, trial_answer, works
from scripted import Failure, Reply, ScriptedServer

import optimizer
from optimizer.models import gateway, trials
from optimizer.models.budget import Budget
from optimizer.models.connect import Models, look_up
from optimizer.models.embedded import launch
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import ModelSettings
from optimizer.models.profile import Profiles, default_steps, profile_of
from optimizer.rollouts.folder import RunFolder
from optimizer.rollouts.profiles import resolve_profiles
from optimizer.rollouts.run import Resources
from optimizer.runs.result import RunFailedError
from optimizer.settings import load_settings


def resolve(server, budget=None, **options):
    async def resolving():
        settings = load_settings(**server.options | options)
        resources = await Resources.gather(settings, Models(), editing=True)
        with closing(Ledger(":memory:")) as ledger:
            return await resolve_profiles(resources, Gateway(ledger, budget))

    return asyncio.run(resolving())


def answers(*answer):
    return lambda request: trial_answer(*answer)


def asked(server):
    return [(request.model, request.schema) for request in server.requests]


def test_each_role_is_measured_for_what_it_needs_and_only_once(library_home):
    roles = {"editor": "openai/editor", "judge": "openai/judge"}
    with ScriptedServer(cast(lambda request: "ok")) as server:
        first = resolve(server, **roles)
        assert asked(server) == [
            ("editor", "CodeTrial"),
            *[("judge", "JudgeTrial")] * 2,
            ("scripted", "CodeTrial"),
        ]
        assert resolve(server, **roles) == first
    assert asked(server)[4:] == [("editor", None), ("judge", None)]
    assert (first.agent.agentic, first.editor.agentic, first.judge.judges, first.notes) == (
        True,
        True,
        True,
        (),
    )
    assert first.judge.sources == {"agentic": "assumed", "judges": "measured"}
    assert min(request.body["max_tokens"] for request in server.requests[:4]) > 4000
    assert not any(server.url in path.read_text() for path in library_home.rglob("*.json"))


def test_runs_that_start_side_by_side_measure_once():
    async def together(model):
        tags = [CallTag(str(number), "agent", "profile") for number in range(4)]
        return await asyncio.gather(*(trials.measure(Gateway(ledger), model, "agentic", tag) for tag in tags))

    with ScriptedServer(passes_trial) as server, closing(Ledger(":memory:")) as ledger:
        passed = asyncio.run(together(look_up("openai/scripted", ModelSettings(api_base=server.url))))
    assert (passed, len(server.requests)) == ([True] * 4, 1)


def test_the_same_name_at_another_endpoint_is_another_model():
    with ScriptedServer(cast(works)) as able, ScriptedServer(cast(works, CodeTrial=answers(1, 2, 3))) as weak:
        assert resolve(able).agent.agentic and not resolve(weak).agent.agentic


@pytest.mark.parametrize("judge", [answers(*"BBB"), answers(*"BAA"), lambda request: "Both are good."])
def test_a_judge_must_be_right_in_both_orders(judge):
    with ScriptedServer(cast(works, JudgeTrial=judge)) as server:
        profiles = resolve(server)
        assert resolve(server) == profiles
        overruled = resolve(server, models={"openai/scripted": {"judges": True}})
    [note] = profiles.notes
    assert not profiles.judge.judges and "failed its trial" in note and "judges = true" in note
    assert overruled.judge.judges and not overruled.notes


@pytest.mark.parametrize(
    ("reply", "budget", "words"),
    [
        (Failure(400, "Not on a Sunday"), None, "Not on a Sunday"),
        (Reply('{"working": "Fir', finish_reason="length"), None, "cut off"),
        (Reply(finish_reason="length"), None, "cut off"),
        ("never asked", 10, "budget is spent"),
    ],
)
def test_a_trial_that_shows_nothing_is_reported_and_not_cached(library_home, reply, budget, words):
    with ScriptedServer(lambda request: reply) as server:
        profiles = resolve(server, Budget(budget))
    assert profiles.judge.sources == {"agentic": "assumed", "judges": "assumed"}
    assert len(profiles.notes) == 2 and all("failed" in note and words in note for note in profiles.notes)
    assert not list(library_home.rglob("*.json"))


def test_a_model_that_rambles_to_its_full_length_fails():
    with ScriptedServer(lambda request: Reply("and " * 100, finish_reason="length")) as server:
        assert not resolve(server, models={"openai/scripted": {"max_output_tokens": 100}}).agent.agentic


def test_a_cache_that_is_damaged_or_cannot_be_written_costs_only_a_new_trial(library_home, monkeypatch):
    with ScriptedServer(passes_trial) as server:
        first = resolve(server)
        for path in library_home.rglob("*.json"):
            path.write_text("{")
        assert resolve(server) == first
        monkeypatch.setenv("HARNESSOPT_HOME", str(path))
        assert resolve(server) == first and len(server.requests) == 9


@pytest.mark.parametrize("status", [401, 503])
@pytest.mark.parametrize("table", [{}, {"agentic": True, "judges": True}])
@pytest.mark.parametrize("role", ["editor", "judge"])
def test_a_model_that_cannot_be_used_shows_before_any_rollout(play, monkeypatch, role, table, status):
    monkeypatch.setattr(gateway, "ATTEMPTS", 1)
    script = cast(works)
    with pytest.raises(RunFailedError, match="openai/other") as failed:
        play(
            lambda request: Failure(status) if request.model == "other" else script(request),
            **{role: "openai/other"},
            models={"openai/other": table},
        )
    assert set(failed.value.result.tokens.by_stage) <= {"profile"}


def test_optimize_books_stores_and_reports_what_it_measured(play, tmp_path):
    weak = cast(works, CodeTrial=answers(1, 2, 3), Plan=lambda request: {"adopt": [], "write": "nothing"})
    result, _ = play(weak, out=tmp_path / "out")
    stored = RunFolder(tmp_path / "out").load(Profiles, "profiles")
    assert (stored.agent.agentic, stored.editor.room, stored.judge.judges) == (False, 32_768 // 12, True)
    assert stored.notes and set(stored.notes) <= set(result.warnings)
    assert 0 < result.tokens.by_stage["profile"] < 700
    setup = json.loads((tmp_path / "out/state/setup/setup.json").read_text())
    assert setup["max_steps"] == 100


@pytest.mark.parametrize("options", [{}, WEAK])
def test_run_makes_no_call_but_the_agents(play, options):
    result, server = play(works, "run", **options)
    assert len(server.requests) == 2 and set(result.tokens.by_stage) == {"reference"}


def test_doctor_shows_each_roles_profile():
    options = {"judge": "openai/judge", "models": {"openai/scripted": {"agentic": True}}}

    def shown():
        return {check.name: check for check in optimizer.doctor(**server.options, **options).checks}

    with ScriptedServer(cast(lambda request: "ok", JudgeTrial=answers(*"BBB"), Capital=str)) as server:
        assert "the first `optimize` measures it" in shown()["judge profile"].detail
        resolve(server, **options)
        checks = shown()
    assert "agentic = true (declared)" in checks["editor profile"].detail
    assert "judges = false (measured)" in checks["judge profile"].detail


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("local", {}, (False, False, 8192 // 12, 6)),
        ("local:HuggingFaceTB/SmolLM2-135M-Instruct", {}, (False, False, 8192 // 12, 6)),
        ("local", {"agentic": True}, (True, False, 8192 // 4, 100)),
        ("local:HuggingFaceTB/SmolLM3-3B", {}, (False, False, 16_384 // 12, 10)),
        ("local:owner/other", {}, (True, True, 8192 // 4, 100)),
        ("openai/gpt-4", {"context_window": 8192}, (True, True, 8192 // 4, 100)),
    ],
)
def test_only_what_is_declared_makes_a_model_weak_without_a_trial(name, table, expected):
    model = look_up(name, ModelSettings(**table))
    profile = profile_of(model)
    assert (profile.agentic, profile.judges, profile.room, default_steps(model)) == expected


@pytest.mark.slow
@pytest.mark.skipif(not launch.installed(), reason="needs the `local` extra")
@pytest.mark.parametrize("name", ["local:HuggingFaceTB/SmolLM2-135M-Instruct", "local"])
def test_the_smallest_real_models_fail_both_trials(name):
    async def measure():
        async with Models() as models:
            model = await models.connect(name, ModelSettings())
            return [
                await trials.measure(Gateway(ledger), model, ability, CallTag(ability, "agent", "profile"))
                for ability in trials.QUESTIONS
            ]

    with closing(Ledger(":memory:")) as ledger:
        passed = asyncio.run(measure())
        print(*(f"{row['key']}, {row['seconds']:.0f} s: {row['reply']}" for row in ledger.rows()), sep="\n")
        assert passed == [False, False] and ledger.bill()[0].total < 1500
