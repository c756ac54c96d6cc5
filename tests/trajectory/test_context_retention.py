from trajectory.runs import bash, run, tool

from optimizer.trajectory.metrics import context_retention

INPUTS = ["a.csv", "data/b.csv", "notes.txt", "never.txt"]


def test_a_file_is_retained_until_its_last_reading_is_dropped():
    trajectory = run(
        bash("cat a.csv", "x"),
        tool("read", "y", path="data/b.csv"),
        {"calls": (bash("head notes.txt", "z"),), "compacted": True, "dropped_through": 1},
        bash("cat *.csv", "x y"),
        "Thinking.",
        {"text": "Done.", "compacted": True},
    )
    assert context_retention(trajectory, INPUTS) == {2: 1, 3: 1 / 2, 4: 2 / 3, 5: 1, 6: 0}


def test_what_never_entered_the_context_was_not_read():
    trajectory = run(
        bash("ls a.csv", "a.csv"),
        bash("cat a.csv", "denied", failed=True),
        bash("sort a.csv > sorted.csv"),
        {"calls": (bash("cat a.csv", "x"),), "helper": "reader"},
        {"calls": (bash("cat a.csv", "x"),), "rewound": True},
        "Done.",
    )
    assert context_retention(trajectory, INPUTS) == {}
