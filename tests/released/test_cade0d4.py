"""What the release at commit cade0d4 stored must keep opening.

That release wrote the archive against a scripted model, so it must never be made again with a later one.
In its JSON files, /FOLDER stands for the folder that held it all, and SERVER for the model's address.

optimized            a small model's run, which adopted two stock guards
home, cases.json     the library that it left, and an export of that
project              a project with its own CLAUDE.md, into which that harness was exported
ran                  a finished `run`
killed-in-probe      killed with kill -9 in the first probe of an agentic editor's edit
killed-in-rerun      a small model's run, killed in a rerun under the two stock guards
killed-in-selection  killed as the judge was asked about a wrong reference and a right probe
waiting              waits for a manual editor
stream, study        finished; analysis.json is what `analyze` said of the study
killed-stream        killed while its second task was being edited
killed-study         killed in a probe on its second task
tasks                the streams' three tasks
"""

import csv
import json
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from scenes import INSTRUCTION, NOTES, TOTAL, cast, edit, prefers, works, writes
from scripted import ScriptedServer, bash, steps

import optimizer
from harness_components.load import load

GUARDS = {"starter-script", "stop-on-delivery"}
ACT = edit("act", {"tools.md": "Act now."})


def agent(request):
    """Does the studies' sorting task and the others' sum, both correctly."""
    if "sales.csv" in request.prompt:
        return works(request)
    source, target, *_ = dict.fromkeys(re.findall(r"\w+\.txt", request.prompt))
    return steps(request, bash(f"sort -u {source} > {target}"), "Saved the list.")


@pytest.fixture
def server():
    with ScriptedServer(cast(agent, writes(ACT), judge=prefers(TOTAL))) as running:
        yield running


@pytest.fixture
def stored(tmp_path, server):
    """Unpacks one entry of the archive and gives its path. `original` unpacks a second copy to compare."""

    def unpack(name, *, original=False):
        root = tmp_path / ("original" if original else "stored")
        with tarfile.open(Path(__file__).with_name("cade0d4.tar.xz")) as archive:
            members = [member for member in archive if Path(member.name).parts[0] == name]
            archive.extractall(root, members, filter="data")
        for file in (root / name).rglob("*.json"):
            text = file.read_text(encoding="utf-8").replace("/FOLDER", str(tmp_path / "stored"))
            file.write_text(text.replace('"SERVER"', f'"{server.url}"'), encoding="utf-8")
        return root / name

    return unpack


def read(path):
    return json.loads(path.read_bytes())


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def finished_calls(ledger):
    with closing(sqlite3.connect(ledger)) as database:
        columns = "id, key, role, stage, model, input, output, usd, reply"
        return set(database.execute(f"select {columns} from calls where state = 'done'"))


def scores(table):
    with table.open(encoding="utf-8", newline="") as file:
        return {(row["harness"], row["task"]): float(row["score"]) for row in csv.DictReader(file)}


def delivered(result):
    [file] = result.deliverables
    return file.read_text(encoding="utf-8").strip()


def page_of(folder):
    (folder / "report.html").unlink()
    return optimizer.report(folder).read_text(encoding="utf-8")


def assert_says_the_same(now, then, place="result"):
    """Later releases may add fields, but must not drop or change one."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert name in now, f"{place}.{name} is gone"
            assert_says_the_same(now[name], value, f"{place}.{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_says_the_same(*pair, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), place


def assert_paid_work_is_kept(folder, original):
    """Every finished rollout is there byte for byte, and every finished call is still in its ledger."""
    rollouts = [record.parent for record in original.rglob("rollouts/*/rollout.json")]
    assert rollouts
    for rollout in rollouts:
        assert files_in(rollout).items() <= files_in(folder / rollout.relative_to(original)).items()
    for ledger in original.rglob("ledger.db"):
        assert finished_calls(ledger) <= finished_calls(folder / ledger.relative_to(original))


@pytest.mark.parametrize(
    ("name", "on_its_page"),
    [
        ("optimized", "stop-on-delivery"),
        ("ran", TOTAL),
        ("stream", 'href="tasks/0003/report.html"'),
        ("study", "self-edited"),
    ],
)
def test_finished_work_says_what_it_said_and_calls_no_model(stored, server, name, on_its_page):
    folder, original = stored(name), stored(name, original=True)
    assert on_its_page in page_of(folder)
    assert_says_the_same(optimizer.resume(folder).model_dump(mode="json"), read(original / "result.json"))
    assert_paid_work_is_kept(folder, original)
    for handed_over in ("deliverables", "harness"):
        assert files_in(folder / handed_over) == files_in(original / handed_over)
    assert not server.requests


@pytest.mark.parametrize("name", ["stream", "study"])
def test_every_run_inside_a_stream_or_study_gets_its_page_again(stored, name):
    runs = [manifest.parent for manifest in stored(name).rglob("run.json")]
    assert len(runs) >= 3
    for run in runs:
        assert read(run / "result.json")["status"].replace("_", " ") in page_of(run).lower()


@pytest.mark.parametrize("name", ["optimized", "ran"])
def test_a_finished_run_can_be_scored(stored, name):
    assert optimizer.score(stored("tasks") / "sums-1", stored(name)).score == 100


def test_a_finished_study_gives_the_same_statistics(stored):
    analysis = optimizer.analyze(stored("study"))
    assert_says_the_same(analysis.model_dump(mode="json"), read(stored("analysis.json")))


def test_a_learned_harness_still_runs(stored, server, tmp_path):
    harness, inputs = stored("optimized") / "harness", stored("tasks") / "sums-1" / "inputs"
    assert set(load(harness).of_kind("guard")) == GUARDS
    result = optimizer.run(INSTRUCTION, input=inputs, harness=harness, out=tmp_path / "out", **server.options)
    assert (result.status, delivered(result)) == ("completed", TOTAL)


@pytest.mark.parametrize("source", ["library", "export"])
def test_a_case_can_be_found_shown_and_exported_again(stored, monkeypatch, tmp_path, source):
    export = stored("cases.json")
    if source == "library":
        monkeypatch.setenv("HARNESSOPT_HOME", str(stored("home")))
    assert optimizer.import_cases(export) == (source == "export")
    [listed], [then] = optimizer.list_cases(), read(export)["cases"]
    case, track_records = optimizer.show_case(listed.id)
    assert (case.id, case.description, case.lesson) == (then["id"], then["description"], then["lesson"])
    assert {trial.component.name for trial in case.edits} == GUARDS and len(track_records) == 2
    assert [found.id for found in optimizer.search_cases(case.description)] == [case.id]
    assert optimizer.export_cases(tmp_path / "again.json") == 1
    assert optimizer.import_cases(tmp_path / "again.json") == 0


def test_an_export_is_brought_up_to_date_and_the_users_own_text_stays(stored):
    run, project = stored("optimized"), stored("project")
    assert set(load(project).of_kind("guard")) == GUARDS
    assert not optimizer.export(run, to="claude", into=project).kept
    assert not optimizer.export(run, to="claude", into=project).written
    listed = {project / path for path in read(project / ".harness" / "export.json")["hashes"]}
    assert set(project.glob(".harness/**/*.py")) <= listed, "a file of the old export was left behind"
    assert "Amounts are in euros." in (project / "CLAUDE.md").read_text(encoding="utf-8")
    hooks = read(project / ".claude" / "settings.json")["hooks"]
    assert hooks and all(len(groups) == 1 for groups in hooks.values())


@pytest.mark.parametrize("name", ["killed-in-probe", "killed-in-rerun", "killed-in-selection"])
def test_a_killed_run_keeps_what_was_paid_for_and_delivers(stored, name):
    folder, original = stored(name), stored(name, original=True)
    result = optimizer.resume(folder)
    assert (result.exit_code, delivered(result)) == (0, TOTAL)
    assert_paid_work_is_kept(folder, original)
    assert result.tokens.calls == len(finished_calls(folder / "ledger.db"))
    assert result.tokens.lost_calls >= 1
    assert TOTAL in page_of(folder)


def test_a_waiting_run_takes_the_edits_from_the_folder_that_it_named(stored):
    folder, original = stored("waiting"), stored("waiting", original=True)
    assert "waits for your edits" in page_of(folder)
    [prompt] = folder.rglob("PROMPT.md")
    for path, text in {"edits/notes.toml": NOTES, **ACT}.items():
        (prompt.parent / path).parent.mkdir(parents=True, exist_ok=True)
        (prompt.parent / path).write_text(text, encoding="utf-8")
    result = optimizer.resume(folder)
    assert (result.status, result.adopted, delivered(result)) == ("improved", ("act",), TOTAL)
    assert_paid_work_is_kept(folder, original)


def test_a_killed_stream_finishes_every_task(stored):
    stored("tasks")
    folder, original = stored("killed-stream"), stored("killed-stream", original=True)
    batch = optimizer.resume(folder)
    assert (batch.exit_code, batch.resumable) == (0, False), batch.summary
    assert [delivered(task) for task in batch.tasks] == [TOTAL] * 3
    assert (batch.tasks[0].status, batch.tasks[0].adopted) == ("improved", ("act",))
    assert batch.adopted == ("act",) and "Act now." in load(folder / "harness").files["tools.md"]
    assert "unproved" in batch.summary and not batch.holdout.deploy
    assert_paid_work_is_kept(folder, original)
    assert all(f'href="tasks/{task.out.name}/report.html"' in page_of(folder) for task in batch.tasks)


def test_a_killed_study_keeps_its_scores_and_gets_the_rest(stored):
    folder, original = stored("killed-study"), stored("killed-study", original=True)
    assert "incomplete" in optimizer.report(folder).read_text(encoding="utf-8")
    result = optimizer.resume(folder)
    assert result.status == "completed", result.summary
    now = scores(folder / "results.csv") | scores(folder / "unseen.csv")
    rows = [read(record)["row"] for record in original.glob("runs/*/arm-*.json")]
    then = {(row["harness"], row["task"]): row["score"] for row in rows}
    assert (len(then), len(now)) == (7, 12)
    assert {read(run)["settings"]["seed"] for run in folder.glob("runs/*/*/run.json")} == {0, 1_000_000_007}
    assert now == dict.fromkeys(now, 100) | then
    assert_paid_work_is_kept(folder, original)
