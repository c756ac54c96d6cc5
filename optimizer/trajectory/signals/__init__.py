"""Hints that code reads off a rollout. None knows a task family, a file name or an answer."""

from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.signals import conduct, deliverables, figures, office, reading, repetition
from optimizer.trajectory.signals.repetition import stuck
from optimizer.trajectory.signals.run import FileEvidence, Run
from optimizer.trajectory.types import Signal, Trajectory

__all__ = ["FileEvidence", "read_signals", "stuck"]

_READERS = (
    deliverables.missing,
    deliverables.flaws,
    office.flaws,
    conduct.narrated_calls,
    conduct.unrecovered_errors,
    conduct.own_tool_failures,
    conduct.endless_searches,
    conduct.limits,
    repetition.repeated_steps,
    repetition.repeated_errors,
    reading.unopened_inputs,
    reading.half_read_inputs,
    reading.outputs_not_reopened,
    figures.untraced_figures,
)


def read_signals(
    trajectory: Trajectory, files: FileEvidence | None = None, expectations: Expectations | None = None
) -> tuple[Signal, ...]:
    """The signals in step order. Without files, only what the record itself shows."""
    run = Run(trajectory, files, expectations)
    return tuple(sorted((signal for read in _READERS for signal in read(run)), key=lambda s: s.step))
