"""How long the page of a run with four 200-step rollouts takes to write, and to open in Chromium.

A scripted model makes the run's records, and each trajectory is then replaced by a long one.
Run: python benchmarks/report_page.py
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from optimizer import optimize, report
from optimizer.rollouts.folder import RunFolder
from optimizer.support.json_files import write_json
from optimizer.trajectory.types import Step, ToolCall

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browsing import chromium
from pages import eventful
from scenes import INSTRUCTION, sales
from scripted import ScriptedServer

STEPS, OUTPUT_LINES, REPEATS = 200, 100, 5
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def long_step(number: int, draw: random.Random) -> Step:
    command = f"{draw.choice(('cat', 'sort', 'head'))} ledger-{number}.csv"
    rows = (f"{draw.randrange(10**6)},client {row},{draw.random():.6f},<open>" for row in range(OUTPUT_LINES))
    call = ToolCall(tool="bash", arguments={"command": command}, output="\n".join(rows))
    return Step(number=number, text=f"Next I will look at ledger {number}.", calls=(call,))


def long_run(scratch: Path) -> Path:
    with ScriptedServer(eventful()) as server:
        options = {"input": sales(scratch / "in"), "out": scratch / "out", **server.options}
        result = optimize(INSTRUCTION, recipe="paper", library=False, **options)
    assert len(result.rollouts) == 4
    folder = RunFolder(result.out)
    for summary in result.rollouts:
        rollout, draw = folder.rollout(summary.id), random.Random(summary.id)
        steps = tuple(long_step(number, draw) for number in range(1, STEPS + 1))
        longer = rollout.model_copy(
            update={"trajectory": rollout.trajectory.model_copy(update={"steps": steps})}
        )
        write_json(folder.rollout_folder(rollout.id) / "rollout.json", longer)
    return result.out


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = long_run(Path(scratch))
        started = time.perf_counter()
        path = report(out)
        print(f"written in {time.perf_counter() - started:.2f} s, {path.stat().st_size / 1e6:.1f} MB")
        with chromium() as browser:
            for label, anchor in (("opens", ""), ("opens at the last step", f"#final.final.{STEPS}")):
                seconds = []
                for _ in range(REPEATS):
                    page = browser.new_page()
                    started = time.perf_counter()
                    page.goto(path.as_uri() + anchor)
                    page.evaluate(PAINTED)
                    seconds.append(time.perf_counter() - started)
                    page.close()
                print(f"{label} in {statistics.median(seconds):.2f} s (slowest {max(seconds):.2f} s)")


if __name__ == "__main__":
    main()
