"""Files that their format's own library cannot open."""

from optimizer.evaluate.evidence import Finding, Preference, Scorer
from optimizer.trajectory.types import Rollout


class Facts(Scorer):
    name = "fact"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        return [Finding(source=self.name, passed=False, feedback=f"{each}.") for each in damage(rollout)]

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        """A rollout that made no file does not win by having no damaged one."""
        return await super().prefer(one, other) if one.changed_files and other.changed_files else None


def damage(rollout: Rollout) -> list[str]:
    return [signal.detail for signal in rollout.signals if signal.kind == "unreadable_deliverable"]
