"""Signals in the record alone, and recovery."""

import pytest
from trajectory.runs import bash, of_kind, python, run, signals_with_files, steps, tool

from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.metrics import recovery
from optimizer.trajectory.signals import read_signals, stuck

BAD = python("df['x']", "Traceback (most recent call last):\nKeyError: 'x'", failed=True, wrote=())
GOOD = python("df['y'].to_csv(name)", wrote=("out.csv",))
REWOUND = {"calls": (BAD,), "rewound": True}


def where(kind, trajectory, **expected):
    return [step for step, _ in of_kind(kind, read_signals(trajectory, None, Expectations(**expected)))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<tool_call>{"name": "bash"}</tool_call>', [1]),
        ("First I need the data. Let me read the file.", [1]),
        ("Run this:\n```python\nprint(1)\n```", [1]),
        ("That cannot be done. Let me know if you have the data.", []),
    ],
)
def test_narrated_calls(text, expected):
    assert (
        where("narrated_call", run(text, task="Write the totals to out.csv."), wants_files=True) == expected
    )


def test_code_in_an_answer_or_after_the_work_is_not_narration():
    assert not where("narrated_call", run("```python\nsorted(x)\n```", task="How do I sort a list?"))
    assert not where("narrated_call", run(GOOD, "```python\nran()\n```"), wants_files=True)


def test_a_repeat_counts_only_if_nothing_changed_in_between():
    test, edit = bash("pytest", "1 failed", failed=True), tool("Edit", file_path="a.py", new_string="x")
    assert of_kind("repeated_step", read_signals(run(BAD, BAD, BAD))) == [
        (2, "repeats step 1, with the same result (again at step 3)")
    ]
    assert not where("repeated_step", run(test, edit, test))
    assert not where("repeated_step", run(bash("sleep 5; cat log"), bash("sleep 5; cat log")))
    assert where("repeated_step", run(BAD, BAD.model_copy(update={"arguments": {"code": "df.x"}}))) == [2]


def test_an_error_is_recovered_only_by_a_call_that_does_its_job():
    assert where("unrecovered_error", run(BAD, bash("ls", "a.csv"), "Done.")) == [1]
    assert not where("unrecovered_error", run(BAD, GOOD))
    edit = tool("Edit", "not found", failed=True, file_path="a.py")
    assert where("unrecovered_error", run(edit, tool("Edit", file_path="b.py"))) == [1]
    assert not where("unrecovered_error", run(edit, bash("sed -i 's/a/b/' src/a.py")))
    assert not where("unrecovered_error", run(bash("grep x a.py", "Exit code 1", failed=True)))


def test_rewound_steps_give_no_signal():
    assert read_signals(run(REWOUND, REWOUND, "Done.")) == ()


def test_stuck():
    assert stuck(steps(GOOD, BAD, BAD, BAD))
    assert stuck(steps(*(python(f"try {n}", BAD.output, failed=True) for n in range(3))))
    assert stuck(steps("Done.", "Done.", "Done."))
    assert not stuck(steps(BAD, BAD))
    assert not stuck(steps(BAD, BAD, GOOD))
    assert not stuck(steps(REWOUND, REWOUND, REWOUND))
    assert not stuck(steps(*(python(f"try {n}", f"KeyError: {n}", failed=True) for n in range(3))))


def test_searching_is_endless_but_reading_many_files_is_not():
    searches = [tool("search", f"hit {n}", query=f"q{n}") for n in range(12)]
    reads = [tool("Read", f"text {n}", file_path=f"{n}.docx") for n in range(30)]
    assert where("endless_search", run(*searches, GOOD)) == [12]
    assert where("endless_search", run(*searches[:4], stop="step_limit")) == [4]
    assert not where("endless_search", run(*searches[:4], "It is 4."))
    assert not where("endless_search", run(*reads, GOOD))


def test_limits():
    assert where("cut_off", run("a", {"text": "b", "cut_off": True})) == [2]
    assert where("context_overflow", run("a", {"text": "b", "compacted": True}, "c")) == [2]
    assert where("context_overflow", run("a", stop="overflow")) == [1]


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ([tool("Write", file_path="a.md", content="x"), bash("ls -l a.md")], [1]),
        ([tool("Write", file_path="a.md", content="x"), tool("Read", file_path="/w/a.md")], []),
        ([bash("echo x > a.md && cat a.md", "x")], []),
        ([python("df.to_csv('a.csv')\nprint('Saved a.csv')", "Saved a.csv")], [1]),
        ([tool("apply_patch", input="*** Begin Patch\n*** Update File: a.py\n"), bash("cat a.py")], [1]),
        ([tool("apply_patch", input="*** Update File: a.py\n"), tool("exec_command", cmd="pytest")], []),
        ([bash("python - <<E\nif a > b: print(1)\nE\nawk '$1 > 2' x 2>/dev/null")], []),
    ],
)
def test_output_not_reopened(moves, expected):
    assert where("output_not_reopened", run(*moves)) == expected


@pytest.mark.parametrize(
    ("call", "opening", "unread"),
    [
        (bash("ls a.csv b.csv"), "", "a.csv, b.csv"),
        (python("pd.read_csv('a.csv') * 2"), "", "b.csv"),
        (python("pd.read_csv('a.csv')"), "b.csv starts: k,v", None),
        (bash("head *.csv"), "", None),
        (python("for f in os.listdir('.'): print(open(f).read())"), "", None),
    ],
)
def test_unread_inputs(tmp_path, call, opening, unread):
    note = {"guard": "g", "event": "start", "action": "note", "text": opening}
    signals = signals_with_files(tmp_path, run(call, opening=[note]), {"a.csv": "x\n1", "b.csv": "y\n2"}, {})
    assert of_kind("unread_input", signals) == ([(1, f"never opened {unread}")] if unread else [])


def test_nobody_reads_a_whole_repository(tmp_path):
    inputs = {"a.py": "x = 1", "README.md": "Hi", "SPEC.md": "Rules"}
    signals = signals_with_files(tmp_path, run(bash("cat a.py"), task="Follow SPEC.md."), inputs, {})
    assert of_kind("unread_input", signals) == [(1, "never opened SPEC.md")]


def test_recovery_rate_and_control_lag():
    look = bash("ls")
    result = recovery([run(REWOUND, GOOD), run(BAD, look, look, look, GOOD), run(BAD, look), run(GOOD)])
    assert (result.errors, result.unrecovered, result.control_lag) == (3, 1, 2.5)
    assert result.recovery_rate == {1: 1 / 3, 3: 1 / 3, 5: 2 / 3, 10: 2 / 3}
    assert recovery([run(GOOD)]).recovery_rate[1] is None
