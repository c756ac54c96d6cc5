"""What a rollout's signals say about its deliverable."""

from optimizer.trajectory.types import Rollout, SignalKind

HARD: frozenset[SignalKind] = frozenset(
    {"missing_deliverable", "empty_deliverable", "unreadable_deliverable", "copied_input", "placeholder"}
)
_DOUBTS: frozenset[SignalKind] = frozenset(
    {
        "unread_input",
        "untraced_figure",
        "invisible_change",
        "unrecovered_error",
        "narrated_call",
        "wrong_form",
    }
)
"""Signals that cast doubt on the result; the others only show wasted effort."""


def delivered(rollout: Rollout) -> bool:
    """Whether there is anything to hand over. A table with only a header may be the right answer."""
    lacking = any(s.kind in ("missing_deliverable", "unreadable_deliverable") for s in rollout.signals)
    has_content = any((rollout.files / name).stat().st_size > 1 for name in rollout.deliverables)
    blank = not has_content and any(signal.kind == "empty_deliverable" for signal in rollout.signals)
    return bool(rollout.deliverables or rollout.deleted) and not lacking and not blank


def disqualification(rollout: Rollout) -> str | None:
    hard = [signal.detail for signal in rollout.signals if signal.kind in HARD]
    return "; ".join(hard) or (None if rollout.deliverables or rollout.deleted else "It delivered nothing.")


def doubts(rollout: Rollout) -> int:
    cut_short = rollout.trajectory.stop in ("budget", "time_limit", "overflow", "error")
    return len({signal.kind for signal in rollout.signals} & _DOUBTS) + cut_short


def is_clean(rollout: Rollout) -> bool:
    return not disqualification(rollout) and not doubts(rollout)
