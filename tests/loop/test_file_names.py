"""Names with spaces, signs and other scripts, from the input to the report and the patch."""

import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest
from scenes import ADD_UP, TOTAL, cast, edit, narrates, sales, writes
from scripted import ScriptedServer, bash, steps

from optimizer import optimize, resume
from optimizer.api.diagnose import diagnose
from optimizer.api.score import score

SOURCE, STORED, RESULT = "销售 été.csv", "销售 e\u0301te\u0301.csv", "Итог за март.txt"


def agent(request):
    command = ADD_UP.replace("sales.csv", f"'{STORED}'").replace("total.txt", f"'{RESULT}'")
    return steps(request, bash(command), "Done.") if "Act now" in request.system else narrates(request)


@pytest.mark.needs("git")
def test_odd_names_from_end_to_end(tmp_path):
    task, out = tmp_path / "مهمة #1 [a]", tmp_path / "结果 #2 [b] 100%25 it's?"
    inputs = sales(task / "inputs")
    (inputs / "sales.csv").rename(inputs / STORED)
    subprocess.run(["git", "init", "-q"], cwd=inputs, check=True)
    (task / "task.md").write_text(f"Sum the amounts in {SOURCE} and save that as {RESULT}.", encoding="utf-8")
    (task / "grading").mkdir()
    checks = f"checks:\n  - {{kind: number, file: {RESULT}, value: {TOTAL}}}\n"
    (task / "grading" / "checks.yaml").write_text(checks, encoding="utf-8")

    reading = {"saves": [RESULT], "asks": "new file"}
    with ScriptedServer(
        cast(agent, writes(edit("act", {"tools.md": "Act now."})), TaskReading=lambda _: reading)
    ) as server:
        result = optimize(str(task), out=out, library=tmp_path / "मेरी library?", **server.options)

    assert result.status == resume(out).status == "improved"
    assert result.deliverables == (out / "deliverables" / RESULT,)
    reference, *_, winner = result.rollouts
    assert any(f"asks for {RESULT}," in signal.detail for signal in reference.signals)
    assert winner.signals == ()
    assert diagnose(out / "rollouts" / winner.id)
    assert score(str(task), out).score == 100

    page = (out / "report.html").read_text(encoding="utf-8")
    links = re.findall(r'href="(deliverables/[^"]*)"', page)
    assert RESULT in page and links and all((out / unquote(link)).is_file() for link in links)

    copy = shutil.copytree(inputs, tmp_path / "copy")
    subprocess.run(["git", "apply", out / "changes.patch"], cwd=copy, check=True)
    assert (copy / RESULT).read_text(encoding="utf-8").strip() == TOTAL
