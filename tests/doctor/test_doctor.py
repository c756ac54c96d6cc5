"""The checkup, on set-ups that work and on each way in which one does not."""

import json
import os
import shutil

import pytest
from click.testing import CliRunner
from scripted import Failure, ScriptedServer, call, steps

from optimizer import doctor
from optimizer.api import doctor as checkup
from optimizer.cli.main import cli
from optimizer.models import gateway
from optimizer.models.embedded import launch


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Importing the real libraries takes a second, so one test alone does.
    monkeypatch.setattr(checkup, "_LIBRARIES", "json")


def sound(request):
    if request.schema:
        return {"city": "Paris"}
    return steps(request, call("look_up", door="north"), f"The code is {request.last}.")


def examine(script=sound, **options):
    with ScriptedServer(script) as server:
        result = doctor(**server.options, **options)
    return result, {check.name: check for check in result.checks}, server


def test_a_working_set_up_costs_three_calls_and_leaves_nothing(tmp_path, library_home, monkeypatch):
    monkeypatch.setattr(checkup, "_LIBRARIES", "docx, openpyxl, pandas, documents")
    result, checks, server = examine()
    assert (result.exit_code, len(server.requests), result.tokens.total) == (0, 3, server.tokens)
    found = "32,768 (assumed); native tool calls work; it follows a schema; price unknown"
    assert found in checks["agent model"].detail
    assert "input_price" in checks["agent model"].fix and checks["sandbox"].state == "ok"
    assert not [*tmp_path.iterdir(), *library_home.iterdir()]


def test_each_model_is_checked_with_its_own_settings(tmp_path):
    table = '[models."openai/big"]\ncontext_window = 100000\ninput_price = 1\noutput_price = 2\n'
    (tmp_path / "harnessopt.toml").write_text(table, encoding="utf-8-sig")
    _, checks, server = examine(
        lambda r: Failure(400, "It does not support tools") if r.tools else sound(r), editor="openai/big"
    )
    assert checks["editor model"].state == "ok" and "judge model" not in checks
    assert "100,000; no native tool calls" in checks["editor model"].detail
    assert {request.model for request in server.requests} == {"scripted", "big"}


@pytest.mark.parametrize(
    ("fault", "state", "words"),
    [
        (lambda r: r.turn and Failure(400, "Roles must alternate"), "failed", "Roles must alternate"),
        (lambda r: r.turn and "I do not know.", "note", "did not use the result"),
        (lambda r: r.tools and "look_up(door='north')", "note", "called none"),
        (lambda r: r.tools and Failure(422, "Extra inputs are not permitted"), "note", "fenced code"),
        (lambda r: r.schema and "It is Paris.", "note", "do not follow a schema"),
        (lambda r: not r.tools and Failure(400, "No grammar"), "failed", "No grammar"),
    ],
)
def test_a_fault_that_one_call_would_not_show_is_found(fault, state, words):
    check = examine(lambda request: fault(request) or sound(request))[1]["agent model"]
    assert check.state == state and words in check.detail


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "check OPENAI_API_KEY"), (404, "name"), (503, "server is up")]
)
def test_a_model_that_cannot_be_used_fails_with_its_fix(monkeypatch, status, advice):
    monkeypatch.setattr(gateway, "ATTEMPTS", 1)
    result, checks, _ = examine(lambda request: Failure(status))
    assert result.exit_code == 1 and advice in f"{checks['agent model'].detail} {checks['agent model'].fix}"


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"budget_usd": 1}, "agent model"),
        ({"agent": "nonesuch"}, "agent"),
        ({"agent": "command:no-such-program"}, "agent"),
        ({"sandbox": "nonesuch"}, "sandbox"),
        ({"harness": "nonesuch"}, "harness"),
    ],
)
def test_what_a_run_would_refuse_fails(options, name):
    result, _, _ = examine(**options)
    assert [check.name for check in result.checks if check.state == "failed"] == [name]


def test_a_library_that_the_agents_python_lacks_is_named(monkeypatch):
    monkeypatch.setattr(checkup, "_LIBRARIES", "nonesuch")
    result, checks, _ = examine()
    assert result.exit_code == 1 and "No module named 'nonesuch'" in checks["sandbox"].detail


def test_what_is_optional_never_fails(library_home, monkeypatch):
    (library_home / "library.db").write_text("not a database " * 20, encoding="utf-8")
    which = shutil.which
    absent = ("git", "soffice", "libreoffice", "codex")
    monkeypatch.setattr(
        shutil, "which", lambda name, **k: None if os.fspath(name).endswith(absent) else which(name, **k)
    )
    result, checks, _ = examine(allow_network=True, search_provider="tavly")
    assert result.exit_code == 0
    assert {checks[name].state for name in ("library", "search", "git", "LibreOffice", "codex")} == {"note"}


def test_the_embedded_model_is_neither_downloaded_nor_started(tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    from optimizer.models.embedded import weights

    monkeypatch.setattr(launch, "launch", None)
    monkeypatch.setattr(weights, "fetch", None)
    monkeypatch.setattr(weights, "cached", lambda source: tmp_path / "cached.gguf")
    monkeypatch.setattr(launch, "installed", lambda: True)
    assert doctor().checks[1].state == "note"
    (tmp_path / "cached.gguf").touch()
    assert doctor().checks[1].state == "ok"
    assert doctor(model="local:./absent.gguf").exit_code == 1
    monkeypatch.setattr(launch, "installed", lambda: False)
    assert "xllamacpp" in doctor().checks[1].fix


def test_the_command_reports_a_broken_settings_file(tmp_path):
    (tmp_path / "harnessopt.toml").write_text('modle = "x"', encoding="utf-8")
    plain, as_json = (CliRunner().invoke(cli, ["doctor", *flag]) for flag in ([], ["--json"]))
    assert plain.exit_code == as_json.exit_code == 1
    assert "Did you mean model?" in plain.stdout and "cannot run" in plain.stdout
    assert json.loads(as_json.stdout)["checks"][0]["state"] == "failed"
