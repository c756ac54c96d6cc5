"""Our own time for an agent step, sandbox included: python benchmarks/step_time.py [SANDBOX...]

A scripted model answers at once with a shell command that prints 1 KB. Wall time runs from one request's
arrival to the next one's. CPU time is that of this process and all below it, the scripted server's included.
"""

import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scenes import INSTRUCTION, sales
from scripted import ScriptedServer, bash

import optimizer
from harness_components.edit import apply
from harness_components.harness import Harness
from harness_components.load import base, stock
from optimizer.rollouts.folder import RunFolder

MARKS, WINDOW = (20, 100, 200), 16
"""Each figure covers the WINDOW steps that end at a mark."""
GUARDS = [edit for edit in stock() if Harness(files=edit.added).of_kind("guard")]
HARNESSES = {"none": base(), f"all {len(GUARDS)} stock": apply(base(), GUARDS)}


def cpu_seconds() -> float:
    us = psutil.Process()
    total = 0.0
    for process in (us, *us.children(recursive=True)):
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            continue
    return total


def measure(harness: Harness, sandbox: str, folder: Path) -> list[str]:
    arrivals: list[float] = []
    cpu: dict[int, float] = {}

    def script(request):
        server.requests.clear()
        done = len(arrivals)
        arrivals.append(time.perf_counter())
        if done in MARKS or done + WINDOW in MARKS:
            cpu[done] = cpu_seconds()
        return bash(f"seq {1000 + done} {1200 + done}")

    harness.write(folder / "harness")
    with ScriptedServer(script) as server:
        result = optimizer.run(
            INSTRUCTION,
            input=sales(folder / "inputs"),
            out=folder / "out",
            harness=folder / "harness",
            sandbox=sandbox,
            max_steps=MARKS[-1] + 1,
            context_window=1_000_000,
            **server.options,
        )
    steps = RunFolder(result.out).rollout("reference").trajectory.steps
    assert not any(step.guards or step.compacted or step.calls[0].failed for step in steps)
    gaps = [after - before for before, after in pairwise(arrivals)]
    walls = [statistics.median(gaps[mark - WINDOW : mark]) for mark in MARKS]
    cpus = [(cpu[mark] - cpu[mark - WINDOW]) / WINDOW for mark in MARKS]
    return [f"{1000 * wall:.1f} ({1000 * used:.0f})" for wall, used in zip(walls, cpus, strict=True)]


def main(sandboxes: list[str]) -> None:
    print("Milliseconds a step: median wall time (mean CPU time)\n")
    print("| Sandbox | Guards |", " | ".join(f"At step {mark}" for mark in MARKS), "|")
    print("| --- | --- |" + " ---: |" * len(MARKS))
    for sandbox in sandboxes:
        for name, harness in HARNESSES.items():
            with tempfile.TemporaryDirectory() as folder:
                print("|", " | ".join([sandbox, name, *measure(harness, sandbox, Path(folder))]), "|")


if __name__ == "__main__":
    main(sys.argv[1:] or ["auto"])
