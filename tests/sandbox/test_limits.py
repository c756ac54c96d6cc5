import asyncio
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from optimizer.sandbox import Completed, open_sandbox
from optimizer.sandbox.client import Sandbox
from optimizer.sandbox.launcher import processes, watchdog
from optimizer.sandbox.launcher.job import MB, Limits

SMALL = Limits(memory_mb=100, output_mb=1, file_mb=2, disk_mb=5, files=100, processes=20)


@pytest.fixture(params=["nono", "bubblewrap", "none"])
def backend(request, available):
    return available(request.param)


@pytest.fixture
def small(backend):
    return Sandbox(backend, SMALL)


@pytest.fixture
def daemon():
    """A script that leaves a process behind in a session of its own, and a way to find that process."""
    mark = uuid.uuid4().hex

    def is_alive():
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if path.read_bytes().startswith(mark.encode("ascii")):
                    return True
        return False

    start = f"(setsid bash -c 'touch up; exec -a {mark} sleep 60' &); until [ -e up ]; do sleep 0.01; done"
    return start, is_alive


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_daemon_ends_with_its_command(run, daemon):
    start, is_alive = daemon
    assert run(f"{start}; sleep 0.1") == Completed(0, "")
    assert not is_alive()


def test_a_time_out_keeps_the_output_so_far(run):
    done = run("trap '' TERM; echo begun; while :; do sleep 0.1; done", timeout=0.7)
    assert done == Completed(137, "begun\n", timed_out=True)


def test_cancelling_ends_every_process(backend, access, daemon):
    start, is_alive = daemon

    async def cancel():
        call = asyncio.create_task(open_sandbox(backend).run(["bash", "-c", f"{start}; sleep 60"], access))
        await asyncio.to_thread(wait_until, is_alive)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        assert not is_alive()

    asyncio.run(cancel())


@pytest.mark.slow
def test_killing_us_ends_every_process(backend, access, daemon):
    start, is_alive = daemon
    program = f"""
import asyncio, pathlib
from optimizer.sandbox import Access, open_sandbox
here = pathlib.Path.cwd()
asyncio.run(open_sandbox({backend!r}).run(["bash", "-c", {start + "; sleep 60"!r}], Access(here, here)))
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=access.cwd) as owner:
        wait_until(is_alive)
        owner.kill()
    wait_until(lambda: not is_alive())


def test_a_flood_of_output_is_stopped(run, small):
    done = run("echo first; yes", sandbox=small)
    assert done.output.startswith("first\ny\n")
    assert done.output.endswith("[stopped: more than 1 MB of output]\n")
    assert len(done.output) < 1.2 * MB


def test_one_process_and_one_file_are_capped(run, small, access):
    assert "MemoryError" in run("bytearray(200 << 20)", "python", sandbox=small).output
    assert run("head -c 9M /dev/zero > big", sandbox=small).exit_code != 0
    assert (access.cwd / "big").stat().st_size == 2 * MB


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("for n in $(seq 40); do setsid sleep 60 & done; sleep 60", "20 processes"),
        (
            "for n in 1 2 3; do python -c 'import time; a = b\"x\" * 7**9; time.sleep(60)' & done; wait",
            "100 MB of memory",
        ),
        ("while :; do touch $((++n)).{1..20}; sleep 0.02; done", "100 files on disk"),
        ("while :; do head -c 1M /dev/zero > $(mktemp); sleep 0.03; done", "5 MB on disk"),
    ],
    ids=["processes", "memory", "files", "disk"],
)
def test_a_command_as_a_whole_is_capped(run, small, script, limit):
    done = run(script, sandbox=small, timeout=20)
    assert done.exit_code == 137
    assert done.output.endswith(f"[stopped: more than {limit}]\n")


def test_a_disk_that_fills_unseen_stops_the_command(tmp_path, monkeypatch):
    """No walk finds a file that is deleted but still open. The disk here is a stand-in that reports sizes."""
    free = [100 * MB]
    monkeypatch.setattr(watchdog, "_free_bytes", lambda folders: free[0])
    monkeypatch.setattr(watchdog, "PROCESS_CHECK_SECONDS", 0)
    monkeypatch.setattr(watchdog, "DISK_CHECK_SECONDS", 600)
    dog = watchdog.Watchdog([str(tmp_path)], Limits())
    assert dog.breach(0) is None, "a command may work on a disk that was low before it began"
    free[0] = 50 * MB
    assert dog.breach(0) == "the disk is nearly full"


def test_disk_space_cannot_be_taken_faster_than_it_is_written(access):
    script = "fallocate -l 1M taken; fallocate --posix -l 1M written"
    asyncio.run(open_sandbox("nono").run(["bash", "-c", script], access))
    assert [(access.cwd / name).stat().st_size for name in ("taken", "written")] == [0, MB]


def test_a_supervisor_serves_again_and_keeps_nothing_of_the_last_command(run, small):
    assert run("yes", sandbox=small, stdin="unread" * MB).exit_code == 137
    assert run("sleep 60", sandbox=small, timeout=0.1).timed_out
    [supervisor] = psutil.Process(small._launcher.pid).children()
    open_files = supervisor.num_fds()
    assert run("cat; exit 4", sandbox=small, stdin="new") == Completed(4, "new")
    assert supervisor.num_fds() == open_files
    supervisor.kill()
    wait_until(lambda: not supervisor.is_running())
    assert run("echo back", sandbox=small).output == "back\n"


def test_large_input_and_odd_output(run):
    assert run("cat", stdin="é" * MB).output == "é" * MB
    assert run(r"printf 'a\377\0'", stdin="unread" * MB) == Completed(0, "a\ufffd\0")


def test_a_program_that_cannot_start_is_named(run):
    done = run("", "no-such-program")
    assert done.exit_code != 0 and "no-such-program" in done.output
    assert "null byte" in run("echo \0").output


def test_64_commands_run_at_once(backend, access):
    """None can finish until all have started."""

    async def crowd():
        script = "touch $0; until set -- *; [ $# = 64 ]; do sleep 0.5; done; echo $0"
        sandbox = open_sandbox(backend)
        return await asyncio.gather(*(sandbox.run(["bash", "-c", script, str(n)], access) for n in range(64)))

    assert asyncio.run(crowd()) == [Completed(0, f"{n}\n") for n in range(64)]


def test_a_launcher_that_died_is_replaced(run, small):
    small._launcher.kill()
    small._launcher.wait()
    assert run("echo back", sandbox=small).output == "back\n"


def test_children_are_found_without_the_kernels_list():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        assert child.pid in processes._scan()[os.getpid()]
