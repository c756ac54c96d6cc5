"""Every key in this file is made up."""

import json
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from scenes import ADD_UP, INSTRUCTION, cast, edit, sales, skill, writes
from scripted import ScriptedServer, bash, steps

from office_tasks import Task
from optimizer import study
from optimizer.errors import UsageError
from optimizer.rollouts.folder import RunFolder
from optimizer.sandbox.gather import gather, gathered

SECRET = "madeUp7Quokka4Lantern9Zebra2Marble"
PEM = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n-----END OPENSSH PRIVATE KEY-----\n"
KEYS = {".env": f"DB={SECRET}\n", ".ssh/id_rsa": PEM, "deploy/server.txt": PEM}
LEFT_OUT = (".env", ".ssh/", "deploy/server.txt")
LOOK_AROUND = "grep -r '' . --exclude-dir=.git; git diff; git log --all -p; git show HEAD:.env; true"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def names(root):
    found = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if ".git" not in path.parts}


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def commit(folder, subject="first"):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", subject)
    return folder


def looks_around(request):
    return steps(request, bash(LOOK_AROUND), bash(ADD_UP), "Saved the sum.")


def assert_stayed_home(out, server):
    assert any("Okonkwo" in request.text for request in server.requests)
    assert not [request for request in server.requests if SECRET in json.dumps(request.body)]
    assert not [path for path in out.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, "x") for name in (".env", "app/.env.local", ".env-prod", "prod.env", ".ENV", ".envrc")),
        *((name, "x") for name in ("id_ed25519", ".netrc", ".pypirc", ".git-credentials", "a.p12", "a.jks")),
        *((name, "x") for name in (".docker/config.json", ".cargo/credentials.toml", "terraform.tfstate")),
        ("notes.txt", f"The server's key:\n{PEM}"),
        (".env.example", PEM),
        ("old.pem", f"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,B\n\n{SECRET}"),
        ("project-12.json", json.dumps({"type": "service_account", "private_key": PEM})),
        ("backup.asc", f"-----BEGIN PGP PRIVATE KEY BLOCK-----\r\n\r\n{SECRET}"),
        ("cloud.ini", f"[default]\naws_access_key_id = A\naws_secret_access_key = {SECRET}\n"),
        ("download.csv", f"Access key ID,Secret access key\nA,{SECRET}\n"),
        (".npmrc", f"//registry.invalid/:_authToken={SECRET}\n"),
        ("pip.conf", f"[global]\nindex-url = https://me:{SECRET}@index.invalid\n"),
        ("credentials.json", json.dumps({"client_secret": SECRET})),
        ("config/master.key", f"{SECRET}\n"),
        ("tls.der", b"\x30\x82\x04\xbd\x02\x01\x00\x30\x0d"),
    ],
)
def test_a_key_file_is_left_out(tmp_path, name, content):
    source = write(tmp_path / "in", {name: content, "a.csv": "1"})
    assert gather([source], tmp_path / "copy") == [name]
    assert names(tmp_path / "copy") == {"a.csv"}


def test_what_only_looks_like_a_key_arrives(tmp_path):
    files = {
        **dict.fromkeys([".env.example", ".env.local.sample", "example.env", ".environment.md"], "A=b"),
        **dict.fromkeys([".env/lib/a.py", "id_rsa.pub", "secrets.md", "keys.csv", "env.py"], "x"),
        "talk.key": b"PK\3\4\x14\0",
        "old talk.key/Index.zip": b"PK\3\4",
        "answers.key": "1. b\n2. c\n",
        "site.pem": f"-----BEGIN CERTIFICATE-----\n{SECRET}\n",
        "site.der": b"\x30\x82\x03\x20\x30\x82\x02\x08",
        "public.key": f"-----BEGIN PUBLIC KEY-----\n{SECRET}\n",
        "words.csv": f"token,password\n{SECRET},3\n",
        "credentials.json": '[{"nurse": "A", "licence": "RN"}]',
        ".npmrc": "save-exact=true\n//registry.invalid/:_authToken=${NPM_TOKEN}\n",
        "parse.py": 'HEADER = "-----BEGIN PRIVATE KEY-----"\n',
        "manual.md": "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n",
    }
    assert gather([write(tmp_path / "in", files)], tmp_path / "copy") == []
    assert names(tmp_path / "copy") == set(files)


@pytest.mark.parametrize(
    ("given", "arrives", "left_out"),
    [
        (["in/.env"], {".env"}, []),
        (["in", "in/.env"], {"a.csv", ".env"}, [".ssh/", "deploy/server.txt"]),
        (["in/deploy/server.txt", "in"], {"a.csv", "deploy/server.txt"}, [".env", ".ssh/"]),
        (["in/.ssh"], set(), ["id_rsa"]),
        (["in/a.csv", "in/.env"], {"a.csv", ".env"}, []),
        (["in", "b.csv", "in/.env"], {"in/a.csv", "in/.env", "b.csv"}, ["in/.ssh/", "in/deploy/server.txt"]),
        (["in", "in/a.csv"], {"in/a.csv", "a.csv"}, [f"in/{name}" for name in LEFT_OUT]),
    ],
)
def test_a_key_file_arrives_when_it_is_given_itself(tmp_path, given, arrives, left_out):
    write(write(tmp_path, {"b.csv": "2"}) / "in", {**KEYS, "a.csv": "1"})
    assert gather([tmp_path / name for name in given], tmp_path / "copy") == left_out
    assert names(tmp_path / "copy") == arrives


def test_a_misspelt_key_file_is_an_error(tmp_path):
    with pytest.raises(UsageError, match=r"\.evn does not exist"):
        gather([write(tmp_path / "in", KEYS), tmp_path / "in/.evn"], tmp_path / "copy")


def test_the_corpus_is_filtered_too(tmp_path):
    task = Task(instruction="Look it up.", corpus=write(tmp_path, {"page.md": "x", "key.md": PEM}))
    with gathered(task) as (copy, left_out):
        assert (copy.inputs, names(copy.corpus), left_out) == (None, {"page.md"}, ("corpus/key.md",))


@pytest.mark.needs("git")
@pytest.mark.parametrize("git_works", [True, False])
@pytest.mark.parametrize(
    ("rules", "files", "left_out"),
    [
        (
            "local.cfg\nbuild/\n__pycache__",
            "a.py local.cfg build/a.csv __pycache__/a",
            ["build/", "local.cfg"],
        ),
        ("private.csv", "a.csv private.csv", ["private.csv"]),
        ("*.csv\n*.log", "README.md a.csv raw/b.csv a.log", ["a.log"]),
        ("data/", "a.bin raw/b.log .env", [".env"]),
        ("/x/data/*\n!README.md", "README.md a.bin raw/b.log", []),
        ("*.log", ".gitkeep a.log", []),
    ],
)
def test_a_subfolder_follows_its_repository_but_keeps_its_data(tmp_path, rules, files, left_out, git_works):
    top = commit(write(tmp_path / "top", {".gitignore": rules}))
    if not git_works:
        shutil.rmtree(top / ".git/objects")
    source = write(top / "x/data", dict.fromkeys(files.split(), "x"))
    assert gather([source], tmp_path / "copy") == left_out
    stays = (*left_out, "__pycache__")
    assert names(tmp_path / "copy") == {name for name in files.split() if not name.startswith(stays)}


@pytest.mark.needs("git")
def test_an_ignored_folder_arrives_in_its_place_when_given_but_not_its_keys(tmp_path):
    top = commit(write(tmp_path / "top", {".gitignore": "data/", "data/a.bin": "1", "data/.env": "x"}))
    assert gather([top, top / "data"], tmp_path / "copy") == ["data/.env"]
    assert names(tmp_path / "copy") == {".gitignore", "data/a.bin"}


@pytest.mark.needs("git")
@pytest.mark.parametrize("state", ["on a branch", "detached", "shallow"])
def test_the_history_is_kept_without_its_keys(tmp_path, state):
    top = commit(write(tmp_path / "top", {**KEYS, 'é "old"/.netrc': SECRET, "a.py": "1"}))
    git(top, "tag", "-am", "release", "v1")
    shutil.rmtree(top / 'é "old"')
    commit(write(top, {"a.py": "2"}), "second")
    git(write(top, {".env": f"NEW={SECRET}"}), "stash")
    git(top, "gc")
    if state == "detached":
        git(top, "checkout", "--detach")
    elif state == "shallow":
        git(top, "clone", "--depth=1", top.as_uri(), top := tmp_path / "shallow")
    git(write(top, {"a.py": "3", "b.env": SECRET}), "add", ".")
    copy = tmp_path / "copy"
    assert set(gather([top], copy)) == {*LEFT_OUT, "b.env"}
    assert SECRET not in git(copy, "cat-file", "--batch-all-objects", "--batch")
    assert git(copy, "status", "--short") == "M  a.py\n"
    assert git(copy, "log", "--format=%s") == git(top, "log", "--format=%s")
    git(copy, "commit", "-m", "third")
    git(copy, "fsck")
    assert SECRET in git(top, "show", "HEAD:.env")


@pytest.mark.parametrize("command", ["run", "optimize"])
def test_keys_reach_no_model_and_no_output(play, tmp_path, command):
    write(tmp_path / "inputs", KEYS)
    editor = writes(edit("check", skill("check", "Check the sum.")))
    result, server = play(cast(looks_around, editor), command, task=f"{INSTRUCTION} The login is in .env.")
    assert_stayed_home(result.out, server)
    assert RunFolder(result.out).manifest().left_out == LEFT_OUT
    assert any(", ".join(LEFT_OUT) in warning for warning in result.warnings)


def test_a_stream_of_task_folders_keeps_keys_home(play, tmp_path):
    for name in ("tasks/one", "tasks/two"):
        write(sales(tmp_path / name / "inputs"), {**KEYS, "test.env": "MODE=sandbox"})
        write(tmp_path / name, {"task.md": INSTRUCTION, "task.toml": 'include = ["test.env"]'})
    _, server = play(cast(looks_around), "run", task=tmp_path / "tasks", input=(), out=tmp_path / "out")
    assert_stayed_home(tmp_path / "out", server)
    assert any("MODE=sandbox" in request.text for request in server.requests)


@pytest.mark.parametrize("on_cluster", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_study_keeps_keys_home(tmp_path, caplog, on_cluster):
    task = tmp_path / "task"
    write(sales(task / "inputs"), {**KEYS, "test.env": "MODE=sandbox"})
    write(task, {"task.md": INSTRUCTION, "task.toml": 'include = ["test.env"]'})
    write(task, {"grading/checks.yaml": "checks: [{kind: inputs_unchanged}]"})
    with ExitStack() as stack:
        server = stack.enter_context(ScriptedServer(cast(looks_around)))
        options = {"tasks": str(task), "out": tmp_path / "out", **server.options}
        if on_cluster:
            loopback = {"host": "127.0.0.1", "dashboard_address": None}
            cluster = pytest.importorskip("distributed").LocalCluster(n_workers=1, **loopback)
            options["cluster"] = stack.enter_context(cluster).scheduler_address
        result = study("self-edit", **options)
    assert result.exit_code == 0, result.summary
    assert_stayed_home(result.out, server)
    assert any("MODE=sandbox" in request.text for request in server.requests)
    assert not on_cluster or ", ".join(LEFT_OUT) in caplog.text


@pytest.mark.needs("git")
def test_earlier_runs_in_a_subfolder_are_not_worth_a_warning(play, tmp_path, monkeypatch):
    monkeypatch.chdir(sales(commit(write(tmp_path / "top", {"README.md": "x"})) / "data"))
    for _ in range(2):
        result, _ = play(looks_around, "run", input=".", out=None)
    assert RunFolder(result.out).manifest().left_out == ()
    assert names(result.out / "task/inputs") == {"sales.csv"}


@pytest.mark.needs("git")
def test_a_tracked_key_is_neither_deleted_nor_replaced_by_the_patch(play, tmp_path):
    top = commit(write(tmp_path / "inputs", KEYS))
    work = bash(f"{ADD_UP}; echo A=mine > .env")
    result, server = play(lambda request: steps(request, bash(LOOK_AROUND), work, "Done."), "run")
    assert_stayed_home(result.out, server)
    assert RunFolder(result.out).rollout(result.winner).deleted == ()
    assert (result.out / "deliverables/.env").read_text() == "A=mine\n"
    git(top, "apply", result.out / "changes.patch")
    assert git(top, "status", "--short") == "?? total.txt\n"


@pytest.mark.needs("git")
def test_an_ignored_key_that_the_user_gave_reaches_the_agent(play, tmp_path):
    top = commit(write(tmp_path / "inputs", {".gitignore": ".env", ".env": SECRET}))
    result, server = play(looks_around, "run", input=[top, top / ".env"])
    assert f"./.env:{SECRET}" in server.requests[1].last
    assert [path.name for path in result.deliverables] == ["total.txt"]
    assert RunFolder(result.out).manifest().left_out == ()
