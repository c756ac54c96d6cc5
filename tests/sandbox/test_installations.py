"""The agent's Python, and the choice of back end, in each way that harnessopt can be installed."""

import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from optimizer.errors import UsageError
from optimizer.sandbox import open_sandbox, python

RUN = """
import asyncio, json, pathlib, sys
from optimizer.sandbox import Access, open_sandbox
name, script, *readable = sys.argv[1:]
sandbox = open_sandbox(name)
access = Access(pathlib.Path.cwd(), pathlib.Path.cwd(), readable=list(map(pathlib.Path, readable)))
print(json.dumps([sandbox.name, asyncio.run(sandbox.run(["bash", "-c", script], access)).output]))
"""
# Forbids further user namespaces inside a new one; the machine's own setting is untouched.
WITHOUT_NAMESPACES = [
    "unshare",
    "-Ur",
    "sh",
    "-c",
    'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"',
    "-",
]


class Installation:
    """A virtual environment inside a checkout inside a home folder, with our packages in one or the other."""

    def __init__(self, home, layout):
        self.home, self.checkout = home, home / "checkout"
        venv.create(self.checkout / ".venv", symlinks=True)
        self.site = Path(sysconfig.get_path("purelib", "venv", vars={"base": self.checkout / ".venv"}))
        self.packages = self.site if layout == "wheel" else self.checkout
        shutil.copytree(python.INSTALLED_IN / "optimizer/sandbox", self.packages / "optimizer/sandbox")
        shutil.copy(python.INSTALLED_IN / "optimizer/errors.py", self.packages / "optimizer")
        for name in python.OUR_PACKAGES:
            (self.packages / name).mkdir(exist_ok=True)
            (self.packages / name / "__init__.py").write_text("ANSWER = 'hush'\n", encoding="utf-8")
        (self.packages / "office_tasks/documents").mkdir()
        (self.site / "library.py").write_text("print('library works')\n", encoding="utf-8")
        (self.site / "ours.pth").write_text(
            f"{self.packages}\n{sysconfig.get_path('purelib')}\n", encoding="utf-8"
        )

    def run(self, *arguments, prefix=(), path=os.environ["PATH"]):
        (self.home / "work").mkdir(exist_ok=True)
        command = [*prefix, self.checkout / ".venv/bin/python", "-c", RUN, *arguments]
        env = {"HOME": str(self.home), "PATH": path}
        return subprocess.run(command, cwd=self.home / "work", env=env, capture_output=True, encoding="utf-8")

    def check_hidden(self, backend, prefix=()):
        (self.home / "alias").symlink_to(self.checkout)
        through_alias = self.home / "alias" / self.packages.relative_to(self.checkout)
        script = f"""
            cat {self.packages}/*/__init__.py {through_alias}/*/__init__.py
            python -c 'import library, office_tasks; print(office_tasks.ANSWER)'
            mkdir d && touch a && ln a d/a && echo linking works
        """
        done = self.run(backend, script, self.home / "alias", prefix=prefix)
        assert done.returncode == 0, done.stderr
        assert "library works" in done.stdout and "linking works" in done.stdout
        assert "hush" not in done.stdout


@pytest.mark.parametrize("layout", ["wheel", "editable"])
def test_our_packages_are_unreadable_even_in_a_mounted_folder(backend, tmp_path, layout):
    Installation(tmp_path, layout).check_hidden(backend)


def test_our_packages_are_unreadable_without_user_namespaces(tmp_path):
    if subprocess.run([*WITHOUT_NAMESPACES, "true"], capture_output=True).returncode:
        pytest.skip("this machine has none, so the other tests cover it")
    Installation(tmp_path, "wheel").check_hidden("nono", prefix=WITHOUT_NAMESPACES)


def test_this_installation_is_unreadable(run):
    for name in python.OUR_PACKAGES:
        source = python.INSTALLED_IN / name / "__init__.py"
        assert source.is_file()
        assert run(f"cat {source}").exit_code != 0


def test_the_libraries_and_the_document_readers_work(run):
    script = """
        python -c 'import openpyxl, pandas' &&
        python -c 'import docx; d = docx.Document(); d.add_paragraph("Zoë"); d.save("a.docx")'
        python -m documents a.docx
    """
    done = run(script)
    assert done.exit_code == 0 and "Zoë" in done.output


def test_auto_falls_to_bubblewrap_and_then_names_the_fix(tmp_path):
    installation = Installation(tmp_path, "wheel")
    (installation.site / "nono_py.py").write_text("raise ImportError('nono is broken')", encoding="utf-8")
    refusal = installation.run("auto", "echo ran", path=str(tmp_path))
    assert refusal.stdout == ""
    for part in ("HarnessoptError", "nono is broken", "apt install bubblewrap", "--sandbox none"):
        assert part in refusal.stderr
    if shutil.which("bwrap"):
        assert json.loads(installation.run("auto", "echo ran").stdout) == ["bubblewrap", "ran\n"]


def test_auto_is_tried_once_and_an_unknown_name_is_refused():
    assert open_sandbox() is open_sandbox("nono")
    with pytest.raises(UsageError, match="docker"):
        open_sandbox("docker")
