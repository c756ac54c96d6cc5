"""The stock guards, all together, in the built-in agent. The task is often misread on purpose."""

import pytest
from scenes import cast
from scripted import bash, steps
from trajectory.runs import archive, picture, word

from harness_components.edit import apply
from harness_components.load import base, stock
from optimizer.agents.guards import MOST_REWINDS
from optimizer.rollouts.folder import RunFolder
from optimizer.trajectory.expectations import Expectations

GUARDS = {
    path: text
    for path, text in apply(base(), stock()).files.items()
    if path.startswith("guards/") and "reopen" not in path
}


def put(name, content):
    return bash(f"python -c \"open('{name}', 'wb').write(bytes.fromhex('{content.hex()}'))\"")


@pytest.fixture
def act(play):
    """Gives the rollout of an agent that sends these replies in order, or follows a script."""

    def act(name, *replies, script=None, files=GUARDS, reading=(), **options):
        queue = iter(replies)
        reading = {"saves": [name] if name else [], "asks": "new file", **dict(reading)}
        agent = cast(script or (lambda request: next(queue, "Done.")), TaskReading=lambda request: reading)
        task = f"From sales.csv, make {name} with the columns client and tax, one per line."
        result, _ = play(agent, "run", task=task, files=files, **options)
        rollout = RunFolder(result.out).rollout("reference")
        assert not [a for step in rollout.trajectory.steps for a in step.guards if a.action == "error"]
        return rollout

    return act


def rewound(rollout):
    return [step.number for step in rollout.trajectory.steps if step.rewound]


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("chart.png", put("chart.png", picture())),
        ("all.zip", put("all.zip", archive())),
        ("late.csv", bash("echo client,tax > late.csv")),
        ("late.json", bash("echo [] > late.json")),
        ("late.txt", bash("touch late.txt")),
        ("copy.csv", bash("cp sales.csv copy.csv")),
        ("old.csv", put("old.csv", "client,tax\nZoë,1\n".encode("cp1252"))),
        ("none.csv", bash("echo other,header > none.csv")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_may_be_right_is_never_rewound(act, name, call):
    rollout = act(name, call, reading={"columns": ["client", "tax"]})
    assert (rewound(rollout), len(rollout.trajectory.steps), rollout.deliverables) == ([], 2, (name,))


@pytest.mark.parametrize("context_window", [4096, 200_000])
@pytest.mark.parametrize(
    ("name", "parts"), [("report.md", ["# Title", "row", "row", "End."]), ("all.json", ["[", "1,", "2", "]"])]
)
def test_a_file_that_is_built_step_by_step_is_left_to_grow(act, name, parts, context_window):
    rollout = act(name, *(bash(f"echo '{part}' >> {name}") for part in parts), context_window=context_window)
    assert (rollout.files / name).read_text().splitlines() == parts
    assert rollout.trajectory.stop == "finished"


def test_the_run_ends_when_the_agent_repeats_its_delivery_unless_it_owes_an_answer(act):
    write = bash("echo 7 > n.txt")
    rollout = act("n.txt", write, write, bash("rm n.txt"))
    assert (rollout.trajectory.stop, rollout.deliverables) == ("guard", ("n.txt",))
    rollout = act("n.txt", write, write, "It is 7.", reading={"asks": "file and question"})
    assert rollout.trajectory.final_message == "It is 7."


@pytest.mark.parametrize(
    ("name", "sound", "spoil"),
    [
        ("n.txt", b"7", "python -c \"open('n.txt', 'w').write(7)\""),
        ("n.txt", b"A\nB", "echo \"['A', 'B']\" > n.txt"),
        ("m.docx", word("Hello"), "echo Hello > m.docx"),
    ],
    ids=["crash", "printed list", "no document"],
)
def test_a_step_that_spoils_a_sound_file_is_undone(act, name, sound, spoil):
    rollout = act(name, put(name, sound), bash(spoil))
    assert (rewound(rollout), (rollout.files / name).read_bytes()) == ([2], sound)


def test_other_columns_than_expected_are_tried_again_twice_and_then_stand(act):
    tries = (bash(f"printf 'a,b\\n{n},2\\n' > o.csv") for n in range(3))
    rollout = act("o.csv", *tries, reading={"columns": ["client", "tax"]})
    assert (rewound(rollout), (rollout.files / "o.csv").read_text()) == ([1, 2], "a,b\n2,2\n")
    assert "the task names client, tax" in rollout.trajectory.steps[2].calls[0].output


def test_a_doubt_is_told_once(act):
    rollout = act("o.csv", bash("echo client > o.csv"), bash("echo client,tax > o.csv"))
    first, second, _ = rollout.trajectory.steps
    assert "o.csv has a header and no rows" in first.calls[0].output and not second.guards


def test_a_failing_test_run_reaches_an_agent_that_asks_again(act):
    def agent(request):
        return steps(request, bash("echo 1 failed; false"), f"I saw: {request.last}")

    rollout = act("", script=agent, reading={"asks": "question"})
    assert rewound(rollout) == [1] and "1 failed" in rollout.trajectory.final_message


def test_work_that_a_failing_step_did_is_kept(act):
    rollout = act("n.txt", bash("echo 7 > n.txt; false"))
    assert (rewound(rollout), rollout.deliverables) == ([], ("n.txt",))


def test_an_agent_that_only_says_done_is_sent_back_though_no_file_is_named(act):
    rollout = act("", "Done.", bash("echo 7 > a.txt"))
    assert (rewound(rollout), rollout.deliverables) == ([1], ("a.txt",))


def test_a_misread_task_costs_an_agent_that_has_worked_one_step(act):
    rollout = act("debug.log", bash("echo debug.log > .gitignore"))
    assert (len(rollout.trajectory.steps), rollout.deliverables) == (3, (".gitignore",))


@pytest.mark.parametrize("event", ["after_tool", "before_finish"])
def test_any_guard_runs_out_of_rewinds(act, event):
    files = {"guards/g.py": f"def {event}(event):\n    return {{'action': 'rewind', 'text': 'No.'}}\n"}
    rollout = act("n.txt", script=lambda r: steps(r, bash("echo 7 > n.txt"), "Done."), files=files)
    assert len(rewound(rollout)) == MOST_REWINDS
    assert (rollout.trajectory.stop, rollout.deliverables) == ("finished", ("n.txt",))


def test_a_rewound_file_comes_back_if_nothing_takes_its_place(act):
    files = {"guards/g.py": "def after_tool(event):\n    return {'action': 'rewind'}\n"}
    rollout = act("n.txt", bash("echo 7 | tee junk > n.txt"), files=files, max_steps=1)
    assert rollout.deliverables == ("n.txt",) and (rollout.files / "n.txt").read_text() == "7\n"


def test_a_sound_picture_is_not_shown_as_a_fault(act):
    rollout = act("chart.png", put("chart.png", picture()), files=apply(base(), stock()).files)
    assert len(rollout.trajectory.steps) == 2


@pytest.mark.parametrize(
    ("name", "reading", "ending"),
    [
        ("o.csv", {"columns": ["client", "tax"]}, 'result[["client", "tax"]].to_csv("o.csv", index=False)'),
        ("o.txt", {"per_line": "one per line"}, 'open("o.txt", "w").write("\\n".join(map(str, result)))'),
        ("o.png", {}, '# save "o.png"'),
        ("", {"asks": "question"}, "print(result)"),
    ],
)
def test_the_starter_script_saves_in_the_expected_form(act, name, reading, ending):
    files = {path: text for path, text in GUARDS.items() if "starter" in path}
    [note] = act(name, reading=reading, files=files).trajectory.opening
    assert note.text.endswith(f"{ending}\n```") and 'df = pd.read_csv("sales.csv")' in note.text


@pytest.mark.parametrize(
    ("task", "count", "loaded"), [("Sum them.", 2, 2), ("Sum them.", 9, 0), ("Sum part-7.csv.", 9, 1)]
)
def test_the_starter_script_does_not_guess_among_many_files(task, count, loaded):
    guard = {}
    exec(GUARDS["guards/starter-script.py"], guard)
    event = {"task": task, "inputs": [f"part-{n}.csv" for n in range(count)]}
    event |= Expectations(files=["sum.txt"]).for_guards()
    assert str(guard["start"](event)).count("read_csv") == loaded
