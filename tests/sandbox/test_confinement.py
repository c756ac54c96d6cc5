import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from optimizer.sandbox import Completed

needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare")
    or subprocess.run(["unshare", "-Urm", "true"], capture_output=True).returncode != 0,
    reason="this machine refuses user namespaces",
)


def test_output_input_and_exit_code(run, access):
    done = run("cat; echo two >/dev/stderr; pwd; echo $HOME $TMPDIR $A; exit 3", stdin="é\n", env={"A": "a"})
    assert done == Completed(3, f"é\ntwo\n{access.cwd}\n{access.scratch} {access.scratch} a\n")


def test_only_granted_folders_are_open(run, access, tmp_path):
    for name in ("shown", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(f"{name} text", encoding="utf-8")
    script = """
        echo a > ~/a && mv ~/a a && mkdir d && mv a d/a
        ln -s ../other/file link; ln ../other/file hard
        cat ../shown/file ../other/file link hard
        echo x > ../shown/file; echo x > ../other/file; echo x > ../new; rm ../shown/file
    """
    output = run(script, readable=[tmp_path / "shown"]).output
    assert "shown text" in output and "other text" not in output
    assert (access.cwd / "d/a").exists() and not (tmp_path / "new").exists()
    assert [(tmp_path / name / "file").read_bytes() for name in ("shown", "other")] == [
        b"shown text",
        b"other text",
    ]


def test_the_current_folder_is_read_only_unless_listed(run, access):
    assert run("ls", writable=[]).exit_code == 0
    assert run("touch a", writable=[]).exit_code != 0
    assert not (access.cwd / "a").exists()


@needs_namespaces
def test_modes_of_outside_files_stay(run, tmp_path):
    outside = tmp_path / "outside"
    outside.touch(0o600)
    run(f"chmod 777 {outside}")
    assert outside.stat().st_mode & 0o777 == 0o600


def test_a_granted_path_swapped_for_a_link_grants_nothing(run, access, tmp_path):
    (tmp_path / "secret").write_text("hush", encoding="utf-8")
    assert run("ln -s .. .harness").exit_code == 0
    output = run("cat ../secret .harness/secret", readable=[access.cwd / ".harness"]).output
    assert "hush" not in output


def test_a_folder_named_through_a_link_works(run, access, tmp_path):
    (tmp_path / "alias").symlink_to(access.cwd)
    assert (
        run(f"touch a {tmp_path}/alias/b", cwd=tmp_path / "alias", writable=[tmp_path / "alias"]).exit_code
        == 0
    )
    assert sorted(path.name for path in access.cwd.iterdir()) == ["a", "b"]


def test_the_machine_and_our_process_are_out_of_sight(run, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "hush")
    assert "hush" not in run("env").output
    with tempfile.NamedTemporaryFile(dir=Path.home()) as home, tempfile.NamedTemporaryFile() as temporary:
        ours = f"/proc/{os.getpid()}"
        paths = [
            "/etc/passwd",
            "/etc/shadow",
            f"{ours}/environ",
            f"{ours}/cmdline",
            home.name,
            temporary.name,
        ]
        script = f"for path in {' '.join(paths)}; do [ -e $path ] && : < $path && echo opened $path; done"
        assert [line for line in run(script).output.splitlines() if "opened" in line] == [
            "opened /etc/passwd"
        ]


def test_only_the_three_standard_streams_are_inherited(run):
    script = "import os; print([n for n in range(99) if os.path.exists(n)])"
    assert run(script, "python").output == "[0, 1, 2]\n"


def test_other_processes_cannot_be_signalled_traced_or_limited(run):
    script = """
import ctypes, os, resource, sys
for pid in map(int, sys.stdin.read().split()):
    for attempt in (lambda: os.kill(pid, 0), lambda: resource.prlimit(pid, resource.RLIMIT_CORE)):
        try:
            attempt()
            print("reached", pid)
        except OSError:
            pass
    if ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0) == 0:  # PTRACE_SEIZE, which does not stop it
        print("traced", pid)
"""
    assert run(script, "python", stdin=str(os.getpid())) == Completed(0, "")


def test_root_has_no_capabilities(run, access):
    assert run("mknod device c 1 3").exit_code != 0
    assert run("touch a && chown 12345 a").exit_code != 0


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("place", ["loopback", "path", "abstract"])
def test_listeners_on_the_host_are_out_of_reach(run, kind, place):
    family = "AF_INET" if place == "loopback" else "AF_UNIX"
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(getattr(socket, family), getattr(socket, kind)) as listener,
    ):
        listener.bind({"loopback": ("127.0.0.1", 0), "path": f"{folder}/s", "abstract": f"\0{folder}"}[place])
        if kind == "SOCK_STREAM":
            listener.listen()
        address = listener.getsockname()
        script = f"from socket import *; s = socket({family}, {kind}); s.connect({address!r}); s.send(b'x')"
        run(script, "python")
        if (family, kind) == ("AF_UNIX", "SOCK_DGRAM"):
            run(
                f"from socket import *; socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', {address!r})",
                "python",
            )
        assert not select.select([listener], [], [], 0)[0]
        if place != "abstract":  # Landlock keeps these closed even with the network on.
            assert run(script, "python", network=True, readable=[Path(folder)]) == Completed(0, "")
            assert select.select([listener], [], [], 5)[0]


@pytest.mark.needs("git")
def test_everyday_programs_work(run):
    script = """
        set -e; git init -q; echo a > a; git add a; git commit -qm first; git log --format=%s
        awk 'BEGIN { print 1 + 1 }'; yes | head -1
        python3 -c 'import asyncio, sys; asyncio.run(asyncio.sleep(0)); print(sys.version)'
    """
    assert run(script) == Completed(0, f"first\n2\ny\n{sys.version}\n")


@needs_namespaces
def test_shared_memory_works_and_is_private(run):
    assert run("import multiprocessing; multiprocessing.Lock()", "python") == Completed(0, "")
    assert run("touch /dev/shm/a /var/tmp/a") == Completed(0, "")
    assert run("find /dev/shm /var/tmp -type f") == Completed(0, "")


@pytest.mark.slow
@needs_namespaces
@pytest.mark.skipif(not Path("/usr/bin/soffice").exists(), reason="LibreOffice is not installed")
def test_libreoffice_converts_a_file(run, access):
    done = run("echo 1,2 > a.csv; soffice --headless --convert-to xlsx a.csv")
    assert (access.cwd / "a.xlsx").exists(), done.output
