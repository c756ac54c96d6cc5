"""What is believed of a model's reading of a task, and where a final message is saved."""

import subprocess
from unicodedata import normalize

import pytest
from scenes import cast, works
from scripted import bash, steps

from optimizer.rollouts.examine import reexamine
from optimizer.rollouts.expectations import TaskReading, checked
from optimizer.rollouts.folder import RunFolder
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Rollout

INPUTS = ["docs/terms.txt", normalize("NFD", "résumé.docx")]


@pytest.mark.parametrize(
    ("instruction", "name", "expected"),
    [
        ("Save it as Board memo (final).docx.", "Board memo (final).docx", "Board memo (final).docx"),
        ("Write ./out/a.csv.", "./out/a.csv", "out/a.csv"),
        ("保存为结果.csv", "结果.csv", "结果.csv"),
        ("Shorten the terms.", "terms.txt", "docs/terms.txt"),
        ("Update résumé.docx.", "résumé.docx", INPUTS[1]),
        ("Write a memo.", "memo.docx", None),
        ("Write subtotals.csv.", "totals.csv", None),
        ("Write out/a.csv.", "a.csv", None),
        ("Write a.csv.gz.", "a.csv", None),
        ("Write ../a.csv.", "../a.csv", None),
        ("Write /tmp/a.csv.", "/tmp/a.csv", None),
        ("Write ~/a.csv.", "~/a.csv", None),
        ("Write one <name>.csv for each.", "<name>.csv", None),
        ("Put them in the folder old.", "old", None),
        ("Write it.", "", None),
    ],
)
def test_a_file_counts_only_if_the_task_or_its_inputs_hold_the_name(instruction, name, expected):
    found = checked(TaskReading(saves=[name], asks="change"), instruction, INPUTS)
    assert found.files == ((expected,) if expected else ())


@pytest.mark.parametrize(
    ("files", "columns", "kept"),
    [
        (["a.csv"], ["sku", "unit price"], True),
        (["a.csv"], ["sku", "total"], False),
        (["a.csv"], ["sku", "stock"], False),
        (["a.csv"], ["sku"], False),
        (["a.csv"], ["sku", "unit pri"], False),
        (["a.csv", "b.csv"], ["sku", "unit price"], False),
    ],
)
def test_columns_count_only_if_the_task_holds_them_all_for_one_table(files, columns, kept):
    task = "Write b.csv, and a.csv with the columns sku (a code) and unit price, sorted by stock."
    found = checked(TaskReading(saves=files, asks="new file", columns=columns), task, [])
    assert found.columns == (tuple(columns) if kept else ())


def test_an_input_is_a_result_only_if_a_change_is_wanted_and_no_new_file():
    def files(asks, *names, inputs=INPUTS):
        return checked(TaskReading(saves=names, asks=asks), "From terms.txt, make a.txt.", inputs).files

    assert files("change", "terms.txt", "a.txt") == files("question", "a.txt") == ("a.txt",)
    assert files("question", "terms.txt") == files("new file", "terms.txt") == files("change") == ()
    assert files("change", inputs=["terms.txt"]) == ("terms.txt",)


@pytest.mark.parametrize(
    ("quote", "believed"), [("eine pro Zeile", True), ("one per line", False), ("", False)]
)
def test_one_item_a_line_needs_the_tasks_own_words(quote, believed):
    reading = TaskReading(asks="new file", per_line=quote)
    assert checked(reading, "Speichere die Nummern, eine pro Zeile.", []).one_per_line is believed


def rollout_of(result):
    return RunFolder(result.out).rollout("reference")


def scratches(request):
    return steps(request, bash("echo 3 > scratch.txt"), "Three.")


@pytest.mark.needs("git")
def test_a_run_with_no_guard_asks_nothing_and_keeps_a_named_file_that_git_ignores(play, tmp_path):
    (tmp_path / "inputs" / ".gitignore").write_text("*.txt\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path / "inputs", check=True)
    result, server = play(works, "run")
    assert not any(request.schema for request in server.requests)
    assert (rollout_of(result).deliverables, rollout_of(result).answer_file) == (("total.txt",), None)


def test_the_final_message_is_saved_if_no_file_changed(play):
    rollout = rollout_of(play(cast(lambda request: "Three."), "run")[0])
    assert (rollout.deliverables, rollout.changed_files) == (("answer.md",), ())
    stored = rollout.model_dump_json(exclude={"answer_file"})
    assert Rollout.model_validate_json(stored).answer_file == "answer.md"


def test_a_shared_rollout_is_seen_anew_under_other_expectations(play, tmp_path):
    rollout = rollout_of(play(scratches, "run")[0])
    wanting = reexamine(rollout, Expectations(files=["n.txt"]), tmp_path / "inputs")
    assert "missing_deliverable" in {s.kind for s in wanting.signals} - {s.kind for s in rollout.signals}
    asking = reexamine(rollout, Expectations(wants_files=False), tmp_path / "inputs")
    assert (asking.files / asking.answer_file).read_text() == "Three.\n"


def test_a_task_that_is_graded_on_its_reply_keeps_it_beside_a_scratch_file(play):
    rollout = rollout_of(play(scratches, "run", task="starter/quick-question@1", input=None)[0])
    assert (rollout.deliverables, rollout.answer_file) == (("answer.md", "scratch.txt"), "answer.md")
