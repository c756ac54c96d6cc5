"""Time every command and its Python call, on small and large inputs: python benchmarks/commands.py [WORD...]

With words, only the commands that start with one of them. A scripted model answers at once, so the times
are ours. A command is a new process, imports and all; a call is made in this one, with its imports done.
The word `start` gives only the time until the first model request.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir
from functools import cache
from itertools import count, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from openpyxl import Workbook
from scenes import INSTRUCTION, TOTAL, cast, edit, narrates, sales, works, writes
from scripted import Failure, ScriptedServer
from tabulate import tabulate

import optimizer
from case_library import Case, Component, Library, Trial
from optimizer.studies.results import ResultRow, write_results

PROGRAMS = sysconfig.get_path("scripts")
CONTROLS = ["noise-floor", "best-of-n", "all-stock"]
_numbers = count()


def fresh():
    return f"out-{next(_numbers)}"


def agent(request):
    """Unless it is the able one, it works only after an edit, so that optimizing goes through every stage."""
    return works(request) if "Act now" in request.system or request.model == "able" else narrates(request)


@cache
def task(files, copy=0):
    folder = Path(f"tasks-{files}", f"task-{copy}")
    sales(folder / "inputs")
    for number in range(files - 1):
        (folder / "inputs" / f"note-{number}.txt").write_text(f"Note {number}.\n" * 400, encoding="utf-8")
    (folder / "task.md").write_text(INSTRUCTION, encoding="utf-8")
    (folder / "grading").mkdir()
    checks = f"checks: [{{kind: number, file: total.txt, value: {TOTAL}}}]"
    (folder / "grading" / "checks.yaml").write_text(checks, encoding="utf-8")
    return str(folder)


@cache
def optimized(files):
    return str(optimizer.optimize(task(files), library=False, out=fresh()).out)


@cache
def design(tasks):
    stated = {"tasks": [task(1, copy + 1) for copy in range(tasks)], "methods": ["lean"], "skip": CONTROLS}
    Path(name := f"study-{tasks}.yaml").write_text(json.dumps(stated), encoding="utf-8")
    return name


@cache
def studied(tasks):
    return str(optimizer.study(design(tasks), out=fresh()).out)


@cache
def results(tasks):
    rng = random.Random(0)
    rows = (
        ResultRow(model=f"m{model}", harness=f"h{arm}", task=f"f{n % 50}@{n}", score=rng.uniform(0, 100))
        for model, arm, n in product(range(2), range(5), range(tasks))
    )
    write_results(path := Path(f"results-{tasks}.csv"), rows)
    return str(path)


@cache
def trajectory(steps):
    messages = [{"role": "user", "content": INSTRUCTION}]
    for n in range(steps):
        function = {"name": "bash", "arguments": json.dumps({"command": f"cat part-{n}.csv"})}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{n}", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": f"client {n},{n * 7}.50\n" * 100},
        ]
    Path(name := f"run-{steps}.json").write_text(json.dumps(messages), encoding="utf-8")
    return name


@cache
def workbook(rows):
    book = Workbook()
    for n in range(rows):
        book.active.append([f"client {n}", n, n * 1.5, f"=B{n + 1}*C{n + 1}"])
    book.save(name := f"book-{rows}.xlsx")
    return name


@cache
def cases(size):
    """A file of cases, as `library export` writes it."""
    empty_library()
    made = []
    for n in range(size):
        component = Component(name=f"look-{n % 50}", files={"tools.md": f"Open input {n % 50} first."})
        tried = Trial(component=component, verdict="helped", scope="domain", contrasted=True)
        made.append(Case(id=f"case-{n}", description=f"Reconcile invoices {n}", model="m", edits=(tried,)))
    Library().archive_all(made)
    optimizer.export_cases(name := f"cases-{size}.json")
    return name


def empty_library():
    os.environ["HARNESSOPT_HOME"] = str(Path(fresh()).resolve())


def library(size):
    file = cases(size)
    empty_library()
    optimizer.import_cases(file)


def rows():
    """The command, its input, and what prepares one timing and gives the command's words and the call."""

    def row(command, size, function, arguments=tuple, options=dict, before=empty_library):
        def prepare():
            given, named = arguments(), options()
            before()
            flags = [word for name, value in named.items() for word in (f"--{name}", value)]
            return [*command.split(), *given, *flags], lambda: getattr(optimizer, function)(*given, **named)

        return command, size, prepare

    def out():
        return {"out": fresh()}

    def project():
        Path(folder := fresh()).mkdir()
        return {"to": "codex", "into": folder}

    yield row("doctor", "", "doctor")
    yield row("tasks list", "", "list_tasks")
    for name in ("starter/column-total@1", "office@1"):
        yield row("tasks write", name, "write_task", lambda name=name: (name, fresh()))
    for n, size in ((1, "1 file"), (500, "500 files")):
        yield row("run", size, "run", lambda n=n: (task(n),), lambda: {**out(), "model": "openai/able"})
        yield row("optimize", size, "optimize", lambda n=n: (task(n),), out)
        yield row("score", size, "score", lambda n=n: (task(n), optimized(n)))
        yield row("report", f"run, {size}", "report", lambda n=n: (optimized(n),))
    yield row("export", "an optimized harness", "export", lambda: (optimized(1),), project)
    for n, size in ((1, "1 task"), (12, "12 tasks")):
        yield row("study", f"{size}, 2 arms", "study", lambda n=n: (design(n),), out)
        yield row("resume", f"finished study, {size}", "resume", lambda n=n: (studied(n),))
        yield row("report", f"study, {size}", "report", lambda n=n: (studied(n),))
    for n in (10, 5000):
        yield row("analyze", f"{n * 10:,} rows", "analyze", lambda n=n: (results(n),))
    for n in (5, 1000):
        yield row("diagnose", f"{n:,} steps", "diagnose", lambda n=n: (trajectory(n),))
    for n in (10, 10_000):
        yield row("read", f"workbook, {n:,} rows", "read", lambda n=n: (workbook(n),))
    for n in (5, 1000):
        size, filled = f"{n:,} cases", {"before": lambda n=n: library(n)}
        yield row("library import", size, "import_cases", lambda n=n: (cases(n),))
        yield row("library list", size, "list_cases", **filled)
        yield row("library search", size, "search_cases", lambda: ("invoices",), **filled)
        yield row("library show", size, "show_case", lambda: ("case-1",), **filled)
        yield row("library forget", size, "forget_case", lambda: ("case-1",), **filled)
        yield row("library export", size, "export_cases", lambda: (fresh(),), **filled)


def timed(action):
    def clocks():
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in used)

    before = clocks()
    action()
    return [f"{end - start:.2f}" for start, end in zip(before, clocks(), strict=True)]


def harnessopt(words):
    done = subprocess.run([Path(PROGRAMS, "harnessopt"), *words], capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"harnessopt {' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")


def until_first_request(command, times=5):
    """The median seconds, and those of a Python that only imports litellm, taken in turns."""
    arrivals, ours, floor = [], [], []
    import_only = "from optimizer.models.provider import litellm; litellm(); import os; os._exit(0)"
    for _ in range(times):
        with ScriptedServer(lambda _: arrivals.append(time.perf_counter()) or Failure(401)) as server:
            words = [command, task(1), "--model", "openai/scripted", "--api-base", server.url]
            start = time.perf_counter()
            subprocess.run([Path(PROGRAMS, "harnessopt"), *words, "--out", fresh()], capture_output=True)
        ours.append(arrivals[0] - start)
        arrivals.clear()
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", import_only], check=True)
        floor.append(time.perf_counter() - start)
    return statistics.median(ours), statistics.median(floor)


def start_up():
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        empty_library()
        for command in ("run", "optimize"):
            ours, floor = until_first_request(command)
            print(
                f"`{command}` sends its first request after {ours:.2f} s; litellm alone takes {floor:.2f} s."
            )


def main(wanted):
    # Outside agents that happen to be installed would add to the time of `doctor`.
    os.environ["PATH"] = os.pathsep.join([PROGRAMS, os.defpath])
    script = cast(agent, writes(edit("act", {"tools.md": "Act now."})), Capital=lambda _: {"city": "Paris"})
    lines, warm = [["--help", "", *timed(lambda: harnessopt(["--help"])), "", ""]], set()
    with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        settings = "".join(f'{name} = "{value}"\n' for name, value in server.options.items())
        Path("harnessopt.toml").write_text(settings, encoding="utf-8")
        for command, size, prepare in rows():
            if wanted and not command.startswith(tuple(wanted)):
                continue
            if command not in warm:
                warm.add(command)
                prepare()[1]()
            words = prepare()[0]
            lines.append([command, size, *timed(lambda words=words: harnessopt(words)), *timed(prepare()[1])])
            print(*lines[-1], file=sys.stderr)
            server.requests.clear()
    headers = ["Command", "Input", "Command, s", "its CPU s", "Python call, s", "its CPU s"]
    print(tabulate(lines, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    start_up() if sys.argv[1:] == ["start"] else main(sys.argv[1:])
