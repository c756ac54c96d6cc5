"""What ships has run, and the user hears all that the agent did and said."""

import json

import pytest
from click.testing import CliRunner
from scenes import ADD_UP, TOTAL, cast, edit, is_editor, narrates, prefers, sales, sums, works, writes
from scripted import Failure, Reply, ScriptedServer, bash, steps

from harness_components.load import base, load
from optimizer.cli.main import cli

ACT = edit("act", {"tools.md": "Act now."})
SCRIPT = {"scripts/add.py": "print(sum(float(line.split(',')[1]) for line in list(open('sales.csv'))[1:]))"}


def test_caveats_answer_and_deleted_files_reach_terminal_result_and_page(tmp_path):
    inputs, out = sales(tmp_path / "in"), tmp_path / "out"
    (inputs / "old.csv").write_text("stale")
    work = bash(f"{ADD_UP}; rm old.csv; echo >> sales.csv")
    closing = "The clinic is the weakest.\nI left out one unreadable row."
    with ScriptedServer(lambda request: steps(request, work, closing)) as server:
        options = f"--input {inputs} --out {out} --model openai/x --api-base {server.url}".split()
        printed = CliRunner().invoke(cli, ["run", "Save the sum and name the weakest client", *options])
    result = json.loads((out / "result.json").read_text())
    expected = {"made": ["total.txt"], "changed": ["sales.csv"], "deleted": ["old.csv"], "message": closing}
    assert {name: result["handover"][name] for name in expected} == expected
    assert (result["basis"], result["harness"]) == ("unverified", str(out / "harness"))
    for text in (printed.stdout, (out / "report.html").read_text()):
        assert all(part in text for part in ("old.csv", *closing.splitlines(), "Check it yourself"))
    assert len(server.requests) == 2, "a run with no guard makes no call but the agent's"


@pytest.mark.parametrize("command", ["run", "optimize"])
def test_saying_done_is_not_doing_it(play, command):
    result, _ = play(cast(lambda request: "Done."), command, task="Make one file per client.")
    assert (result.status, result.exit_code, result.handover.message) == ("no_deliverable", 1, "Done.")


@pytest.mark.parametrize(
    ("task", "status"), [("Save the sum as total.txt", "no_deliverable"), ("Sum sales.csv", "completed")]
)
def test_words_do_not_stand_in_for_a_file_that_the_task_names(play, task, status):
    result, _ = play(lambda request: steps(request, bash("cat sales.csv"), "It is 7."), "run", task=task)
    assert (result.status, result.deliverables[0].read_text()) == (status, "It is 7.\n")


def test_an_editor_whose_request_is_refused_costs_no_deliverable(play):
    result, _ = play(cast(works, lambda request: Failure(400, "content policy")))
    assert (result.status, result.editor_failed) == ("kept_reference", True)


def test_a_merged_harness_that_delivers_nothing_is_not_handed_over(play):
    def agent(request):
        rules = sum(rule in request.system for rule in ("First rule", "Second rule"))
        return works(request) if rules == 1 else narrates(request)

    edits = (
        edit("one", {"tools.md": "First rule."}),
        edit("two", {"memory.md": "Second rule."}, scope="domain"),
    )
    result, _ = play(cast(agent, writes(*edits)))
    assert result.rollouts[-1].id == "final" and result.adopted == ("one",)
    assert load(result.harness).hash == result.rollouts[1].harness


def test_a_dearer_harness_of_equal_quality_is_not_handed_over(play):
    result, _ = play(cast(sums("12", "13"), writes(ACT)))
    assert (result.status, load(result.harness)) == ("improved", base())
    assert "no better and no cheaper" in result.summary


def test_an_edit_that_states_the_right_answer_is_refused_once_that_is_known(play, library_home):
    editor = writes(edit("tell", {"memory.md": "Act now: the sum is 48,213.75."}))
    result, _ = play(cast(sums("51000", TOTAL), editor, judge=prefers(TOTAL)), rounds=1)
    assert [(each.verdict, each.holds_answer) for each in result.edits] == [("invalid", True)]
    assert (result.status, load(result.harness)) == ("better_rerun", base())
    assert all(b"213.75" not in file.read_bytes() for file in library_home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("use", "ran"),
    [
        ("cat .harness/scripts/add.py", False),
        ("python -c \"print(open('.harness/scripts/add.py').read())\"", False),
        ("wc -l .harness/scripts/add.py && python -V", False),
        ("cd . && python3 -u .harness/scripts/add.py", True),
        ("PYTHONPATH=.harness/scripts python -c 'import add'", True),
    ],
)
def test_reading_a_script_is_not_running_it(play, use, ran):
    def agent(request):
        return steps(request, bash(f"{use}; {ADD_UP}"), "Done.") if "add.py" in request.system else "No."

    result, _ = play(cast(agent, writes(edit("add", SCRIPT))))
    assert [(each.came_into_play, each.verdict == "helped") for each in result.edits] == [(ran, ran)]


def test_a_later_probe_is_set_against_the_current_baseline(play):
    def editor(request):
        again = "Edits tried on this task before" in request.prompt
        return writes(edit("more", {"memory.md": "More."}) if again else ACT)(request)

    result, _ = play(cast(sums("12", "13"), editor, judge=prefers("13")), rounds=2)
    verdicts = [(each.against, each.verdict) for each in result.edits]
    assert verdicts == [("reference", "helped"), ("probe-behavior", "no_effect")]


def test_the_editor_can_replay_a_guard_against_the_recorded_run(play):
    guard = (
        "def before_finish(e):\n"
        "    seen = e['requested'], len(e['history']), open('total.txt').read().strip()\n"
        "    return {'action': 'block', 'text': str(seen)}"
    )

    def editor(request):
        calls = [
            ("write", {"path": "g.py", "content": guard}),
            ("bash", {"command": "python replay.py g.py"}),
        ]
        return Reply(calls=calls) if not request.turn else "Seen."

    _, server = play(cast(works, editor))
    seen = next(request.last for request in server.requests if is_editor(request) and request.turn)
    assert f"step 2, before_finish: block: (['total.txt'], 1, '{TOTAL}')" in seen
