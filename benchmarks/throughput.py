"""Rollouts a second at concurrency 64, against Inspect AI on the same steps and the same scripted server.

    python -m venv /tmp/inspect && /tmp/inspect/bin/pip install inspect-ai openai
    python benchmarks/throughput.py /tmp/inspect/bin/python [--rollouts 128] [--steps 10]

Each contestant gets a process of its own and one rollout to warm up, so imports are not timed. Both keep
their record of every rollout. Inspect has its fastest set-up: the `local` sandbox, which confines nothing,
a shell tool that skips the stock one's login files, no display, live log or scoring, and raised limits.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONCURRENCY = 64
INSTRUCTION = "Note each number that you are given in notes.txt. This is task {}."


def harnessopt(url: str, count: int, folder: Path, sandbox: str) -> None:
    import optimizer
    from office_tasks import Task

    tasks = [Task(instruction=INSTRUCTION.format(number)) for number in range(count)]
    result = optimizer.run(
        *tasks, out=folder, model="openai/scripted", api_base=url, sandbox=sandbox, concurrency=CONCURRENCY
    )
    assert result.status == "completed", result.summary


def inspect(url: str, count: int, folder: Path, sandbox: str) -> None:
    import inspect_ai
    from inspect_ai import dataset, solver, tool, util

    @tool.tool
    def bash():
        async def execute(command: str) -> str:
            """Run a shell command.

            Args:
                command: The command.
            """
            done = await util.sandbox().exec(["bash", "-c", command], timeout=120)
            return done.stdout + done.stderr

        return execute

    samples = [dataset.Sample(input=INSTRUCTION.format(number)) for number in range(count)]
    limits = ("max_samples", "max_connections", "max_subprocesses", "max_sandboxes")
    [log] = inspect_ai.eval(
        inspect_ai.Task(samples, solver=[solver.use_tools(bash()), solver.generate()], sandbox=sandbox),
        model="openai-api/scripted/scripted",
        model_base_url=url,
        model_args={"api_key": "none", "stream": False},
        log_dir=str(folder),
        display="none",
        log_realtime=False,
        log_model_api=False,
        log_buffer=count,
        ctl_server=False,
        score=False,
        **dict.fromkeys(limits, CONCURRENCY),
    )
    assert log.status == "success", log.error


def cpu_seconds() -> float:
    import psutil

    us = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (us, *us.children(recursive=True)))


def compete(name: str, sandbox: str, url: str, count: str) -> None:
    run = {"harnessopt": harnessopt, "Inspect AI": inspect}[name]
    run(url, 1, Path("warm-up"), sandbox)
    start, cpu_before = time.perf_counter(), cpu_seconds()
    run(url, int(count), Path("out"), sandbox)
    print(json.dumps([time.perf_counter() - start, cpu_seconds() - cpu_before]))


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from scripted import ScriptedServer, bash

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inspect_python", help="the Python of an environment that has inspect-ai")
    parser.add_argument("--rollouts", type=int, default=128)
    parser.add_argument("--steps", type=int, default=10, help="shell commands in each rollout")
    given = parser.parse_args()
    finished = []

    def script(request):
        server.requests.clear()
        if request.turn < given.steps:
            return bash(f"echo {request.turn} >> notes.txt; cat notes.txt")
        finished.append(request.last.split() == [str(number) for number in range(given.steps)])
        return "Noted."

    contestants = [
        ("Inspect AI", "local", Path(given.inspect_python).absolute()),
        ("harnessopt", "auto", sys.executable),
        ("harnessopt", "none", sys.executable),
    ]
    print(f"{given.rollouts} rollouts of {given.steps} commands and an answer, {CONCURRENCY} at a time\n")
    print("| Engine | Sandbox | Rollouts a second | Against Inspect | CPU ms a rollout |")
    print("| --- | --- | ---: | ---: | ---: |")
    rates = []
    for name, sandbox, python in contestants:
        finished.clear()
        with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as folder:
            command = [python, Path(__file__).resolve(), "compete", name, sandbox, server.url]
            output = subprocess.check_output([*command, str(given.rollouts)], cwd=folder)
        assert finished == [True] * (given.rollouts + 1), f"{name} did not run every command"
        seconds, cpu = json.loads(output.splitlines()[-1])
        rates.append(given.rollouts / seconds)
        figures = f"{rates[-1]:.1f} | {rates[-1] / rates[0]:.2f}x | {1000 * cpu / given.rollouts:.0f}"
        print(f"| {name} | {sandbox} | {figures} |", flush=True)


if __name__ == "__main__":
    compete(*sys.argv[2:]) if sys.argv[1:2] == ["compete"] else main()
