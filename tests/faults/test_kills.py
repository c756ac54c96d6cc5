"""kill -9 and Ctrl-C at seeded points: at a write to the output folder, or with a model call in flight.

Each resume is killed in its turn, until the work is done; then the same work starts again in a new folder.
"""

import itertools
import json
import multiprocessing
import os
import random
import signal
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from months import months
from scenes import ADD_UP, INSTRUCTION, TOTAL, cast, edit, narrates, sales, works, writes
from scripted import Failure, ScriptedServer, bash, steps

from optimizer import resume
from optimizer.errors import UsageError
from optimizer.models.ledger import Ledger

pytestmark = pytest.mark.slow
POINTS = 20


def agent(request):
    if "Act now" in request.system or "Take care" in request.system:
        return steps(request, bash("cat sales.csv"), bash(ADD_UP), "Done.")
    # Long, so that a few reruns match the tokens of an optimization.
    return narrates(request) + " That is all." * 1500


EDITS = edit("act", {"tools.md": "Act now."}), edit("care", {"memory.md": "Take care."}, scope="domain")
SCRIPT = cast(agent, writes(*EDITS))


def _live(*arguments):
    from faults.victim import live

    live(*arguments)


class Lives:
    """Starts processes, and serves them a model that can end one in the middle of a call."""

    def __init__(self, scratch):
        self.forks = multiprocessing.get_context("forkserver")
        self.forks.set_forkserver_preload(["faults.victim", "faults.test_kills"])
        self.server, self.log = ScriptedServer(self.answer), scratch / "stderr.txt"
        self.cut_calls = 0

    def run(self, arguments, out, ending=None, writes=0, calls=0):
        self.calls_left, self.ending, self.over = calls, ending, threading.Event()
        home = {"HARNESSOPT_HOME": f"{out}-home"}
        self.process = self.forks.Process(target=_live, args=(arguments, out, self.log, home, writes, ending))
        self.process.start()
        self.process.join(200)
        self.over.set()
        self.process.kill()
        said = self.log.read_text(encoding="utf-8")
        assert self.process.exitcode in (0, 130, -signal.SIGKILL * (ending == signal.SIGKILL)), said
        assert "Traceback" not in said, said
        return self.process.exitcode

    def answer(self, request):
        with self.server.lock:
            self.calls_left -= 1
            fatal, over = self.calls_left == 0, self.over
        if not fatal:
            return SCRIPT(request)
        self.cut_calls += 1
        os.kill(self.process.pid, self.ending)
        over.wait()
        return Failure(0)


@pytest.fixture
def lives(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    lives = Lives(tmp_path)
    with lives.server:
        yield lives


def a_run(folder):
    return ["optimize", INSTRUCTION, "--input", sales(folder / "in"), "--recipe", "paper"]


def a_set(folder):
    return ["optimize", INSTRUCTION, "--each", months(folder / "in", 3)]


def a_study(folder):
    # Declared, since which of the visits would run the trials differs from one life to the next.
    (folder / "harnessopt.toml").write_text('[models."openai/scripted"]\nagentic = true\njudges = true\n')
    for name in ("sums", "totals"):
        task = sales(folder / "tasks" / name / "inputs").parent
        (task / "task.md").write_text(INSTRUCTION, encoding="utf-8")
        (task / "grading").mkdir()
        checks = f"checks: [{{kind: number, file: total.txt, value: {TOTAL}}}]"
        (task / "grading" / "checks.yaml").write_text(checks, encoding="utf-8")
    return ["study", "self-edit", "--tasks", folder / "tasks", "--skip", "all-stock"]


def calls_in(out):
    states = Counter()
    for path in out.rglob("ledger.db"):
        with closing(Ledger(path)) as ledger:
            states.update(row["state"] for row in ledger.rows() if not row["shared"])
    return states


def outcome(out):
    """All that must not depend on where the work was interrupted."""
    found = {}
    for path in (manifest.with_name("result.json") for manifest in out.rglob("run.json")):
        result = json.loads(path.read_bytes())
        files = [*path.parent.glob("**/deliverables/*"), *path.parent.glob("harness/*.md")]
        found[result.get("task"), path.parent.name if path.parent != out else ""] = (
            [result.get(name) for name in ("status", "winner", "adopted", "holdout")],
            [(each["id"], each["steps"], each["tokens"], each["signals"]) for each in result["rollouts"]],
            [(each["edit"]["name"], each["verdict"]) for each in result["edits"]],
            result["tokens"]["total"],
            {file.relative_to(path.parent): file.read_bytes() for file in files},
        )
    scores = [line.split(",")[:6] for table in out.glob("*.csv") for line in table.read_text().splitlines()]
    return found, scores


@pytest.mark.parametrize("work", [a_run, a_set, a_study])
def test_the_result_is_the_same_and_no_finished_call_is_paid_again(lives, tmp_path, work):
    start = [*work(tmp_path), "--model", "openai/scripted", "--api-base", lives.server.url, "--out"]
    assert lives.run([*start, tmp_path / "calm"], tmp_path / "calm") == 0
    expected, needed = outcome(tmp_path / "calm"), len(lives.server.requests)
    assert "improved" in str(expected)
    # Strides at which about one pass through the work holds all the points.
    stride = max(sum(1 for _ in (tmp_path / "calm").rglob("*.*")) // 5, 10), max(needed // 4, 2)

    for ending in (signal.SIGKILL, signal.SIGINT):
        dice, kills, folders = random.Random(ending.name), 0, itertools.count()
        while kills < POINTS:
            out, lives.cut_calls = tmp_path / f"{ending.name}-{next(folders)}", 0
            lives.server.requests.clear()
            while True:
                point = {"writes": dice.randint(1, stride[0]), "calls": dice.randint(1, stride[1])}
                arguments = ["resume", out] if any(out.glob("*.json")) else [*start, out]
                if lives.run(arguments, out, ending, **(point if kills < POINTS else {})) == 0:
                    break
                kills += 1
            assert outcome(out) == expected
            states = calls_in(out)
            assert (states["done"], states["sent"], states["failed"]) == (needed, 0, 0)
            assert needed + lives.cut_calls <= len(lives.server.requests) <= needed + states["lost"]


def test_a_second_process_is_refused(lives, tmp_path):
    out, refusals = tmp_path / "out", []

    def meddle(request):
        try:
            resume(out)
        except UsageError as error:
            refusals.append(str(error))
        return works(request)

    lives.server.script = meddle
    model = ["--model", "openai/scripted", "--api-base", lives.server.url]
    assert lives.run(["run", INSTRUCTION, "--input", sales(tmp_path / "in"), *model, "--out", out], out) == 0
    assert refusals == [f"Another process is working in {out}."] * 2
    assert calls_in(out) == {"done": 2}
