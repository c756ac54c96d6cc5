"""Finished folders store an unchanged input once, and nothing that can be written shares a file."""

import errno
import json
import os
import shutil

import pytest
from scenes import ADD_UP, CAPABLE, INSTRUCTION, TOTAL, cast, edit, narrates, sales, works, writes
from scripted import ScriptedServer, bash, steps

import optimizer
from harness_components.export.mapping import write_file
from harness_components.harness import Harness
from optimizer.agents.workdir import Workdir
from optimizer.sandbox import inputs

TERMS = "Payment is due in thirty days.\n"
SHARED_OR_LOCKED = "find . -type f '(' -links +1 -o ! -perm -200 ')'"
IS_OWN_COPY = f'test -z "$({SHARED_OR_LOCKED})"'


def improves(request):
    return works(request) if "Act now" in request.system else narrates(request)


IMPROVES = cast(improves, writes(edit("act", {"tools.md": "Act now."})))


@pytest.fixture
def terms(play, tmp_path):
    write_file(path := tmp_path / "inputs" / "terms.txt", TERMS)
    return path


def stored(folder, name="terms.txt"):
    """How many names the file has under the folder, and how many copies."""
    inodes = [path.stat().st_ino for path in folder.rglob(name)]
    return len(inodes), len(set(inodes))


def graded(folder, checks):
    write_file(sales(folder / "inputs") / "terms.txt", TERMS)
    write_file(folder / "task.md", INSTRUCTION)
    write_file(folder / "grading" / "checks.yaml", json.dumps({"checks": checks}))
    return str(folder)


def test_a_run_stores_an_input_once_and_the_user_cannot_change_its_record(play, terms):
    result, _ = play(IMPROVES)
    assert result.status == "improved" and stored(result.out) == (5, 1)
    for path in (terms, *result.deliverables):
        with path.open("a") as file:
            file.write("Edited.")
    for rollout in result.rollouts:
        assert (rollout.files / "terms.txt").read_text() == TERMS
        assert not (rollout.files / "terms.txt").stat().st_mode & 0o222
    assert (result.rollouts[-1].files / "total.txt").read_text().strip() == TOTAL


def test_a_changed_file_is_kept_however_slight_the_change(play, terms):
    for name in ("mode.txt", "time.txt"):
        write_file(terms.with_name(name), TERMS)
    in_place = "cp -p terms.txt ~/old; printf X 1<> terms.txt; touch -r ~/old terms.txt"
    change = bash(f"{in_place}; chmod 444 mode.txt; touch -d 2001-01-01 time.txt; {ADD_UP}")
    check = "test $(stat -c %a mode.txt) = 444"
    result, _ = play(lambda request: steps(request, change, "Done."), "run", check=check)
    assert result.status == "completed" and result.rollouts[0].deliverables == ("terms.txt", "total.txt")
    assert (result.out / "task/inputs/terms.txt").read_text() == TERMS
    assert [stored(result.out, name) for name in ("mode.txt", "time.txt")] == [(2, 2), (2, 2)]


def test_agents_editors_checks_and_judges_work_on_copies_of_their_own(play, terms):
    look = f"{IS_OWN_COPY} && echo own''copy"

    def looking(part):
        return lambda request: bash(look) if request.turn == 0 else part(request)

    def agent(request):
        total = TOTAL if "Act now" in request.system else 1
        return steps(request, None, bash(f"cat sales.csv; echo {total} > total.txt"), "Done.")

    def judge(request):
        return {"comparison": "Alike.", "better": "tie"} if "You ran" in request.prompt else {"command": look}

    editor = writes(edit("act", {"tools.md": "Act now."}), one_a_step=True)
    script = cast(looking(agent), lambda r: bash(look) if r.turn == 2 else editor(r), judge=judge)
    result, server = play(script, check=IS_OWN_COPY, rounds=1, **CAPABLE)
    looked = [each for each in server.requests if "own''copy" in each.text]
    assert all("owncopy" in each.text for each in looked) and result.handover.checks
    assert {each.schema for each in looked} >= {None, "ReasonedPreference"}
    assert any(each.system.startswith("You improve") for each in looked)


def test_a_graders_command_gets_writable_copies(tmp_path):
    task = graded(tmp_path / "task", [{"kind": "tests"}])
    test = "import os\ndef test():\n    assert os.stat('terms.txt')[0:4:3] == (0o100644, 1)\n"
    write_file(tmp_path / "task/grading/tests/test_copy.py", test)
    with ScriptedServer(works) as server:
        result = optimizer.run(task, out=tmp_path / "out", **server.options)
    assert optimizer.score(task, result.out).score == 100
    assert optimizer.score(task, shutil.copytree(result.out, tmp_path / "unlinked")).score == 100


def test_a_person_edits_in_a_copy(play, terms):
    result, _ = play(cast(narrates), editor="manual")
    [given] = result.out.glob("editor/*/workshop/inputs/terms.txt")
    assert given.stat().st_nlink == 1 and given.stat().st_mode & 0o200


def test_a_workspace_that_was_interrupted_as_it_ended_shares_nothing_when_it_goes_on(tmp_path):
    given = sales(tmp_path / "given") / "sales.csv"
    given.chmod(0o644)
    workdir = Workdir(tmp_path / "rollout", given.parent)
    workdir.set_up(Harness())
    workdir.clean_up()
    assert (copy := workdir.files / "sales.csv").samefile(given)
    workdir.set_up(Harness())
    assert not copy.samefile(given) and copy.read_bytes() == given.read_bytes()
    assert copy.stat().st_mode & 0o200


def test_without_hard_links_each_folder_keeps_its_copy(play, terms, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    result, _ = play(IMPROVES)
    assert result.status == "improved" and stored(result.out) == (5, 5)


def test_a_copied_run_that_lost_its_links_goes_on(play, terms, tmp_path):
    with ScriptedServer(IMPROVES) as server:
        options = {"input": terms.parent, "editor": "manual", **server.options}
        waiting = optimizer.optimize(INSTRUCTION, out=tmp_path / "out", **options)
        moved = shutil.copytree(waiting.out, tmp_path / "moved")
        shutil.rmtree(waiting.out)
        [workshop] = moved.glob("editor/*/workshop")
        for name, text in edit("act", {"tools.md": "Act now."}).items():
            write_file(workshop / name, text)
        result = optimizer.resume(moved)
    assert result.status == "improved" and (result.rollouts[-1].files / "terms.txt").read_text() == TERMS


def test_a_check_can_write_to_an_input_also_in_a_run_that_lost_its_links(terms, tmp_path):
    def agent(request):
        return steps(request, bash(f"{ADD_UP}; chmod 444 total.txt"), "Done.")

    def interrupt(event):
        if event.state == "done":
            raise KeyboardInterrupt

    options = {
        "input": terms.parent,
        "check": "test $(stat -c %a terms.txt total.txt | tr -d '\\n') = 644444",
    }
    with ScriptedServer(agent) as server:
        with pytest.raises(KeyboardInterrupt):
            optimizer.run(INSTRUCTION, out=tmp_path / "out", progress=interrupt, **options, **server.options)
        result = optimizer.resume(shutil.copytree(tmp_path / "out", tmp_path / "moved"))
    assert (result.status, result.basis) == ("completed", "checked")


@pytest.mark.parametrize("command", ["run", "optimize"])
def test_a_set_stores_a_shared_input_once(play, terms, tmp_path, command):
    for month in ("april", "may"):
        sales(tmp_path / "months" / month)
    write_file(tmp_path / "months/may/sales.csv", "client,amount\nLindqvist Mills,5\n")
    batch, _ = play(cast(works), command, input=terms, each=tmp_path / "months")
    names, copies = stored(batch.out)
    assert names >= 4 and copies == 1 and stored(batch.out, "sales.csv")[1] == 2


def test_a_study_stores_its_tasks_input_once(tmp_path):
    task = graded(tmp_path / "task", [{"kind": "number", "file": "total.txt", "value": float(TOTAL)}])
    design = {"tasks": [task], "methods": ["lean"], "seeds": [0, 1], "skip": ["best-of-n", "all-stock"]}
    write_file(tmp_path / "study.yaml", json.dumps(design))
    with ScriptedServer(IMPROVES) as server:
        result = optimizer.study(tmp_path / "study.yaml", out=tmp_path / "out", **server.options)
    names, copies = stored(result.out)
    assert result.status == "completed" and names >= 12 and copies == 1


def test_earlier_runs_among_the_inputs_do_not_count_toward_their_limit(play, terms, monkeypatch):
    earlier, _ = play(works, "run", out=terms.parent / "runs" / "earlier")
    monkeypatch.setattr(inputs, "MAX_FILES", 6)
    result, _ = play(works, "run")
    assert result.status == "completed" and not list(result.out.rglob("earlier"))
    result, _ = play(works, "run", input=[terms.parent, earlier.deliverables[0]], output="total.txt")
    assert (result.out / "task/inputs/runs/earlier/deliverables/total.txt").exists()
