"""What holds for the API's functions alike."""

import gc
import pickle

import pytest
from scenes import cast, works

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
