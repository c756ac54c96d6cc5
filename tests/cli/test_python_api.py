"""What holds for the API's functions alike."""

import gc
import json
import os
import pickle
import subprocess
import sys

import pytest
from scenes import cast, works
from scripted import ScriptedServer

import optimizer


@pytest.mark.parametrize("name", optimizer.__all__)
def test_a_function_goes_by_its_own_name_and_can_be_sent_to_another_process(name):
    function = getattr(optimizer, name)
    assert function.__name__ == name
    assert pickle.loads(pickle.dumps(function)) is function


def test_a_tilde_is_the_home_folder_unless_it_starts_a_file_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name in ("r.csv", "~$r.csv"):
        (tmp_path / name).write_text("model,harness,task,score\nm,h,t,1", encoding="utf-8")
    assert optimizer.read("~/r.csv") == optimizer.read("~$r.csv")
    assert optimizer.analyze("~/r.csv").rows == 1
    assert optimizer.export_cases("~/cases.json") == optimizer.import_cases("~/cases.json") == 0
    assert (tmp_path / "cases.json").exists()


def test_a_run_leaves_the_garbage_collector_as_it_was(play):
    before = gc.get_threshold(), gc.isenabled()
    play(cast(works))
    assert (gc.get_threshold(), gc.isenabled()) == before


HOST = """
import gc, json, os, sys
import optimizer
from optimizer.models.provider import litellm

gc.freeze()
before = dict(os.environ)
prices = set(litellm().model_cost)
result = optimizer.run("Say hello.", **json.loads(sys.argv[1]))
assert result.tokens.total and result.usd is None and set(litellm().model_cost) == prices
assert gc.get_freeze_count()
assert dict(os.environ) == before | {"LITELLM_OFFLINE_MODE": "true"}
"""


def test_a_calling_program_keeps_its_variables_its_frozen_objects_and_litellms_prices(tmp_path):
    (tmp_path / ".env").write_text("FROM_A_FILE=1", encoding="utf-8")
    env = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    with ScriptedServer(lambda _: "Hello.") as server:
        command = [sys.executable, "-c", HOST, json.dumps(server.options)]
        subprocess.run(command, cwd=tmp_path, env=env | {"LITELLM_MODE": "DEV"}, check=True)
