"""The agent's own /tmp. Every file that stands for the real one is made by these tests."""

import asyncio
import dataclasses
import subprocess
import tempfile
from pathlib import Path

import pytest
from scripted import bash, call, steps

from optimizer.sandbox import Completed, open_sandbox


@pytest.fixture
def backend(backend):
    if subprocess.run(["sh", "-c", "unshare -Urm true"], capture_output=True).returncode:
        pytest.skip("this machine refuses user namespaces")
    return backend


@pytest.fixture
def in_real_tmp():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "private.txt").write_text("hush", encoding="utf-8")
        yield Path(folder)


@pytest.fixture
def file_and_link(tmp_path):
    """Both lie directly in the real /tmp."""
    (tmp_path / "a.txt").write_text("linked", encoding="utf-8")
    with tempfile.NamedTemporaryFile(dir="/tmp", buffering=0) as file:
        file.write(b"single")
        link = Path(f"{file.name}-link")
        link.symlink_to(tmp_path / "a.txt")
        yield [Path(file.name), link]
        link.unlink()


def outputs(play, calls, **options):
    """What the agent was told first, and then after each call."""
    _, server = play(
        lambda request: steps(request, *calls, bash("echo 1 > total.txt"), "Done."), "run", **options
    )
    return [request.last for request in server.requests[: len(calls) + 1]]


@pytest.mark.parametrize("parent", ["/tmp", "/var/tmp"])
def test_all_tools_share_one_tmp_that_lasts_for_one_rollout(play, backend, in_real_tmp, parent):
    file = f"{in_real_tmp}.txt"
    calls = [
        bash(f"ls {file}; echo one > {file}; ln -s {file} link"),
        call("edit", path=file, old="one", new="two"),
        bash(f"""python -c "print(open({file!r}).read())" """),
        call("write", path="/tmp/d/new.txt", content="three"),
        bash("cat /tmp/d/new.txt"),
        call("read", path="link"),
        call("read", path=f"{in_real_tmp}/private.txt"),
        bash(f"cat {in_real_tmp}/private.txt"),
    ]
    with tempfile.TemporaryDirectory(dir=parent) as runs:
        for name in ("first", "second"):
            task, *said = outputs(play, calls, sandbox=backend, out=Path(runs, name))
            assert "TMPDIR" not in task
            assert "No such file" in said[0]
            assert [said[number].strip() for number in (2, 4, 5)] == ["two", "three", "two"]
            assert "hush" not in said[6] + said[7]
    assert not Path(file).exists()


def test_without_a_tmp_of_its_own_the_agent_is_told_where_to_go(play):
    calls = [call("write", path="$TMPDIR/a.txt", content="one"), bash("cat $TMPDIR/a.txt")]
    task, _, said = outputs(play, calls, sandbox="none")
    assert "temporary files in $TMPDIR" in task
    assert said == "one"


def test_mounts_in_tmp_stay_visible_and_read_only(run, in_real_tmp, file_and_link):
    shown = [in_real_tmp / "private.txt", *file_and_link]
    script = f"for f in {' '.join(map(str, shown))}; do (echo x > $f) 2> /dev/null; cat $f; done"
    assert [run(script, readable=shown) for _ in range(2)] == [Completed(0, "hushsinglelinked")] * 2


def test_a_link_left_in_its_place_shows_and_changes_nothing_outside(run, access, in_real_tmp):
    other = in_real_tmp / "other"
    other.mkdir()
    (other / "a.txt").write_text("hush", encoding="utf-8")
    access.tmp.symlink_to(other)
    assert "hush" not in run("cat /tmp/a.txt; touch /tmp/b.txt").output
    (access.tmp / in_real_tmp.name).symlink_to(other)
    assert run(f"ls {in_real_tmp}", readable=[in_real_tmp / "private.txt"]) == Completed(0, "private.txt\n")
    assert [path.name for path in other.iterdir()] == ["a.txt"]


def test_a_sandbox_knows_whether_it_replaces_tmp(backend):
    assert open_sandbox(backend).replaces_tmp
    assert not open_sandbox("none").replaces_tmp


def test_commands_that_start_together_share_one_tmp_and_keep_their_mounts(backend, access, file_and_link):
    access = dataclasses.replace(access, readable=file_and_link)
    wait_for_all = "touch /tmp/$0; until [ $(ls /tmp/here-* | wc -l) = 8 ]; do sleep 0.1; done"
    script = f"{wait_for_all}; cat {' '.join(map(str, file_and_link))}"

    async def crowd():
        sandbox = open_sandbox(backend)
        commands = (["bash", "-c", script, f"here-{n}"] for n in range(8))
        return await asyncio.gather(*(sandbox.run(argv, access, timeout=30) for argv in commands))

    assert asyncio.run(crowd()) == [Completed(0, "singlelinked")] * 8
