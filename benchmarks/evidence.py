"""How much of a recorded run the editor is shown, in tokens.

    python benchmarks/evidence.py RECORD...

"Raw" is the run's own steps as plain text, with no JSON, system prompt or task. Tokens are cl100k_base's.
"Floor" is the share that the signalled steps take by themselves, since they are shown whole.
"""

import os
import sys
from time import perf_counter

from optimizer.errors import UsageError
from optimizer.trajectory.digest import SMALL_RUN, digest, step_text, telling_steps
from optimizer.trajectory.load import load_trajectories
from optimizer.trajectory.signals import read_signals


def main(paths: list[str]) -> None:
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_OFFLINE_MODE"] = "true"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    from litellm import encode  # it ships the vocabulary, so nothing is downloaded

    print("| Run | Steps | Signalled steps | Raw | Shown | Share | Floor | ms |")
    print("| --- |" + " ---: |" * 7)
    all_raw = all_shown = all_floor = 0
    for path in paths:
        try:
            runs = load_trajectories(path)
        except UsageError as error:
            print(f"Skipped: {error}", file=sys.stderr)
            continue
        for number, run in enumerate(runs, 1):
            whole = "\n".join(map(step_text, run.steps))
            if len(whole) <= SMALL_RUN:
                continue
            start = perf_counter()
            signals = read_signals(run)
            text = digest(run, signals)
            elapsed = 1000 * (perf_counter() - start)
            flagged = [step_text(step) for step in run.steps if step.number in telling_steps(signals)]
            raw, shown, floor = (
                len(encode(model="gpt-4", text=part)) for part in (whole, text, "\n".join(flagged))
            )
            all_raw, all_shown, all_floor = all_raw + raw, all_shown + shown, all_floor + floor
            name = path.rpartition("/")[2]
            print(
                f"| {name}#{number} | {len(run.steps)} | {len(flagged)} | {raw:,} | {shown:,} "
                f"| {shown / raw:.0%} | {floor / raw:.0%} | {elapsed:.0f} |"
            )
    if all_raw:
        shares = f"{all_shown / all_raw:.0%} | {all_floor / all_raw:.0%}"
        print(f"| All | | | {all_raw:,} | {all_shown:,} | {shares} | |")


if __name__ == "__main__":
    main(sys.argv[1:])
