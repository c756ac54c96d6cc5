import pytest

from office_tasks import TaskError, load_task, load_tasks, names_task, task_names


def test_a_folder_with_everything(folder, tmp_path, graded):
    path = folder(
        {
            "task.md": "\ufeffSum it.\r\n",
            "task.toml": "max_steps = 5\nanswer_file = 'out/a.txt'",
            "inputs/a.csv": "1",
            "corpus/b.md": "2",
            "grading/checks.yaml": "checks:\n  - {kind: number, value: 3}",
        }
    )
    task = load_task(str(path), tmp_path).task
    assert (task.instruction, task.max_steps, task.answer_file) == ("Sum it.", 5, "out/a.txt")
    assert (task.inputs, task.corpus) == (path / "inputs", path / "corpus")
    assert graded(path, {"out/a.txt": "3"}).score == 100


def test_an_instruction_alone_is_a_task_with_no_score(folder, graded):
    result = graded(folder({"task.md": "Write."}), {"answer.md": "Done."})
    assert (result.score, result.reason) == (None, "the task has no grading")


def test_a_folder_of_tasks_and_their_ids(folder, tmp_path):
    root = folder(
        {f"{name}/task.md": name for name in ("b", "a", "deep/a", "a/inputs/inner", ".git/x", "c#1")}
    )
    loaded = load_tasks(str(root), tmp_path)
    assert [each.task.instruction for each in loaded] == ["a", "b", "c#1", "deep/a"]
    assert [load_task(each.name, tmp_path) for each in loaded] == loaded
    assert task_names(f"{root}#a") == [str(root / "a")]
    assert task_names(f"{root}#deep/a") == [str(root / "deep/a")]
    with pytest.raises(TaskError, match="holds 4 tasks"):
        load_task(str(root), tmp_path)
    with pytest.raises(TaskError, match=r"Did you mean b\?"):
        load_task(f"{root}#bb", tmp_path)


def test_a_built_in_task_shows_neither_name_nor_grading(tmp_path):
    loaded = load_task("starter/column-total@7", tmp_path / "scratch")
    assert (loaded.name, loaded.family) == ("starter/column-total@7", "starter/column-total")
    assert loaded.task.inputs.is_relative_to(tmp_path / "scratch")
    assert not loaded.grader.folder.is_relative_to(loaded.task.inputs)
    assert "column-total" not in loaded.task.model_dump_json()
    assert load_task(loaded.name, tmp_path / "scratch").task.instruction == loaded.task.instruction


@pytest.fixture
def desk(folder, monkeypatch):
    monkeypatch.chdir(folder({"my tasks/first one/task.md": "Go.", "report/task.md": "Go.", "starter/x": ""}))


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("starter/colum-total@3", "starter/column-total"),
        ("startr/column-total", "starter/column-total"),
        ("ofice", "office"),
        ("./reprot", "./report"),
        ("my tasks/frist one", "my tasks/first one"),
    ],
)
def test_a_typing_error_gets_a_suggestion(desk, tmp_path, typed, suggested):
    assert names_task(typed)
    with pytest.raises(TaskError, match=f"Did you mean {suggested}"):
        load_tasks(typed, tmp_path)


def test_specs_are_told_from_instructions(desk):
    assert all(map(names_task, ["starter", "report", "my tasks", "my tasks#first one", "/no/such#1"]))
    instructions = [
        "Sum it",
        "report/task.md needs a title",
        "report #3 is late",
        "总结这份报告",
        "",
        "a " * 900,
    ]
    assert not any(map(names_task, instructions))


def test_an_unrelated_folder_does_not_hide_a_built_in_set(desk):
    assert len(task_names("starter")) >= 24


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("checks: []", "at least 1 item"),
        ("version: 2\nchecks: [{kind: file}]", "version"),
        ("checks:\n\t- kind: file", "Line 2 holds a tab"),
        ("version:\u00a01\nchecks: [{kind: file}]", "Line 1 holds a no-break space"),
        ("# To do.", "checks: Field required"),
        ("checks: [{kind: file}, {kind: txt}]", "check 2: kind must be one of"),
        ("checks: [{kind: text, contain: a}]", r"Did you mean contains\?"),
        ("checks: [{kind: text}]", "give equals"),
        ("checks: [{kind: text, contains: a, contains: b}]", "contains is given twice"),
        ("checks: [{kind: text, contains: 12.50}]", "in quotes"),
        ("checks: [{kind: text, matches: '('}]", "regular expression"),
        ("checks: [{kind: number, value: 5200, rivals: [4,800]}]", "thousands separator"),
        ("checks: [{kind: words, min: 5, max: 2}]", "min is greater"),
        ("checks: [{kind: file, file: ../grading/key}]", "stays inside"),
        ("checks: [{kind: json, expected_file: key.json}]", "key.json does not exist"),
    ],
)
def test_a_faulty_checks_file_is_named(task_folder, tmp_path, text, message):
    with pytest.raises(TaskError, match=rf"checks\.yaml.*{message}"):
        load_task(str(task_folder(text)), tmp_path)


def test_a_named_file_beside_the_instruction_gets_a_warning(folder, tmp_path, caplog):
    load_task(str(folder({"task.md": "Add up a.csv.", "a.csv": "1", "b.csv": "2"})), tmp_path)
    [warning] = caplog.messages
    assert "a.csv" in warning and "inputs/" in warning


def test_yaml_keeps_what_was_typed(task_folder, graded):
    task = task_folder("checks: [{kind: lines, ordered: yes, expected: [NO, 010, 10:30, 2025-01-31, 12]}]")
    assert graded(task, {"answer.md": "NO\n010\n10:30\n2025-01-31\n12"}).score == 100


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"task.md": " \n"}, "task.md is empty"),
        ({"task.md": "Café".encode("cp1252")}, "task.md is not UTF-8"),
        ({"task.md": "Go.", "task.toml": "max_step = 3"}, "task.toml: max_step"),
        ({"task.md": "Go.", "grading/checks.yml": ""}, "checks.yaml: No such file"),
        ({"task.md": "Go.", "input/a.csv": ""}, "Rename it to inputs"),
        ({"task.md": "Go.", "Input/a.csv": ""}, "Rename it to inputs"),
        ({"task.md": "Go." * 7_000_000}, "limit of 20 MB"),
        ({"notes.md": "Go."}, "holds no task"),
    ],
)
def test_a_faulty_folder_is_named(folder, tmp_path, files, message):
    with pytest.raises(TaskError, match=message):
        load_task(str(folder(files)), tmp_path)


def test_a_folder_that_is_named_like_a_built_in_set_wins_only_if_it_holds_tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "jobs" / "march").mkdir(parents=True)
    assert len(task_names("jobs")) == 12
    (tmp_path / "jobs" / "march" / "task.md").write_text("Write a note.")
    assert task_names("jobs") == [str(tmp_path / "jobs" / "march")]
