"""The signals of recorded runs, or the contrast of two. No model is called."""

import asyncio
from pathlib import Path

from pydantic import BaseModel

from optimizer.errors import UsageError
from optimizer.trajectory.contrast import Contrast, contrast
from optimizer.trajectory.load import load_run, load_runs
from optimizer.trajectory.metrics import Recovery, recovery
from optimizer.trajectory.signals import read_signals
from optimizer.trajectory.types import Rollout, Signal, Stop, Trajectory


class RunDiagnosis(BaseModel, frozen=True):
    source: str
    task: str
    agent: str
    model: str
    steps: int
    stop: Stop
    signals: tuple[Signal, ...]
    recovery: Recovery


class Diagnosis(BaseModel, frozen=True):
    version: int = 1
    runs: tuple[RunDiagnosis, ...]
    contrast: Contrast | None = None


def diagnose(trajectory: str | Path, other: str | Path | None = None) -> Diagnosis:
    """Every run in a file or rollout folder; with `other`, that run set against the first."""
    if other is None:
        runs = load_runs(trajectory)
        sources = [f"{trajectory}#{n}" for n in range(1, len(runs) + 1)] if runs[1:] else [str(trajectory)]
        return Diagnosis(runs=tuple(map(_diagnose_run, sources, runs)))
    reference, candidate = _comparable(trajectory), _comparable(other)
    return Diagnosis(
        runs=(_diagnose_run(str(trajectory), reference), _diagnose_run(str(other), candidate)),
        contrast=contrast(reference, candidate),
    )


async def adiagnose(trajectory: str | Path, other: str | Path | None = None) -> Diagnosis:
    return await asyncio.to_thread(diagnose, trajectory, other)


def _comparable(path: str | Path) -> Rollout | Trajectory:
    run = load_run(path)
    if isinstance(run, Rollout) and not run.files.is_dir():
        raise UsageError(f"{path}: the rollout's files are gone from {run.files}")
    return run


def _diagnose_run(source: str, run: Rollout | Trajectory) -> RunDiagnosis:
    """A rollout's own signals stand, since they were read with its inputs at hand."""
    trajectory = run.trajectory if isinstance(run, Rollout) else run
    return RunDiagnosis(
        source=source,
        task=trajectory.task,
        agent=trajectory.agent,
        model=trajectory.model,
        steps=len(trajectory.steps),
        stop=trajectory.stop,
        signals=run.signals if isinstance(run, Rollout) else read_signals(run),
        recovery=recovery([trajectory]),
    )
