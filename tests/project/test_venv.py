"""A repository's own environment and the mounts, as the agent, guards, checks and editor get them."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from project.projects import FILES, FIX, environment, git, repository
from scenes import CAPABLE, cast, edit, is_editor, writes
from scripted import Reply, ScriptedServer, bash, steps

from harness_components.export.mapping import write_file
from office_tasks import Task
from optimizer.cli.main import cli
from optimizer.errors import UsageError
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.project import with_venv
from optimizer.settings import Settings

TASK = "Fix the failing tests"
GUARD = """
import subprocess, sys
import documents

def before_finish(event):
    for command in (["pytest", "-q"], [".venv/bin/pytest", "-q"], [sys.executable, "-m", "pytest", "-q"]):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stdout + done.stderr
    if done.returncode:
        return {"action": "block", "text": "The tests still fail."}
"""


@pytest.fixture
def repo(tmp_path):
    environment(repository(tmp_path / "repo") / ".venv", tmp_path / "repo")
    return tmp_path / "repo"


@pytest.fixture
def outputs(play):
    """What these commands print in a rollout, and the first prompt."""

    def outputs(*commands, **options):
        calls = Reply(calls=[("bash", {"command": command}) for command in commands])
        result, server = play(cast(lambda request: steps(request, calls, "Done.")), "run", TASK, **options)
        said = [call.output for call in RunFolder(result.out).rollout("reference").trajectory.steps[0].calls]
        return said, server.requests[-1].prompt, result

    return outputs


def check_every_way_to_test(outputs, repo, *more, **options):
    ways = ["pytest", ".venv/bin/pytest", "python -m pytest", ". .venv/bin/activate && pytest", *more]
    ways += ["PYTHONPATH=tests .venv/bin/python -m pytest", "cd tests && pytest", f"{repo}/.venv/bin/pytest"]
    commands = ["pytest -q", FIX, *(f"{way} -q" for way in ways), "git status --short"]
    (before, _, *after, status), prompt, result = outputs(*commands, input=repo, **options)
    assert "assert 7 == 10" in before
    assert [said for said in after if "1 passed" not in said] == []
    assert status == " M src/shop/__init__.py"
    assert ".venv, is active" in prompt
    assert result.handover.changed + result.handover.made == ("src/shop/__init__.py",)
    assert (repo / "src/shop/__init__.py").read_text(encoding="utf-8") == FILES["src/shop/__init__.py"]


@pytest.mark.parametrize(
    ("kind", "sandbox"),
    [
        ("pth", "nono"),
        ("finder", "none"),
        pytest.param("finder", "bubblewrap", marks=pytest.mark.needs("bwrap")),
    ],
)
def test_an_editable_install_resolves_to_the_rollouts_copy(outputs, tmp_path, kind, sandbox):
    environment(repository(tmp_path / "repo") / ".venv", tmp_path / "repo", kind)
    check_every_way_to_test(outputs, tmp_path / "repo", sandbox=sandbox)


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", pytest.param("uv", marks=pytest.mark.needs("uv"))])
def test_environments_that_real_installers_made(outputs, tmp_path, installer):
    """A renamed folder makes setuptools write a finder, and hatchling writes a path."""
    build = '[build-system]\nrequires = ["{}"]\nbuild-backend = "{}"\n'
    if installer == "pip":
        settings = build.format("setuptools", "setuptools.build_meta")
        settings += '[tool.setuptools]\npackages = ["shop"]\npackage-dir = {shop = "src/shop"}\n'
        commands = [[sys.executable, "-m", "venv", ".venv"], [".venv/bin/pip", "install", "-e.", "pytest"]]
    else:
        settings = build.format("hatchling", "hatchling.build")
        commands = [
            ["uv", "venv", "-p", sys.executable],
            ["uv", "pip", "install", "-p.venv", "-e.", "pytest"],
        ]
    repo = repository(tmp_path / "repo", FILES | {"pyproject.toml": FILES["pyproject.toml"] + settings})
    for command in commands:
        subprocess.run(command, cwd=repo, check=True, capture_output=True)
    packages = next(repo.glob(".venv/lib/*/site-packages"))
    write_file(packages / "only_here.py", "")
    assert any(packages.glob("*_finder.py")) == (installer == "pip")
    check_every_way_to_test(outputs, repo, *["uv run pytest"] * (installer == "uv"))


def test_the_plain_command_ends_with_a_patch_that_applies(repo, monkeypatch):
    monkeypatch.chdir(repo)
    with ScriptedServer(cast(lambda request: steps(request, bash(FIX), "Fixed."))) as server:
        write_file(repo / "harnessopt.toml", f'model = "openai/scripted"\napi_base = "{server.url}"\n')
        done = CliRunner().invoke(cli, ["optimize", TASK, "--input", ".", "--check", "pytest -q"])
    assert done.exit_code == 0, done.output
    assert "`pytest -q` passed" in done.stdout
    assert "git apply" in done.stdout.strip().splitlines()[-1]
    git(repo, "apply", *repo.glob("harnessopt-runs/*/changes.patch"))
    assert subprocess.run([".venv/bin/pytest", "-q"], capture_output=True).returncode == 0


def test_a_guard_that_runs_the_tests_is_accepted_and_mends_the_work(play, repo):
    def agent(request):
        return bash(FIX) if "still fail" in request.last else "Done."

    def editor(request):
        written = writes(edit("run-tests", {"guards/run-tests.py": GUARD}))(request)
        if request.turn:
            return written
        trial = "python replay.py edits/run-tests/guards/run-tests.py; cd inputs && .venv/bin/pytest -q"
        return Reply(calls=[*written.calls, ("bash", {"command": trial})])

    result, server = play(cast(agent, editor), task=TASK, input=repo, check="pytest -q", **CAPABLE)
    assert (result.status, result.adopted, result.basis) == ("improved", ("run-tests",), "checked")
    tried = next(request.last for request in server.requests if is_editor(request) and request.turn)
    assert "block: The tests still fail." in tried
    assert "assert 7 == 10" in tried


def test_the_project_has_only_its_libraries_and_the_harness_has_ours(outputs, repo):
    files = {"instructions.md": "Work.", "scripts/ours.py": '"""Try."""\nimport docx, shop\nprint("both")'}
    commands = [
        "python -c 'import docx'",
        "python .harness/scripts/ours.py",
        "python -m documents .gitignore",
        ". .venv/bin/activate && python -u -X utf8 .harness/scripts/ours.py",
        "echo 'import docx' > a.py && python a.py ./.harness/scripts/ours.py",
    ]
    (project, script, reader, with_options, as_argument), *_ = outputs(*commands, input=repo, files=files)
    assert "No module named 'docx'" in project
    assert "No module named 'docx'" in as_argument
    assert (script, with_options, ".venv/" in reader) == ("both", "both", True)


def test_an_environment_elsewhere_and_several_inputs(outputs, tmp_path):
    environment(tmp_path / "env", repository(tmp_path / "repo"))
    write_file(tmp_path / "notes.txt", "Notes.")
    inputs = [tmp_path / "repo", tmp_path / "notes.txt"]
    [said], *_ = outputs(f"cd repo && {FIX} && pytest -q", input=inputs, venv=tmp_path / "env")
    assert "1 passed" in said


def test_an_environment_that_nothing_ignores_is_not_copied(outputs, tmp_path):
    environment(tmp_path / "plain/env")
    write_file(tmp_path / "plain/tests/test_it.py", "")
    [said], prompt, result = outputs("env/bin/python -c 'import only_here'", input=tmp_path / "plain")
    assert (said, "pyvenv.cfg" in prompt) == ("[no output]", False)
    assert not (result.out / "task/inputs/env").exists()


def test_the_environment_is_read_only_and_hides_harnessopt(outputs, repo):
    packages = next(repo.glob(".venv/lib/*/site-packages"))
    write_file(packages / "harnessopt-1.dist-info/METADATA", "")
    write_file(packages / "office_tasks/answers.py", "the answers")
    commands = [f"cat {packages}/office_tasks/answers.py", f"touch {packages}/a .venv/b", f"ls {repo}/src"]
    (hidden, written, original), *_ = outputs(*commands, input=repo)
    assert "the answers" not in hidden
    assert written.count("cannot touch") == 2
    assert "shop" not in original


@pytest.mark.parametrize("sandbox", ["nono", pytest.param("bubblewrap", marks=pytest.mark.needs("bwrap"))])
def test_a_run_inside_the_repository_finds_neither_its_settings_nor_its_keys(outputs, sandbox):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # A command gets a /tmp of its own.
        repo = repository(Path(folder).resolve() / "repo")
        environment(repo / ".venv", repo)
        for name in ("activate", "postactivate"):
            write_file(repo / ".venv/bin" / name, "export MY_KEY=private")
        commands = ["pytest -q", f"cd {repo} && cat .venv/bin/*activate", "cat .venv/bin/*activate"]
        (tested, *read), *_ = outputs(*commands, input=repo, out=repo / "out", sandbox=sandbox)
    assert "assert 7 == 10" in tested
    assert "private" not in "".join(read)


def test_with_the_network_open_pytest_works_inside_the_repository(outputs):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        repo = repository(Path(folder).resolve() / "repo", FILES | {".gitignore": ".venv/\nsetup.cfg\n"})
        environment(repo / ".venv", repo)
        options = {"input": repo, "allow_side_effects": 1}
        [tested], *_ = outputs("pytest -q", out=repo / "out", **options)
        write_file(repo / "setup.cfg", "token = private")
        [read], *_ = outputs(f"touch setup.cfg; cat {repo}/setup.cfg", out=repo / "again", **options)
    assert "assert 7 == 10" in tested and "Permission denied" in read


def test_an_install_that_copied_the_project_resolves_to_the_rollouts_copy_too(outputs, tmp_path):
    repo = repository(tmp_path / "my repo")
    packages = environment(repo / ".venv")
    write_file(packages / "shop/__init__.py", FILES["src/shop/__init__.py"])
    origin = json.dumps({"url": repo.as_uri(), "dir_info": {}})
    write_file(packages / "shop-1.dist-info/direct_url.json", origin)
    [said], *_ = outputs(f"{FIX} && python -m pytest -q", input=repo)
    assert "1 passed" in said


@pytest.mark.parametrize("files", [{"fetch.py": ""}, {".git/HEAD": ""}])
def test_a_folder_of_documents_keeps_our_python_beside_an_environment(tmp_path, files):
    environment(tmp_path / "venv")
    for name, text in {"sales.csv": "", "venv/bin/activate_this.py": "", **files}.items():
        write_file(tmp_path / name, text)
    assert with_venv(Settings(), [Task(instruction=TASK, inputs=tmp_path)]).venv is None


def test_none_leaves_it_out(outputs, repo):
    [said], prompt, _ = outputs("python -c 'import docx, only_here'", input=repo, venv="none")
    assert "No module named 'only_here'" in said
    assert "is active" not in prompt


def test_a_wrong_environment_is_refused_and_a_broken_one_that_was_found_is_passed_over(outputs, repo, caplog):
    with pytest.raises(UsageError, match="is not a virtual environment"):
        outputs("true", venv=repo)
    write_file(repo / ".venv/pyvenv.cfg", f"home = {repo}/gone/bin\n")
    with pytest.raises(UsageError, match="has lost the Python"):
        outputs("true", venv=repo / ".venv")
    assert outputs("python -c 'import docx'", input=repo)[0] == ["[no output]"]
    assert "It is not used" in caplog.text


def test_an_editable_install_outside_the_inputs_is_named(outputs, tmp_path, caplog):
    environment(tmp_path / "env", repository(tmp_path / "repo"), "finder")
    outputs("true", venv=tmp_path / "env")
    assert f"imports from {tmp_path}/repo/src, which is not an input" in caplog.text


def test_mounts_are_on_path_for_the_agent_its_guards_and_the_checks(outputs, tmp_path):
    write_file(tmp_path / "kit/bin/lint", "#!/bin/sh\necho linted")
    write_file(tmp_path / "lone/tidy", "#!/bin/sh\necho tidied")
    guard = "import os\ndef start(event):\n    return {'action': 'note', 'text': os.popen('lint').read()}"
    files, mounts = (
        {"instructions.md": "Work.", "guards/g.py": guard},
        [tmp_path / "kit", tmp_path / "lone/tidy"],
    )
    said, prompt, result = outputs("lint; tidy; touch made", mount=mounts, files=files, check="lint && tidy")
    assert said == ["linted\ntidied"]
    assert "linted" in prompt
    assert f"{tmp_path}/kit, {tmp_path}/lone/tidy. Their programs are on PATH." in prompt
    assert "tidied" in result.handover.checks[0]
