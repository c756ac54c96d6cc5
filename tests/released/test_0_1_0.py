"""What version 0.1.0 stored must keep opening.

That version wrote the archive against a scripted model, so it must never be made again with a later one.
`done` is a finished run, and `home` the library that it left. `large` and `small`, named for their
models' contexts, were killed in their first probe. SERVER stands for the model's address.
"""

import tarfile
from pathlib import Path

import pytest
from scenes import TOTAL, cast, is_editor, works
from scripted import ScriptedServer

from harness_components.load import load
from optimizer import list_cases, report, resume

ADOPTED = ("starter-script", "stop-on-delivery")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_finished_run_its_harness_and_its_library_open(released, monkeypatch):
    monkeypatch.setenv("HARNESSOPT_HOME", str(released / "home"))
    result = resume(released / "done")
    assert (result.status, result.adopted) == ("improved", ADOPTED)
    assert result.deliverables[0].read_text().strip() == TOTAL
    assert ADOPTED[0] in report(released / "done").read_text(encoding="utf-8")
    assert set(load(released / "done" / "harness").of_kind("guard")) == set(ADOPTED)
    assert [case.id for case in list_cases()] == [result.case]


@pytest.mark.parametrize(("name", "adopted", "paid"), [("large", ("act",), 4), ("small", ADOPTED, 2)])
def test_a_killed_run_resumes_and_pays_for_no_finished_call_again(released, name, adopted, paid):
    manifest = released / name / "run.json"
    with ScriptedServer(cast(works)) as server:
        settings = manifest.read_text(encoding="utf-8").replace("SERVER", server.url)
        manifest.write_text(settings, encoding="utf-8")
        result = resume(released / name)
    assert (result.status, result.adopted) == ("improved", adopted)
    assert result.deliverables[0].read_text().strip() == TOTAL
    assert (result.tokens.calls, result.tokens.lost_calls) == (paid + len(server.requests), 1)
    # Made again, the reference would deliver, since this agent always works.
    assert not result.reference.deliverables
    assert not any(is_editor(request) or request.schema == "Plan" for request in server.requests)
