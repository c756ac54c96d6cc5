"""What a colleague would say on handing the work over."""

from pydantic import BaseModel

from optimizer.evaluate.sources.judge import Dispute
from optimizer.loop.records import Selection
from optimizer.rollouts.folder import Member
from optimizer.support.secrets import without_secrets
from optimizer.trajectory import calls
from optimizer.trajectory.files import Folder
from optimizer.trajectory.signals.office import ALWAYS_TOLD
from optimizer.trajectory.types import Rollout


class Handover(BaseModel, frozen=True):
    made: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    """Inputs that the agent deleted in its copy."""
    message: str = ""
    """The agent's closing words, with its caveats and any answer."""
    checks: tuple[str, ...] = ()
    """What the user's own checks, metric or grading said, where they passed."""
    doubts: tuple[str, ...] = ()
    """What the evidence holds against the work that ships."""
    disputed: tuple[Dispute, ...] = ()
    left_out: tuple[str, ...] = ()
    """Inputs that no model was given."""


def hand_over(member: Member, winner: Rollout | None, selection: Selection | None) -> Handover:
    if not winner:
        return Handover(left_out=member.left_out)
    inputs, trajectory = Folder(member.task.inputs), winner.trajectory
    # A guard may have kept the agent working after its closing words.
    said = [step for step in trajectory.steps if not (step.calls or step.rewound or step.helper)]
    facts = [without_secrets(f"{each.detail}.") for each in winner.signals if each.kind in ALWAYS_TOLD]
    return Handover(
        made=tuple(name for name in winner.deliverables if not inputs.path(name)),
        changed=tuple(name for name in winner.deliverables if inputs.path(name)),
        deleted=winner.deleted,
        message=without_secrets(calls.spoken(said[-1]) if said else trajectory.final_message),
        checks=selection.checks if selection else (),
        doubts=tuple(dict.fromkeys([*(selection.doubts if selection else ()), *facts])),
        disputed=selection.disputes if selection else (),
        left_out=member.left_out,
    )
