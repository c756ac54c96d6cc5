"""The seeds of a study, and the runs that it takes from an earlier one."""

import shutil
import venv
from pathlib import Path

import pytest
from planned_studies import recorded

from harness_components.load import base
from optimizer import resume, study
from optimizer.errors import UsageError
from optimizer.studies.design import load_design
from optimizer.studies.folder import StudyFolder
from optimizer.studies.methods import CONTROLS
from optimizer.studies.plan import make_plan
from optimizer.studies.results import read_results


def seeds(name, version=2, **options):
    plan = make_plan(load_design(name, **options)).model_copy(update={"version": version})
    groups = list(plan.groups())
    return [group.seed_for(arm) for group in groups for arm in group.arms if arm.name == "default"]


def records(result):
    folder = StudyFolder(result.out)
    groups = folder.plan().groups()
    return {(arm.model, arm.name, arm.unseen): folder.record(g, arm) for g in groups for arm in g.arms}


def test_a_seed_depends_on_the_task_and_the_studys_seed_alone():
    both = {"tasks": "starter/sort-table@1-2", "seeds": [0, 1]}
    assert len(set(seeds("self-edit", **both))) == 8
    alone = seeds("weak-vs-strong", weak="a", strong="b", tasks="starter/sort-table@2")
    assert set(alone) == set(seeds("self-edit", **both)[2:4])
    assert set(seeds("self-edit", version=1, **both)) == {0, 1}


def test_a_task_keeps_its_seed_when_its_folder_moves(tasks, tmp_path):
    before = seeds("sensitivity", tasks=tasks(2))
    moved = shutil.move(tmp_path / "tasks", tmp_path / "elsewhere")
    assert seeds("sensitivity", tasks=str(moved)) == before and len(set(before)) == 2


def test_the_second_headline_study_pays_for_none_of_the_weak_models_runs(server, tmp_path):
    options = {"editor": "openai/strong", "api_base": server.url, "tasks": "starter/sort-list@1"}
    skip = ["best-of-n", "noise-floor"]
    first = study("self-edit", model="openai/weak", skip=skip, out=tmp_path / "first", **options)
    paid, before = server.tokens, len(server.requests)
    models = {"weak": "openai/weak", "strong": "openai/strong"}
    planned = study("weak-vs-strong", **models, skip=skip, reuse=first.out, dry_run=True, **options)
    assert all(arm.reused == (arm.model == "openai/weak") for arm in planned.arms)
    second = study("weak-vs-strong", **models, skip=skip, reuse=first.out, out=tmp_path / "next", **options)

    assert second.exit_code == 0, second.summary
    assert {request.model for request in server.requests[before:]} == {"strong"}
    assert second.spent_tokens == server.tokens - paid
    then, now = records(first), records(second)
    assert all(record.reused == (model == "openai/weak") for (model, *_), record in now.items())
    assert "leaves out 6 runs taken from an earlier study" in second.opening.cost
    assert (
        now["openai/weak", "optimized", False].tokens == then["openai/weak", "stronger-editor", False].tokens
    )
    shutil.rmtree(first.out)
    assert resume(second.out).analysis == second.analysis
    for row in read_results(second.out / "results.csv"):
        assert str(first.out) not in (second.out / row.folder / "result.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("change", ["max_steps", "seeds", "tables", "input", "editor"])
def test_a_run_that_differs_in_anything_is_made_anew(tasks, server, tmp_path, change):
    options = {"tasks": tasks(1), "skip": CONTROLS, **server.options}
    (design := tmp_path / "grid.yaml").write_text("methods: [optimized]", encoding="utf-8")
    first = study(design, out=tmp_path / "first", **options)
    changes = {
        "max_steps": 3,
        "seeds": 1,
        "tables": {"openai/scripted": {"temperature": 0.1}},
        "editor": "openai/other",
    }
    if change == "input":
        next(Path(options["tasks"]).rglob("note-0.txt")).write_text("More.", encoding="utf-8")
    else:
        options[change] = changes[change]
    before = len(server.requests)
    second = study(design, reuse=first.out, out=tmp_path / "second", **options)
    assert [record.reused for record in records(second).values()] == [change == "editor", False]
    # The loop's reference is the default's run, whichever study made that.
    agents = [
        r for r in server.requests[before:] if r.system.startswith(base().files["instructions.md"][:30])
    ]
    plain = [request for request in agents if "Act now" not in request.system]
    assert len(plain) == (change != "editor")


@pytest.mark.parametrize("outside", ["mount", "venv", "found venv", "agent"])
def test_a_run_that_used_something_outside_its_folder_is_made_anew(tasks, server, tmp_path, outside):
    options = {"tasks": tasks(1), "skip": CONTROLS, **server.options}
    (place := tmp_path / "place").mkdir()
    if outside == "agent":
        (place / "mine.py").write_text("def work(job):\n    return 'Done.'\n", encoding="utf-8")
        options["agents"] = f"python:{place / 'mine.py'}:work"
    elif outside == "found venv":
        project = next(Path(options["tasks"]).rglob("inputs"))
        (project / "setup.py").touch()
        venv.create(project / ".venv", symlinks=True)
    else:
        venv.create(place, symlinks=True)
        options[outside] = place
    (design := tmp_path / "grid.yaml").write_text("methods: [default]", encoding="utf-8")
    first = study(design, out=tmp_path / "first", **options)
    assert first.exit_code == 0, first.summary

    def made(**where):
        return [arm.reused for arm in study(design, dry_run=True, **where, **options).arms]

    assert (made(reuse=first.out), made(out=first.out)) == ([0], [1])
    second = study(design, reuse=first.out, out=tmp_path / "second", **options)
    assert [(record.reused, record.failure) for record in records(second).values()] == [(False, None)]
    assert any(note.startswith("No run was taken") for note in second.notes)


def test_a_changed_task_does_not_get_the_answer_of_the_study_before_it(tasks, tmp_path):
    options = {"tasks": tasks(1), "model": "openai/weak"}
    out = recorded(tmp_path / "out", "sensitivity", **options)
    next(Path(options["tasks"]).rglob("note-0.txt")).write_text("More.", encoding="utf-8")
    with pytest.raises(UsageError, match="other settings or task files"):
        study("sensitivity", out=out, **options)


def test_a_dry_run_learns_what_each_arm_costs_from_a_pilot(tmp_path):
    def fixed(arm, luck):
        return (0, 9000, 0.5) if arm.method.does == "optimize" else (0, 1000, 0.02)

    options = {"model": "openai/weak", "dry_run": True, "tasks": "starter/sort-list@1-11"}
    pilot = recorded(
        tmp_path, "self-edit", fixed, model="openai/weak", tasks="starter/sort-list@1", skip=CONTROLS
    )
    arms = {arm.harness: arm for arm in study("self-edit", reuse=pilot, **options).arms if not arm.unseen}
    loop, reruns = arms["self-edited"], arms["best-of-n"]
    # The pilot has records but no run folders, so none of its runs can be taken.
    assert (loop.basis, loop.reused, loop.tokens, loop.usd) == ("pilot", 0, (99_000, 99_000), (5.5, 5.5))
    assert (reruns.basis, reruns.reused, reruns.tokens[0]) == ("guess", 0, 11 * 25 * 1000)


def test_reuse_needs_a_study_on_this_machine(tmp_path):
    with pytest.raises(UsageError, match="folder of an earlier study"):
        study("self-edit", reuse=tmp_path)
    (tmp_path / "study.json").touch()
    with pytest.raises(UsageError, match="--cluster"):
        study("self-edit", reuse=tmp_path, cluster="unused")
