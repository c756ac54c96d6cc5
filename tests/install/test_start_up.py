"""The libraries of office formats are imported when a file needs them, in whichever thread that is."""

import subprocess
import sys

from scripted import ScriptedServer
from trajectory.runs import excel, save

PLAIN_RUN = """
import sys, optimizer
optimizer.optimize("Say that it is done.", out="out", **{options})
print(*sys.modules)
"""

AT_ONCE = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from office_tasks import load_task
from office_tasks.documents import read_text
from optimizer.trajectory.differences import file_difference
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.signals import FileEvidence, read_signals
from optimizer.trajectory.types import Trajectory

assert "openpyxl" not in sys.modules
# A pause in each import lets the other threads in.
sys.addaudithook(lambda event, given: event == "import" and "openpyxl" in given[0] and time.sleep(0.002))
one, other = Path("one.xlsx"), Path("other.xlsx")
made, expected = FileEvidence(None, Path(), ("note.txt", "one.xlsx")), Expectations(files=["note.txt"])
with ThreadPoolExecutor(4) as pool:
    text = pool.submit(read_text, one)
    difference = pool.submit(file_difference, one, other)
    signals = pool.submit(read_signals, Trajectory(task=""), made, expected)
    task = pool.submit(load_task, "starter/sort-table@1", Path("scratch"))
print(text.result(), difference.result().text, signals.result(), task.result().name)
"""


def printed_by(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


def test_a_plain_instruction_imports_none_of_them(tmp_path):
    with ScriptedServer(lambda _: "Done.") as server:
        modules = set(printed_by(PLAIN_RUN.format(options=server.options), tmp_path).split())
    assert server.requests and "litellm" in modules
    assert not modules & {"openpyxl", "docx", "pptx", "icalendar", "office_tasks.grading.kinds"}


def test_threads_that_all_need_them_at_once_do_not_break_each_other(tmp_path):
    save(tmp_path, {"one.xlsx": excel([1, "=A1*2"]), "other.xlsx": excel([5, "=A1*2"]), "note.txt": "Hi"})
    printed = printed_by(AT_ONCE, tmp_path)
    for part in ("[=A1*2]", "Sheet!A1: 1 → 5", "uncalculated_formula", "starter/sort-table@1"):
        assert part in printed
