"""The files that the user said the task must make."""

from optimizer.evaluate.evidence import Finding, Scorer
from optimizer.trajectory.types import Rollout


class Outputs(Scorer):
    name, basis = "output", "checked"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        return [
            Finding(source=self.name, passed=made, feedback=f"{name} was {'' if made else 'not '}written.")
            for name in self.run.settings.output
            for made in [any(f"{path}/".startswith(f"{name}/") for path in rollout.deliverables)]
        ]
