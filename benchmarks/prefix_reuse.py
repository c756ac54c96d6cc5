"""The share of the agent's input that a provider can cache: python benchmarks/prefix_reuse.py RECORD...

A scripted model replays recorded runs through the built-in agent. Each call becomes a shell command that
holds the recorded arguments and prints the recorded output. Every run of 5 steps or more starts one rollout,
which goes on with the next runs' steps until it has 30. A message counts as repeated only if it and all
before it, the tools included, equal the previous request's. Tokens are cl100k_base's.
"""

import json
import shlex
import sys
import tempfile
from functools import cache
from itertools import chain, cycle, islice, pairwise, takewhile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scripted import Reply, ScriptedServer
from step_time import HARNESSES

import optimizer
from harness_components.harness import Harness
from optimizer.errors import UsageError
from optimizer.models.provider import litellm
from optimizer.trajectory.load import load_trajectories
from optimizer.trajectory.types import Step, ToolCall, Trajectory

STEPS = 30
WINDOWS = (128_000, 32_768)


@cache
def tokens(text: str) -> int:
    return len(litellm().encode(model="gpt-4", text=text))  # it ships the vocabulary


def as_command(call: ToolCall, output: Path) -> tuple[str, dict[str, str]]:
    output.write_text(call.output, encoding="utf-8")
    return "bash", {"command": f": {shlex.quote(json.dumps(call.arguments))}; cat {output}"}


def replay(task: str, steps: list[Step], harness: Harness, window: int, folder: Path) -> tuple[int, int]:
    """The input tokens that repeat the previous request's start, and all input tokens."""
    (outputs := folder / "outputs").mkdir()
    replies = (
        Reply(step.text, [as_command(call, outputs / f"{n}-{i}") for i, call in enumerate(step.calls)])
        for n, step in enumerate(steps)
    )
    harness.write(folder / "harness")
    options = {"harness": folder / "harness", "mount": [outputs], "context_window": window}
    with ScriptedServer(lambda request: next(replies)) as server:
        optimizer.run(task, out=folder / "out", max_steps=STEPS, **options, **server.options)
    assert len(server.requests) == STEPS
    sent = [[json.dumps(part) for part in (r.body["tools"], *r.messages)] for r in server.requests]
    repeated = sum(
        tokens(part)
        for before, after in pairwise(sent)
        for part, _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))
    )
    return repeated, sum(map(tokens, chain(*sent)))


def main(paths: list[str]) -> None:
    runs: list[Trajectory] = []
    for path in paths:
        try:
            runs += [run for run in load_trajectories(path) if len(run.steps) >= 5]
        except UsageError as error:
            print(f"Skipped: {error}", file=sys.stderr)
    print(f"{len(runs)} rollouts of {STEPS} steps a row; the first request counts as not repeated\n")
    print("| Context window | Guards | Input tokens | Repeated | Lowest rollout |")
    print("| ---: | --- | ---: | ---: | ---: |")
    plain, guarded = HARNESSES
    for window, name in ((WINDOWS[0], plain), (WINDOWS[0], guarded), (WINDOWS[1], plain)):
        counts = []
        for first, run in enumerate(runs):
            recorded = (step for each in runs[first:] + runs[:first] for step in each.steps if step.calls)
            steps = list(islice(cycle(recorded), STEPS))
            with tempfile.TemporaryDirectory() as folder:
                counts.append(replay(run.task, steps, HARNESSES[name], window, Path(folder)))
        repeated, total = map(sum, zip(*counts, strict=True))
        lowest = min(part / whole for part, whole in counts)
        print(f"| {window:,} | {name} | {total:,} | {repeated / total:.1%} | {lowest:.1%} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
