"""Each new result gets its page once, however the work ended."""

import pytest
from scenes import INSTRUCTION, TOTAL, cast, sales, works
from scripted import Failure, ScriptedServer

import optimizer
from optimizer.api import pages
from optimizer.runs.result import RunFailedError


@pytest.fixture
def written(monkeypatch):
    """The folders whose page was written, in order."""
    folders = []
    monkeypatch.setattr(pages, "report", lambda folder: folders.append(optimizer.report(folder).parent))
    return folders


@pytest.fixture
def tasks(tmp_path):
    for name in ("sums", "totals"):
        task = sales(tmp_path / "tasks" / name / "inputs").parent
        (task / "task.md").write_text(INSTRUCTION, encoding="utf-8")
        (task / "grading").mkdir()
        checks = f"checks: [{{kind: number, file: total.txt, value: {TOTAL}}}]"
        (task / "grading" / "checks.yaml").write_text(checks, encoding="utf-8")
    return tmp_path / "tasks"


def test_a_failed_run_has_a_page_which_only_a_new_result_replaces(tasks, tmp_path, written):
    out = tmp_path / "out"
    with ScriptedServer(lambda request: Failure(401, "no such key")) as server:
        with pytest.raises(RunFailedError):
            optimizer.run(tasks / "sums", out=out, **server.options)
        assert "The run broke off" in (out / "report.html").read_text(encoding="utf-8")
        server.script = cast(works)
        assert optimizer.resume(out) == optimizer.resume(out)
    assert written == [out, out]
    assert TOTAL in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["stream", "study"])
def test_each_inner_run_gets_one_page_before_the_page_that_links_to_it(tasks, tmp_path, written, kind):
    out = tmp_path / "out"
    with ScriptedServer(cast(works)) as server:
        if kind == "stream":
            optimizer.run(tasks, out=out, **server.options)
        else:
            skip = ["all-stock", "best-of-n", "noise-floor"]
            optimizer.study("self-edit", tasks=str(tasks / "sums"), skip=skip, out=out, **server.options)
    runs = sorted(manifest.parent for manifest in out.rglob("run.json"))
    assert len(runs) == 2
    assert (sorted(written[:-1]), written[-1]) == (runs, out)


def test_a_stream_warns_of_a_tasks_page_that_cannot_be_written(tasks, tmp_path):
    def agent(request):
        (tmp_path / "out" / "tasks" / "0001" / "report.html").mkdir(exist_ok=True)
        return works(request)

    with ScriptedServer(cast(agent)) as server:
        batch = optimizer.run(tasks, out=tmp_path / "out", **server.options)
    assert batch.status == "completed" and "report.html could not be written" in batch.summary
