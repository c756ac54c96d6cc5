"""Signals as hints. They order rollouts that nothing else tells apart, and rule none out."""

from optimizer.evaluate.evidence import Finding, Scorer
from optimizer.trajectory.types import Rollout, SignalKind

SLIGHT = 1
_WEIGHTS: dict[SignalKind, int] = {
    "missing_deliverable": 100,
    **dict.fromkeys(("empty_deliverable", "copied_input", "placeholder"), 10),
    **dict.fromkeys(("lost_content", "formula_error"), 5),
    "uncalculated_formula": SLIGHT,
    **dict.fromkeys(("unread_input", "untraced_figure", "invisible_change", "wrong_form"), SLIGHT),
    **dict.fromkeys(("unrecovered_error", "narrated_call", "own_tool_failed"), SLIGHT),
}
"""The signals that cast doubt on a result. The others only show wasted effort."""
_NOTHING = 1000


class Signals(Scorer):
    name = "signal"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        return [
            Finding(source=self.name, score=-weight, feedback=f"{detail}.")
            for detail, weight in doubts(rollout).items()
        ]


def doubts(rollout: Rollout) -> dict[str, int]:
    """Each doubt in words, with its weight. A kind of signal counts once."""
    details = {signal.kind: signal.detail for signal in reversed(rollout.signals)}
    found = {details[kind]: weight for kind, weight in _WEIGHTS.items() if kind in details}
    if not rollout.deliverables and not rollout.deleted:
        found["it ended with no file and no answer"] = _NOTHING
    if rollout.trajectory.stop in ("budget", "time_limit", "overflow", "error"):
        found[f"it was cut short ({rollout.trajectory.stop.replace('_', ' ')})"] = 1
    return found
