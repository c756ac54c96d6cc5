"""A recurring job: one instruction, and a folder with a table of sales for each month."""

import re

from scenes import ADD_UP, INSTRUCTION, edit
from scripted import ScriptedServer, bash, steps

from optimizer import optimize

ACT = edit("act", {"tools.md": "Act now."})
LOOK = bash("cat sales.csv")


def months(folder, count=4):
    """Month N has a client of its own, and its sales come to `total(N)`."""
    for number in range(1, count + 1):
        (folder / f"month-{number}").mkdir(parents=True)
        rows = f"client,amount\nClient{number}x,{number}000.25\nBrightwater Clinic,310.25\n"
        (folder / f"month-{number}" / "sales.csv").write_text(rows, encoding="utf-8")
    return folder


def total(number):
    return f"{number}310.50"


def right_totals(folder, *numbers):
    for number in numbers:
        (folder / f"month-{number}").mkdir(parents=True)
        (folder / f"month-{number}" / "total.txt").write_text(total(number), encoding="utf-8")
    return folder


def month_of(request):
    """Known once the agent has looked."""
    found = re.search(r"Client(\d+)x", request.text)
    return found and int(found[1])


def helped_in(*numbers):
    """An agent that adds up only when its harness says "Act now", and only in these months."""

    def agent(request):
        if "Act now" in request.system and month_of(request) in numbers:
            return steps(request, LOOK, bash(ADD_UP), "Saved the sum.")
        return steps(request, LOOK, bash("ls"), bash("wc sales.csv"), "I would add them up.")

    return agent


def on_months(tmp_path, script, count=4, command=optimize, **options):
    each = tmp_path / "months" if (tmp_path / "months").exists() else months(tmp_path / "months", count)
    with ScriptedServer(script) as server:
        return command(INSTRUCTION, each=each, out=tmp_path / "out", **server.options, **options), server


def delivered(task):
    return [path.read_text(encoding="utf-8").strip() for path in task.deliverables]
