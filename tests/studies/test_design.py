"""From a file or a name to a plan. Nothing here calls a model."""

from pathlib import Path

import pytest

from harness_components.harness import Harness
from optimizer import study
from optimizer.errors import UsageError
from optimizer.studies.design import load_design
from optimizer.studies.plan import make_plan
from optimizer.studies.rewording import WORDINGS, reword


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def plan(text, **options):
        path = tmp_path / "studies" / "grid.yml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return make_plan(load_design(path, **options))

    return plan


def test_a_grid_has_each_method_and_control_for_each_model_and_harness(planned, tmp_path):
    Harness(files={"instructions.md": "Be brief."}).write(tmp_path / "studies" / "mine")
    plan = planned("""
        tasks: starter/sort-table@1-2
        seeds: [1, 2]
        models: {small: {name: openai/a, temperature: 0.2, api-base: "http://127.0.0.1:1/v1"}, local: }
        harnesses: {base: null, mine: mine}
        methods: [lean, {name: unmerged, like: paper, switches: {merge: false}}]
        skip: noise-floor
        settings: {max-steps: 4}
    """)
    arms = {(arm.model, arm.name): arm for arm in plan.arms}
    assert set(arms) == {
        (model, f"{method} ({harness})")
        for model in ("small", "local")
        for harness in ("base", "mine")
        for method in ("default", "lean", "unmerged", "best-of-n", "all-stock")
    }
    unmerged = arms["small", "unmerged (mine)"]
    assert (unmerged.settings.plan.merge, unmerged.settings.plan.rounds) == (False, 1)
    assert unmerged.harness.files == {"instructions.md": "Be brief."}
    assert arms["small", "best-of-n (mine)"].source == arms["small", "lean (mine)"].id
    assert {(a.settings.models["small"].temperature, a.settings.max_steps) for a in plan.arms} == {(0.2, 4)}
    assert len(list(plan.groups())) == 4 and not any(arm.settings.library for arm in plan.arms)


def test_endpoints_go_to_the_models_that_they_belong_to(planned):
    Path("harnessopt.toml").write_text(
        'api_base = "http://127.0.0.1:1"\n[models."openai/own"]\napi_base = "http://127.0.0.1:2"\n',
        encoding="utf-8",
    )
    design = load_design(
        "self-edit",
        model=["local", "openai/own", "openai/a", "anthropic/b"],
        editor="openai/editor",
        editor_api_base="http://127.0.0.1:3",
    )
    endpoints = {
        arm.settings.for_model(role) for arm in make_plan(design).arms for role in ("agent", "editor")
    }
    assert sorted((name, table.api_base) for name, table in endpoints) == [
        ("anthropic/b", None),
        ("local", None),
        ("openai/a", "http://127.0.0.1:1"),
        ("openai/editor", "http://127.0.0.1:3"),
        ("openai/own", "http://127.0.0.1:2"),
    ]


def test_unseen_instances_are_of_the_same_family_and_not_the_task_itself(planned, tasks):
    tasks(3)
    plan = planned("tasks: [starter/sort-table@1, starter/sort-table@1000001, ../tasks]")
    generated, others = plan.tasks[:2], plan.tasks[2:]
    assert all(task.unseen.family == task.family and task.unseen.name != task.name for task in plan.tasks)
    assert not {task.unseen.name for task in generated} & {task.name for task in generated}
    assert len({task.unseen.name for task in others}) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modls: [local]", "the key modls is unknown. Did you mean models?"),
        ("max_steps: 3", "Put it under `settings`"),
        ("methods: [papr]", "no method papr. Did you mean paper?"),
        ("methods: [{name: x, edtor: y}]", "Did you mean editor?"),
        ("methods: [{name: x, switches: {merg: false}}]", "Did you mean merge?"),
        ("models: {a: {temprature: 1}}", "Did you mean temperature?"),
        ("settings: {max_step: 3}", "Did you mean max_steps?"),
        ("skip: best-of-N", "Did you mean best-of-n?"),
        ("tasks: startr", "Did you mean starter?"),
        ("methods: [lean, lean]", "Two methods are named lean"),
        ("methods: [frozen]", "needs a method that optimizes"),
        ("methods: [lean, moved]", "needs the model to move to"),
        ("settings: {seed: 3}", "Use `seeds`"),
        ("settings: [a]", "settings"),
        ("seeds: [1]\nseeds: [2]", "seeds is given twice"),
        ("seeds: []", "seeds"),
        ("version: 2", "version"),
        ("library: absent.db", "does not exist"),
        ("weak: local", "two different models"),
        ("", "grid.yml is empty"),
        ("methods: [{name: papr}]", "Did you mean paper?"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(planned, text, message):
    with pytest.raises(UsageError) as refusal:
        planned(text)
    assert message in str(refusal.value)


def test_tasks_that_cannot_be_scored_are_refused_before_anything_is_paid(tasks):
    folder = tasks(1, checks="[{kind: rubric, criterion: It is right.}]")
    with pytest.raises(UsageError, match="--grader"):
        study("self-edit", tasks=folder, dry_run=True)
    with pytest.raises(UsageError, match="Did you mean self-edit"):
        study("self_edit")


def test_a_dry_run_counts_runs_and_leaves_nothing(server, tmp_path):
    tables = {"openai/scripted": {"input_price": 1, "output_price": 1}}
    options = {"tasks": "starter/sort-table@1-3", "add": "memory-only", "tables": tables, **server.options}
    forecast = study("self-edit", dry_run=True, out=tmp_path / "out", **options)
    arms = {arm.harness: arm for arm in forecast.arms if not arm.unseen}
    assert (arms["default"].runs, arms["memory-only"].runs) == (3, 9)
    assert arms["default"].usd[0] == pytest.approx(arms["default"].tokens[0] / 1e6)
    assert not server.requests and not (tmp_path / "out").exists()


def test_a_dry_run_counts_a_small_models_reruns():
    arms = study("self-edit", tasks="starter/sort-table", dry_run=True).arms
    default, loop = (arm.tokens for arm in arms[:2])
    # A reference, three rounds of two probes, a final run and the editor, and reruns up to the sixth round.
    assert loop[1] == (1 + 3 * 4 + 3) * default[1]


@pytest.mark.parametrize("wording", WORDINGS)
def test_rewording_changes_prose_and_nothing_else(wording):
    fixed = "```\nDo not run this. It is code.\n```\n1. First do not go. Second stay.\n# Do not. Head.\n"
    prose = 'Never guess. Say "do not ask" once. Open the file. Then save it.\n'
    harness = Harness(files={"instructions.md": prose + fixed, "scripts/a.py": "Do not = 1."})
    text, script = reword(harness, wording).files.values()
    assert text.endswith(fixed) and not text.startswith(prose) and script == "Do not = 1."
    assert '"do not ask"' in text and text.index("Open the file") < text.index("save it")


@pytest.mark.parametrize("mount", ["kit", "[kit]"])
def test_a_mount_lies_beside_the_file_like_any_other_path(planned, tmp_path, mount):
    (kit := tmp_path / "studies" / "kit").mkdir(parents=True)
    plan = planned(f"tasks: starter/sort-table\nsettings: {{mount: {mount}}}")
    assert {arm.settings.mount for arm in plan.arms} == {(kit,)}
