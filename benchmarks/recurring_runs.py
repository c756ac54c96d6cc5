"""What recurring.py and gepa_peer.py share: graded runs and stored rows, both of which survive a kill."""

import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock

import optimizer
from harness_components.harness import Harness
from office_tasks import Score


class Graded(NamedTuple):
    folder: Path
    result: dict[str, Any]
    """As in result.json."""
    score: Score
    seconds: float | None
    """Less the loading of the model. None if the run had ended before an interruption."""

    @property
    def tokens(self) -> int:
        return self.result["tokens"]["total"]


def folder_for(parent: Path, *names: object) -> Path:
    """Named by a hash, since an agent can see the path that it works in."""
    return parent / hashlib.sha256(json.dumps(list(map(str, names))).encode()).hexdigest()[:12]


def write_harness(out: Path, harness: Harness) -> Path:
    folder = out / "harnesses" / harness.hash
    if not folder.exists():
        harness.write(draft := folder.with_suffix(".partial"))
        draft.rename(folder)
    return folder


def write_whole(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".partial")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def run_or_resume(verb: Callable[..., Any], tasks: list[str], folder: Path, **options: Any) -> Any:
    if any(folder.glob("*.json")):
        return optimizer.resume(folder, progress=options.get("progress"))
    return verb(*tasks, out=folder, **options)


def run_tasks(tasks: list[str], folder: Path, **options: Any) -> dict[str, Graded]:
    """One graded run of each task. A run that broke off ends the benchmark, and is never scored."""
    heard: dict[str, list[float]] = {}

    def note_time(event: Any) -> None:
        heard.setdefault(event.task, []).append(time.monotonic())

    done = run_or_resume(optimizer.run, tasks, folder, progress=note_time, **options)
    graded = {}
    for each in getattr(done, "tasks", [done]):
        if each.status in ("failed", "not_started"):
            raise SystemExit(f"{each.task} broke off: {each.error} Run the command again to go on.")
        result, times = json.loads((each.out / "result.json").read_bytes()), heard.get(each.task, [])
        seconds = round(times[-1] - times[0], 1) if len(times) > 1 else None
        graded[each.task] = Graded(each.out, result, optimizer.score(each.task, each.out), seconds)
    return graded


def read_rows(out: Path) -> list[dict[str, Any]]:
    if not (file := out / "results.csv").exists():
        return []
    return pd.read_csv(file).convert_dtypes().to_dict("records")


def save_row(out: Path, row: dict[str, Any]) -> None:
    """Several arms may be running into one folder."""
    with FileLock(out / "results.lock"):
        rows = pd.DataFrame([*read_rows(out), row]).convert_dtypes()
        write_whole(out / "results.csv", rows.to_csv(index=False))
