"""How often a 95% interval excludes zero when there is no true gain, and how fast `analyze` is.

python benchmarks/interval_coverage.py [TRIALS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from optimizer.api.analyze import analyze
from optimizer.studies.results import ResultRow, write_results
from optimizer.studies.statistics.intervals import estimate

# Name: instances in a family (cycled), spread of the family-by-arm effect, right-or-wrong scores.
SCENARIOS = {
    "family effects only": ([5], 0, False),
    "family-by-arm effects": ([5], 10, False),
    "family-by-arm, 20 instances": ([20], 10, False),
    "family-by-arm, 2 to 20 instances": ([2, 5, 20], 10, False),
    "family-by-arm, right or wrong": ([5], 10, True),
}
FAMILIES = (3, 6, 12, 40)


def simulate_gains(rng, family, by_arm, binary):
    """Two arms of equal skill, two repeats each, on tasks of unequal difficulty."""
    count = family[-1] + 1
    difficulty = 50 + rng.normal(0, 15, count)[family] + rng.normal(0, 8, len(family))
    scores = difficulty + rng.normal(0, by_arm, (2, 1, count))[..., family]
    scores = np.clip(scores + rng.normal(0, 10, (2, 2, len(family))), 0, 100)
    if binary:
        scores = 100.0 * (rng.uniform(0, 100, scores.shape) < scores)
    first, second = scores.mean(axis=1)
    return first - second


def plain_bootstrap_excludes_zero(rng, gains, sizes, resamples=400):
    """The uncorrected method: draw families, draw instances within each, take percentiles."""
    drawn = rng.integers(len(sizes), size=resamples * len(sizes))
    family = np.repeat(drawn, sizes[drawn])
    resample = np.repeat(np.arange(len(drawn)) // len(sizes), sizes[drawn])
    values = gains[(sizes.cumsum() - sizes)[family] + (rng.random(len(family)) * sizes[family]).astype(int)]
    low, high = np.percentile(np.bincount(resample, values) / np.bincount(resample), [2.5, 97.5])
    return low > 0 or high < 0


def false_alarms(families, instances, by_arm, binary, trials):
    rng = np.random.default_rng(families)
    sizes = np.resize(instances, families)
    family = np.repeat(np.arange(families), sizes)
    index = pd.MultiIndex.from_arrays([family, np.arange(len(family))], names=["family", "task"])
    ours = plain = 0
    for _ in range(trials):
        gains = simulate_gains(rng, family, by_arm, binary)
        ours += estimate(pd.Series(gains, index)).excludes_zero
        plain += plain_bootstrap_excludes_zero(rng, gains, sizes)
    return f"{ours / trials:.1%} ({plain / trials:.1%})"


def processor_seconds_for_100k_rows():
    rng = np.random.default_rng(0)
    rows = [
        ResultRow(
            model=f"m{model}", harness=f"h{arm}", task=f"f{task % 50}@{task}", score=rng.uniform(0, 100)
        )
        for model, arm, task in np.ndindex(4, 5, 5000)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_results(Path(folder, "results.csv"), rows)
        start = time.process_time()
        analyze(folder)
        return time.process_time() - start


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    print("| Scenario |", " | ".join(f"{count} families" for count in FAMILIES), "|")
    print("| --- " * (len(FAMILIES) + 1) + "|")
    for name, scenario in SCENARIOS.items():
        rates = (false_alarms(count, *scenario, trials) for count in FAMILIES)
        print(f"| {name} |", " | ".join(rates), "|", flush=True)
    print(f"\n100,000 rows: {processor_seconds_for_100k_rows():.1f} s of processor time")
