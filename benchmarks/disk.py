"""The disk and processor time that large inputs cost: python benchmarks/disk.py [--scale 0.1] [CASE...]

A scripted model answers at once, and works only after an edit, so that optimizing goes through every stage.
Each case is a new process. A file with several names counts once, as it does for `du`.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scenes import INSTRUCTION, TOTAL, cast, edit, narrates, sales, works, writes
from scripted import ScriptedServer
from tabulate import tabulate

MB = 10**6
COMMAND = [sys.executable, "-c", "from optimizer.cli.main import main; main()"]


def agent(request):
    return works(request) if "Act now" in request.system or request.model == "able" else narrates(request)


def table(path, megabytes):
    rows = "".join(f"{n},client {n % 977},{n * 7 % 9973}.50\n" for n in range(40_000)).encode()
    with path.open("wb") as file:
        file.write(b"order,client,amount\n")
        while file.tell() < megabytes * MB:
            file.write(rows)
    return str(path)


def large_file(scale):
    table(sales(Path("given")) / "orders.csv", 500 * scale)
    return ["optimize", INSTRUCTION, "--input", "given"]


def many_files(scale):
    inputs = sales(Path("given"))
    for n in range(round(20_000 * scale) - 1):
        (folder := inputs / f"batch-{n // 100}").mkdir(exist_ok=True)
        (folder / f"note-{n}.txt").write_text(f"Note {n} is on file.\n" * 40, encoding="utf-8")
    return ["optimize", INSTRUCTION, "--input", "given"]


def _four_with_one_table(scale):
    for n in range(4):
        sales(Path("given", "months", f"month-{n}"))
    return [INSTRUCTION, "--each", "given/months", "--input", table(Path("given/orders.csv"), 100 * scale)]


def optimize_each(scale):
    return ["optimize", *_four_with_one_table(scale)]


def run_each(scale):
    return ["run", *_four_with_one_table(scale), "--model", "openai/able"]


def study(scale):
    table(sales(Path("given", "inputs")) / "orders.csv", 100 * scale)
    Path("given/task.md").write_text(INSTRUCTION, encoding="utf-8")
    Path("given/grading").mkdir()
    checks = f"checks: [{{kind: number, file: total.txt, value: {TOTAL}}}]"
    Path("given/grading/checks.yaml").write_text(checks, encoding="utf-8")
    design = {"tasks": ["given"], "methods": ["lean"], "seeds": [0, 1], "skip": ["best-of-n", "all-stock"]}
    Path("study.yaml").write_text(json.dumps(design), encoding="utf-8")
    return ["study", "study.yaml"]


CASES = {case.__name__: case for case in (large_file, many_files, optimize_each, run_each, study)}


def usage(folder):
    """The bytes on disk, and the files and folders that hold them."""
    found = (Path(top, name).lstat() for top, folders, files in os.walk(folder) for name in folders + files)
    blocks = {status.st_ino: status.st_blocks for status in found}
    return 512 * sum(blocks.values()), len(blocks)


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(case, scale, server):
    settings = "".join(f'{name} = "{value}"\n' for name, value in server.options.items())
    Path("harnessopt.toml").write_text(settings, encoding="utf-8")
    command = [*COMMAND, *CASES[case](scale), "--out", "out"]
    env = {**os.environ, "HARNESSOPT_HOME": str(Path("home").resolve())}
    processor, started = processor_seconds(), time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    times = [f"{time.perf_counter() - started:.1f}", f"{processor_seconds() - processor:.1f}"]
    if done.returncode:
        sys.exit(f"{case} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    (given, _), (left, inodes) = usage("given"), usage("out")
    rollouts = len(list(Path("out").glob("**/rollouts/*/rollout.json")))
    return [case, rollouts, f"{given / MB:,.0f}", f"{left / MB:,.0f}", f"{left / given:.2f}", inodes, *times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full input to use")
    asked, lines = parser.parse_args(), []
    with ScriptedServer(cast(agent, writes(edit("act", {"tools.md": "Act now."})))) as server:
        for case in asked.cases or CASES:
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                lines.append(measure(case, asked.scale, server))
            print(*lines[-1], file=sys.stderr)
    headers = ["Case", "Rollouts", "Input, MB", "Left, MB", "Ratio", "Inodes left", "Seconds", "CPU s"]
    print(tabulate(lines, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
