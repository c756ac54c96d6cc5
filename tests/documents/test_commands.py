import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from documents.word_files import paragraph, run, tracked, write

from office_tasks import documents
from optimizer.api.read import read
from optimizer.cli.commands.read import command
from optimizer.errors import UsageError


@pytest.fixture
def revised(tmp_path):
    return write(tmp_path / "a.docx", paragraph(tracked("del", run("old")), tracked("ins", run("new"))))


def test_read_prints_a_view_or_json(revised):
    assert CliRunner().invoke(command, [str(revised), "--revisions", "rejected"]).output == "old\n"
    result = json.loads(CliRunner().invoke(command, [str(revised), "--json"]).output)
    assert result["text"] == "[-old-]{+new+}\n[Tracked changes by A]"


def test_escape_codes_are_spelled_out(tmp_path):
    (tmp_path / "a.txt").write_text("\x1b]0;title\x07\x9b2J", encoding="utf-8")
    output = CliRunner().invoke(command, [str(tmp_path / "a.txt")], color=True).output
    assert output == r"\x1b]0;title\x07\x9b2J" + "\n"
    with pytest.raises(UsageError, match=r"\\x1b\.docx: no such file"):
        read(tmp_path / "\x1b.docx")


def test_the_package_stands_alone(tmp_path, revised):
    shutil.copytree(Path(documents.__file__).parent, tmp_path / "documents")
    for project in ("office_tasks", "optimizer", "pydantic"):
        (tmp_path / f"{project}.py").write_text("raise ImportError", encoding="utf-8")

    def call(*arguments):
        line = [sys.executable, "-m", "documents", *arguments]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout, done.stderr

    assert call(revised.name, "--revisions", "accepted") == (0, "new\n", "")
    assert call("b.docx") == (1, "", "Error: b.docx: no such file\n")
