import pytest
from scripted import ScriptedServer, bash, steps

from office_tasks import task_names
from optimizer import run
from optimizer.api.score import score


def look_and_answer(request):
    return steps(request, bash("find . -type f -not -path '*/.*'"), "The difference is 40.")


def test_a_final_message_is_graded_where_officebench_wants_it(public, tmp_path):
    task = f"{public}/officebench#1-10/0"
    with ScriptedServer(look_and_answer) as server:
        run(task, out=tmp_path / "out", **server.options)
    assert "data/score.xlsx" in server.requests[-1].last
    assert score(task, tmp_path / "out").score == 100


@pytest.mark.slow
def test_every_public_task_runs_without_showing_its_grading(public, tmp_path):
    names = task_names(str(public))
    assert len(names) == 24
    for number, name in enumerate(names):
        out = tmp_path / str(number)
        with ScriptedServer(look_and_answer) as server:
            result = run(name, out=out, **server.options)
        assert result.status in ("completed", "no_deliverable"), name
        seen = server.requests[-1].text
        assert not [word for word in ("golden", "evaluate_", "PASS if", "rubric.json") if word in seen], name
        assert score(name, out).score is not None, name
