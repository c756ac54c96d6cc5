"""One run on each unseen instance of recurring jobs, under a learned harness and under its baselines.

    python benchmarks/recurring.py run OUT base jobs:reporting [--model NAME] [--seeds A-B]
    python benchmarks/recurring.py run OUT all-stock jobs:reporting
    python benchmarks/recurring.py run OUT self-edit jobs:reporting [--learn A-B]
    python benchmarks/recurring.py run OUT given jobs:reporting --harnesses DIR --name ARM
    python benchmarks/recurring.py table OUT [--against MODEL]

DIR holds a harness for each family, such as DIR/jobs/weekly-sales/. DIR/jobs/weekly-sales.json may give its
`learning_tokens`. Every arm adds rows to OUT/results.csv. Run a command again to go on after an interruption.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import pandas as pd
from recurring_runs import Graded, folder_for, read_rows, run_or_resume, run_tasks, save_row, write_harness

import optimizer
from harness_components.edit import apply
from harness_components.load import base, load, stock
from office_tasks.suite import catalog
from office_tasks.suite.catalog import TaskName
from optimizer.studies.statistics.intervals import estimate
from optimizer.studies.statistics.table import TIE

BASELINES = ("base", "all-stock")
TASKS_A_SET = 8
"""A set loads the embedded model once, but gives its rows only when it ends."""


def harness_for(given: argparse.Namespace, family: str) -> tuple[Path, int | None]:
    """The arm's harness, and the tokens that it took to learn."""
    if given.arm == "given":
        notes = given.harnesses / f"{family}.json"
        spent = json.loads(notes.read_bytes())["learning_tokens"] if notes.exists() else None
        return given.harnesses / family, spent
    if given.arm == "self-edit":
        tasks = f"{family}@{given.learn}"
        folder = folder_for(given.out / "learning", given.model, tasks)
        learned = run_or_resume(optimizer.optimize, [tasks], folder, library=False, **model_options(given))
        return folder / "harness", learned.tokens.total
    return write_harness(given.out, apply(base(), stock() if given.arm == "all-stock" else ())), 0


def model_options(given: argparse.Namespace) -> dict[str, Any]:
    return {"model": given.model, "api_base": given.api_base}


def sets_to_run(given: argparse.Namespace, arm: str) -> list[list[TaskName]]:
    """What is left, in sets that share a harness. Each family's first seed comes before any second."""
    named = [task for name in given.families for task in catalog.expand(f"{name}@{given.seeds}")]
    tasks = sorted(dict.fromkeys(named), key=lambda task: task.seed)
    learning = catalog.expand(f"{tasks[0].family}@{given.learn}")
    if {task.seed for task in learning} & {task.seed for task in tasks}:
        raise SystemExit("--seeds must not overlap --learn.")
    done = {
        row["task"] for row in read_rows(given.out) if (row["model"], row["harness"]) == (given.model, arm)
    }
    groups: dict[tuple[bool, str], list[TaskName]] = {}
    for task in tasks:
        if str(task) not in done:
            harness = "" if given.arm in BASELINES else task.family
            groups.setdefault((task.seed > tasks[0].seed, harness), []).append(task)
    return [each[n : n + TASKS_A_SET] for each in groups.values() for n in range(0, len(each), TASKS_A_SET)]


def rows_under_base(given: argparse.Namespace, harness: Path) -> dict[str, dict[str, Any]]:
    """An arm that was handed the base harness back would only repeat these runs."""
    if given.arm == "base" or load(harness).hash != base().hash:
        return {}
    rows = read_rows(given.out)
    return {row["task"]: row for row in rows if (row["model"], row["harness"]) == (given.model, "base")}


def row_of(task: TaskName, graded: Graded, out: Path) -> dict[str, Any]:
    return {
        "task": str(task),
        "family": task.family,
        "score": graded.score.score,
        "status": graded.result["status"],
        "tokens": graded.tokens,
        "seconds": graded.seconds,
        "doubts": bool(graded.result["handover"]["doubts"]),
        "drifts": task.drifts,
        "folder": str(graded.folder.relative_to(out)),
    }


def run(given: argparse.Namespace) -> None:
    if (given.arm == "given") != bool(given.harnesses):
        raise SystemExit("--harnesses goes with the arm `given`, which needs it.")
    arm = given.name or given.arm
    for tasks in sets_to_run(given, arm):
        harness, learning_tokens = harness_for(given, tasks[0].family)
        rows = rows_under_base(given, harness)
        if left := [task for task in tasks if str(task) not in rows]:
            folder = folder_for(given.out / "runs", given.model, arm, *left)
            graded = run_tasks(list(map(str, left)), folder, harness=harness, **model_options(given))
            rows |= {str(task): row_of(task, graded[str(task)], given.out) for task in left}
        for task in tasks:
            learned_on = f"{task.family}@{given.learn}" if given.arm == "self-edit" else None
            row = {"model": given.model, "harness": arm, **rows[str(task)]}
            row |= {"harness": arm, "learning_tokens": learning_tokens, "learned_on": learned_on}
            save_row(given.out, row)
            print(f"{arm} {task}: {row['score']}, {row['tokens']:,} tokens, {row['status']}", flush=True)


def interval(values: pd.Series, sign: str = "") -> str:
    if values.empty:
        return ""
    found = estimate(values)
    ends = "" if found.low is None else f" ({found.low:{sign}.1f} to {found.high:{sign}.1f})"
    return f"{found.mean:{sign}.1f}{ends}"


def summary(rows: pd.DataFrame, baselines: dict[str, pd.Series]) -> dict[str, object]:
    """One arm's line. `rows` and the baselines' scores are indexed by family and task."""
    gains = {name: (rows.score - scores).dropna() for name, scores in baselines.items()}
    by_family = gains["base"].groupby("family").mean()
    worse = by_family < -TIE
    learning = rows.learning_tokens.astype(float).groupby("family").first().mean(skipna=False)
    drifted = rows[rows.drifts]
    wrong = drifted[drifted.score < 100 - TIE]
    loud = int((wrong.doubts | (wrong.status == "no_deliverable")).sum())
    counts = f"{len(drifted) - len(wrong)} / {loud} / {len(wrong) - loud}"
    return {
        "Tasks": len(rows),
        "Score (95%)": interval(rows.score),
        "Tokens a run": f"{rows.tokens.mean():,.0f}",
        "Learning tokens a family": "unknown" if pd.isna(learning) else f"{learning:,.0f}",
        **{f"Gain on {name}": interval(gain, "+") for name, gain in gains.items()},
        "Families worse than base": f"{worse.sum()} of {len(worse)} ({worse.mean():.0%})"
        if len(worse)
        else "",
        "Drifted: right / loud / silent": counts if len(drifted) else "",
    }


def table(given: argparse.Namespace) -> None:
    if not (stored := read_rows(given.out)):
        raise SystemExit(f"{given.out} holds no rows.")
    every = pd.DataFrame(stored).astype({"score": float}).set_index(["family", "task"])
    scored = every.dropna(subset="score")
    for suite, rows in scored.groupby(lambda index: index[0].partition("/")[0]):
        lines = []
        for (model, arm), own in rows.groupby(["model", "harness"]):
            rivals = rows[
                (rows.model == (given.against or model)) & ((rows.model != model) | (rows.harness != arm))
            ]
            baselines = {name: rivals.score[rivals.harness == name] for name in BASELINES}
            lines.append({"Model": model, "Arm": arm, **summary(own, baselines)})
        print(f"## {suite}\n\n{pd.DataFrame(lines).to_markdown(index=False, disable_numparse=True)}\n")
    if unscored := len(every) - len(scored):
        print(f"Left out because they could not be graded: {unscored}.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    running, showing = commands.add_parser("run"), commands.add_parser("table")
    for command, action in ((running, run), (showing, table)):
        command.add_argument("out", type=lambda text: Path(text).resolve())
        command.set_defaults(action=action)
    running.add_argument("arm", choices=[*BASELINES, "self-edit", "given"])
    running.add_argument("families", nargs="+", help="families, suites or halves, with no seeds")
    running.add_argument("--model", default="local")
    running.add_argument("--api-base")
    running.add_argument("--seeds", default="101-104", help="the unseen seeds")
    running.add_argument("--learn", default="1-4", help="the seeds to learn on")
    running.add_argument("--harnesses", type=Path, metavar="DIR")
    running.add_argument("--name", help="what to call the arm in the rows")
    showing.add_argument("--against", metavar="MODEL", help="take the baselines of this model for all arms")
    given = parser.parse_args(arguments)
    given.action(given)


if __name__ == "__main__":
    main()
