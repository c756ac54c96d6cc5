"""The user's own scoring function."""

import asyncio
import inspect
import math

from optimizer.evaluate.evidence import Finding, Scorer
from optimizer.evaluate.shell import copies
from optimizer.support.text import clip
from optimizer.trajectory.types import Rollout


class Metric(Scorer):
    name, basis = "metric", "checked"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        assert self.run.metric
        async with copies(files=rollout.files) as root:
            try:
                said = await asyncio.to_thread(self.run.metric, self.instance.task, root / "files")
                said = await said if inspect.isawaitable(said) else said
                given, feedback = said if isinstance(said, tuple | list) else (said, "")
                if not math.isfinite(score := float(given)):
                    raise ValueError(f"it returned {given}")
            # Most often the rollout lacks the file that the function opens.
            except Exception as error:
                failure = f"The metric failed: {type(error).__name__}: {error}".replace(f"{root}/files/", "")
                return [Finding(source=self.name, passed=False, feedback=failure)]
        words = clip(f"The metric gave {score:g}. {feedback or ''}".strip(), 3000)
        return [Finding(source=self.name, score=score, passed=given is not False, feedback=words)]
