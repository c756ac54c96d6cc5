import os
import shutil
import subprocess

import pytest

from optimizer.errors import UsageError
from optimizer.sandbox import inputs
from optimizer.sandbox.copying import copy_inputs
from optimizer.sandbox.gather import gather
from optimizer.sandbox.patch import make_patch
from optimizer.sandbox.workspace import Changes, changes, is_repository, remove_unsafe, snapshot


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
    return root


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


def work_files(root):
    return {name: data for name, data in contents(root).items() if ".git" not in name.split("/")}


def git(folder, *arguments, stdin=None):
    options = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always"]
    command = ["git", "-C", folder, *options, *arguments]
    return subprocess.run(command, input=stdin, check=True, capture_output=True).stdout.decode("utf-8")


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def repository(tmp_path):
    files = {
        ".gitignore": b"\xef\xbb\xbf*.log\r\nbuild/\r\n",
        "app.py": "print(1)\n",
        "long.txt": "".join(f"line {number}\n" for number in range(50)),
        "logo.bin": b"\0\1\2",
        "build/tracked.txt": "tracked",
        "lib/.gitignore": "*.tmp\n!keep.log\n",
    }
    root = write(tmp_path / "repository", files)
    git(root, "init")
    git(root, "add", "--force", ".")
    git(root, "commit", "-m", "first")
    return write(root, dict.fromkeys(["a.log", "build/out", "lib/x.tmp", "lib/keep.log", "draft.txt"], "x"))


def set_up(source, workspace):
    """As a run does it. Gives the run's own copy."""
    copy = workspace.with_name("run-inputs")
    gather([source], copy)
    copy_inputs(copy, workspace)
    return copy


def test_a_read_only_source_gives_a_writable_copy(tmp_path, workspace):
    source = write(tmp_path / "in", {"Q1 予算/é.txt": "x", "run.sh": "y"})
    for name, mode in {"Q1 予算/é.txt": 0o444, "run.sh": 0o555, "Q1 予算": 0o555}.items():
        (source / name).chmod(mode)
    copy = set_up(source, workspace)
    assert contents(workspace) == contents(source)
    assert all(path.stat().st_mode & 0o200 for path in workspace.rglob("*"))
    assert os.access(workspace / "run.sh", os.X_OK)
    assert changes(copy, workspace) == Changes((), ())


def test_no_inputs_one_file_and_a_missing_path(tmp_path, workspace):
    copy_inputs(None, workspace)
    source = write(tmp_path / "in", {"a.txt": "a", "b.txt": "b"})
    copy = set_up(source / "a.txt", workspace)
    assert changes(None, workspace) == Changes(("a.txt",), ())
    assert changes(copy, workspace) == Changes((), ())
    with pytest.raises(UsageError, match="absent"):
        set_up(tmp_path / "absent", workspace)


@pytest.mark.needs("git")
def test_links_that_lead_out_and_special_files_are_left_out(tmp_path, workspace, caplog):
    source = write(tmp_path, {"in/a.txt": "a", "secret": "s"}) / "in"
    (source / "out").symlink_to("../secret")
    (source / "absolute").symlink_to(source / "a.txt")
    (source / "roundabout").symlink_to("../in/a.txt")
    os.mkfifo(source / "pipe")
    copy = set_up(source, workspace)
    assert {path.name for path in workspace.iterdir()} == {"a.txt", "absolute", "roundabout"}
    assert {path.resolve() for path in workspace.iterdir()} == {workspace / "a.txt"}
    assert str(source / "out") in caplog.text
    assert changes(copy, workspace) == Changes((), ())
    assert make_patch(copy, workspace) == b""


def test_too_much_input_is_refused_before_copying(tmp_path, workspace, monkeypatch):
    source = write(tmp_path / "in", {"huge": ""})
    os.truncate(source / "huge", 6 * 2**30)
    with pytest.raises(UsageError, match="5 GB"):
        set_up(source, workspace)
    monkeypatch.setattr(inputs, "MAX_FILES", 2)
    with pytest.raises(UsageError, match="2 files"):
        set_up(write(tmp_path / "many", dict.fromkeys("abc", "")), workspace)
    assert not workspace.exists()


@pytest.mark.needs("git")
def test_a_repository_is_copied_without_ignored_files_or_remotes(repository, workspace):
    git(repository, "remote", "add", "origin", "https://user:token@example.invalid/x")
    copy = set_up(repository, workspace)
    assert work_files(repository).keys() - work_files(workspace).keys() == {"a.log", "build/out", "lib/x.tmp"}
    assert git(workspace, "status", "--short") == git(repository, "status", "--short")
    assert b"token" not in (workspace / ".git/config").read_bytes()
    assert changes(copy, workspace) == Changes((), ())
    assert is_repository(workspace) and not is_repository(workspace / "lib")


@pytest.mark.parametrize("making", [("worktree", "add"), ("clone", "--shared", ".")])
@pytest.mark.needs("git")
def test_a_checkout_that_borrows_its_history_gets_its_own(repository, workspace, tmp_path, making):
    git(repository, *making, tmp_path / "other")
    original = contents(repository)
    set_up(tmp_path / "other", workspace)
    git(write(workspace, {"app.py": "print(2)\n"}), "commit", "-am", "second")
    assert contents(repository) == original
    shutil.rmtree(repository)
    assert git(workspace, "log", "--format=%s").split() == ["second", "first"]
    git(workspace, "fsck")


@pytest.mark.needs("git")
def test_a_submodule_keeps_its_files_and_its_rules(repository, workspace, tmp_path):
    outer = write(tmp_path / "outer", {"readme": "x"})
    git(outer, "init")
    git(outer, "submodule", "add", repository, "inner")
    write(outer, {"inner/b.log": "x"})
    set_up(outer, workspace)
    assert work_files(outer).keys() - work_files(workspace).keys() == {"inner/b.log"}
    assert git(workspace, "status", "--short") == git(outer, "status", "--short")


@pytest.mark.needs("git")
def test_a_worktree_whose_repository_is_gone_is_named(tmp_path, workspace):
    source = write(tmp_path / "orphan", {".git": f"gitdir: {tmp_path}/gone\n"})
    with pytest.raises(UsageError, match="orphan"):
        set_up(source, workspace)


def test_a_snapshot_shows_writes_and_skips_caches(workspace):
    write(workspace, dict.fromkeys(["a", "d/b", ".git/x", ".harness/x", "d/__pycache__/x"], "1"))
    os.mkfifo(workspace / "pipe")
    (workspace / "up").symlink_to("..")
    before = snapshot(workspace)
    after = snapshot(write(workspace, {"d/b": "22"}))
    assert before.keys() == {"a", "d/b"}
    assert [name for name in after if after[name] != before[name]] == ["d/b"]


def test_changes_go_by_content(tmp_path, workspace):
    source = write(tmp_path / "in", dict.fromkeys(["same", "edited", "gone", "linked"], "1"))
    copy = set_up(source, workspace)
    write(workspace, {"same": "1", "edited": "2", "new/file": "", "__pycache__/x": "", ".gitignore": "new"})
    shutil.copystat(source / "edited", workspace / "edited")
    (workspace / "gone").unlink()
    (workspace / "linked").unlink()
    (workspace / "linked").symlink_to(source / "linked")
    assert changes(copy, workspace) == Changes((".gitignore", "edited", "new/file"), ("gone", "linked"))


@pytest.mark.needs("git")
def test_new_files_are_ignored_as_git_ignores_them(repository, workspace):
    copy = set_up(repository, workspace)
    new = ["b.log", "build/new", "lib/y.tmp", "lib/d/keep.log", "y.tmp", "d/data/a", "d/data/keep", "d/x/y/w"]
    write(workspace, dict.fromkeys([*new, "build/tracked.txt"], "new"))
    write(workspace, {"d/.gitignore": "data/**\n!data/keep\n!\n[z-a]\ntrailing\\\n/x/*\n!/x/y/\n"})
    by_git = set(git(workspace, "ls-files", "--modified", "--others", "--exclude-standard").split())
    assert set(changes(copy, workspace).written) == by_git - {"draft.txt", "lib/keep.log"}


def test_unsafe_entries_are_removed(tmp_path, workspace):
    write(tmp_path, {"secret": "s", "workspace/d/a": "a"})
    links = {"fine": "d/a", "out": tmp_path / "secret", "chain": "out", "d/up": "../..", "loop": "loop"}
    for name, target in links.items():
        (workspace / name).symlink_to(target)
    os.mkfifo(workspace / "d/pipe")
    (workspace / "d").chmod(0)
    remove_unsafe(workspace)
    assert {path.name for path in workspace.rglob("*")} == {"d", "a", "fine"}
    assert (tmp_path / "secret").exists()


@pytest.mark.needs("git")
def test_the_patch_turns_the_inputs_into_the_workspace(repository, workspace):
    copy = set_up(repository, workspace)
    (workspace / "long.txt").rename(workspace / "lib/moved.txt")
    (workspace / "draft.txt").unlink()
    (workspace / "alias").symlink_to("app.py")
    (workspace / "build/tracked.txt").chmod(0o755)
    write(workspace, {"app.py": "a\r\nb", "logo.bin": b"\0\xff", 'a "新"\n.txt': "x", "empty": ""})
    patch = make_patch(copy, workspace)
    assert b"rename to lib/moved.txt" in patch
    git(repository, "apply", stdin=patch)
    assert work_files(workspace).items() <= work_files(repository).items()
    assert not (repository / "draft.txt").exists()
    assert os.access(repository / "build/tracked.txt", os.X_OK)
    gather([repository], copy.with_name("patched"))
    assert make_patch(copy.with_name("patched"), workspace) == b""


@pytest.mark.needs("git")
def test_the_patch_obeys_nothing_in_the_workspace(repository, workspace, tmp_path):
    copy = set_up(repository, workspace)
    for setting in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        git(workspace, "config", setting, f"touch {tmp_path}/ran")
    write(workspace, {".gitattributes": "* filter=x diff=x\n", "app.py": "print(2)\n", "d/a": "a"})
    os.mkfifo(workspace / "d/.gitignore")
    (workspace / "leak").symlink_to(write(tmp_path, {"secret": "hush"}) / "secret")
    patch = make_patch(copy, workspace)
    assert b"+print(2)" in patch
    assert b"leak" not in patch
    assert not (tmp_path / "ran").exists()
