"""Contrasts and digests."""

import pytest
from trajectory.runs import bash, excel, run, save, tool, word

from optimizer.trajectory.contrast import Contrast, contrast
from optimizer.trajectory.digest import describe, digest, step_text
from optimizer.trajectory.text_diff import MAX_DIFF_CHARS
from optimizer.trajectory.types import Rollout, Signal

BLOCK = {"guard": "budget", "event": "before_tool", "action": "block", "text": "Write now."}
LONG = run(*(bash(f"cat {n}.txt", f"start{n} " + "word " * 400) for n in range(40)), {"guards": [BLOCK]})


def signal(kind, step=1):
    return Signal(kind=kind, step=step, detail="why")


def rollout(folder, files, trajectory=None, **fields):
    fields = {"deliverables": tuple(files), "trajectory": trajectory or run("Done.")} | fields
    return Rollout(id="r", stage="s", harness="h", seed=0, files=save(folder, files), **fields)


def test_contrast_aligns_steps_and_sorts_signals(tmp_path):
    write = bash("echo 1 > o.txt")
    old = [signal("unread_input"), signal("cut_off")]
    new = [signal("cut_off", 2), signal("placeholder")]
    result = contrast(
        rollout(tmp_path / "a", {"o.txt": "1\n"}, run(write, "Done."), signals=old),
        rollout(tmp_path / "b", {"o.txt": "2\n"}, run(bash("cat a.csv"), write, "Done."), signals=new),
    )
    assert [(bool(pair.reference), pair.same) for pair in result.steps] == [
        (False, False),
        (True, True),
        (True, True),
    ]
    assert (result.gone, result.kept, result.new) == ((old[0],), (new[0],), (new[1],))
    assert not result.same_deliverables
    assert "-1\n+2" in describe(result)
    assert Contrast.model_validate_json(result.model_dump_json()) == result


def test_a_change_at_the_end_of_a_very_long_table_is_the_whole_difference(tmp_path):
    rows = "".join(f"row {number},1\n" for number in range(150_000))
    one, other = ({"o.csv": f"id,count\n{rows}last,{count}\n"} for count in (1, 22))
    [file] = contrast(rollout(tmp_path / "a", one), rollout(tmp_path / "b", other)).files
    assert file.diff == "@@ id,count\n row 149999,1\n-last,1\n+last,22"


@pytest.mark.parametrize(
    ("name", "one", "other", "same"),
    [
        ("o.txt", "a\r\nb\r\n", "a\nb", True),
        ("o.xlsx", excel(["a", 1]), excel(["a", 1], bold=True), False),
        ("o.xlsx", excel(["a", 1]), excel(["a", 2]), False),
        ("o.docx", word("One two"), word("One", inserted=" two"), False),
        ("o.png", b"\x89\0a", b"\x89\0b", False),
    ],
    ids=range(5),
)
def test_sameness_is_of_content(tmp_path, name, one, other, same):
    result = contrast(rollout(tmp_path / "a", {name: one}), rollout(tmp_path / "b", {name: other}))
    assert result.same_deliverables is same


def test_a_deletion_is_a_difference(tmp_path):
    kept = rollout(tmp_path / "a", {"old.txt": "x"}, deliverables=())
    result = contrast(kept, rollout(tmp_path / "b", {}, deleted=["old.txt"]))
    assert [(file.path, file.status) for file in result.files] == [("old.txt", "only in reference")]


def test_a_diff_is_bounded_and_finds_a_late_change(tmp_path):
    rows = [f"row {n}" for n in range(20_000)]
    changed = rows[:15_000] + [row.upper() for row in rows[15_000:]]
    result = contrast(
        *(rollout(tmp_path / n, {"o.txt": "\n".join(r)}) for n, r in (("a", rows), ("b", changed)))
    )
    assert "-row 15000" in result.files[0].diff
    assert len(result.files[0].diff) <= MAX_DIFF_CHARS
    assert len(describe(result, max_chars=700)) <= 700


def test_bare_trajectories_are_compared_by_what_they_typed():
    one, other = (run(tool("Write", file_path="o.md", content=text)) for text in ("old", "new"))
    assert contrast(one, other).files[0].diff.endswith("-old\n+new")
    assert contrast(run("4"), run("4")).same_deliverables


def test_a_small_run_is_shown_whole():
    small = run(bash("cat a", "x" * 900), "Done.")
    assert all(step_text(step) in digest(small, ()) for step in small.steps)


def test_a_small_run_uses_the_room_that_it_is_given():
    small = run(bash("echo " + "x" * 300 + " last", "y" * 2000), "Done.")
    assert "last" in digest(small, (), max_chars=1000)


def test_a_long_run_keeps_signalled_steps_whole_and_every_step_numbered():
    text = digest(LONG, [signal("repeated_step", 7)])
    assert step_text(LONG.steps[6]) in text
    assert step_text(LONG.steps[7]) not in text
    assert all(f"Step {number}:" in text for number in range(1, 42))
    assert "[guard budget, before_tool: block] Write now." in text


@pytest.mark.parametrize("limit", [0, 10, 300, 1000, 3000, 5000])
def test_a_digest_shrinks_to_its_limit_and_keeps_the_signals(limit):
    text = digest(LONG, [signal("repeated_step", 7)], max_chars=limit)
    assert 0.7 * limit <= len(text) <= limit
    assert limit < 300 or "step 7, repeated_step" in text
