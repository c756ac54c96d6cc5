import pytest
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


@pytest.mark.parametrize(
    ("command", "share"),
    [
        ("cat jan/sales.csv", 1 / 2),
        ("cat ./sales.csv", 1 / 2),
        ("cat /work/files/feb/sales.csv", 1 / 2),
        ("cat 'feb/net sales.csv'", 1 / 2),
        ("cat Makefile", 1 / 2),
        ("head jan/*.csv", 1 / 2),
        ("head feb/*", 1 / 3),
        ("head **/*.csv", 1 / 5),
        ("echo $((2 * 3)) " + "0f" * 200_000, 1),
    ],
    ids=range(9),
)
def test_files_are_told_apart_by_their_whole_path(command, share):
    inputs = ["sales.csv", "jan/sales.csv", "feb/sales.csv", "feb/net sales.csv", "mar/sales.csv", "Makefile"]
    trajectory = run(
        bash(command, "x"),
        bash("cat mar/sales.csv", "y"),
        {"text": "Done.", "compacted": True, "dropped_through": 1},
    )
    assert context_retention(trajectory, inputs)[3] == share
