"""Rollouts that deliver the same content vouch for each other, as far as they are independent."""

import asyncio
from collections.abc import Sequence

from optimizer.evaluate.contents import content_of
from optimizer.evaluate.evidence import Finding, Preference
from optimizer.evaluate.sources.facts import damage
from optimizer.evaluate.sources.signals import doubts
from optimizer.rollouts.run import Instance, Run
from optimizer.support.text import listed
from optimizer.trajectory.types import Rollout


class Agreement:
    """Its findings change as rollouts come in, so they are not stored."""

    def __init__(self, run: Run, instance: Instance) -> None:
        self._run, self._instance = run, instance
        self._contents: dict[str, str] = {}

    async def findings(self, rollout: Rollout) -> tuple[Finding, ...]:
        group = await self.group(rollout)
        if witnesses(group) < 2:
            return ()
        others = listed([each.id for each in group if each.id != rollout.id])
        feedback = f"Independent rollouts delivered the same content: {others}."
        return (Finding(source="agreement", score=witnesses(group), feedback=feedback),)

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        support = {each.id: max(witnesses(await self.group(each)), 1) for each in (one, other)}
        if support[one.id] == support[other.id]:
            return None
        better = max(support, key=support.__getitem__)
        reason = f"{support[better]} independent rollouts agree on the content of {better}."
        return Preference(better=better, reason=reason, basis="agreed")

    async def group(self, rollout: Rollout) -> list[Rollout]:
        """The rollouts with nothing against them that deliver this one's content."""
        content = await self.content(rollout)
        sound = [each for each in self._run.rollouts(self._instance) if not doubts(each) and not damage(each)]
        return [each for each in sound if await self.content(each) == content]

    async def content(self, rollout: Rollout) -> str:
        if rollout.id not in self._contents:
            self._contents[rollout.id] = await asyncio.to_thread(
                content_of, rollout, self._instance.expectations
            )
        return self._contents[rollout.id]


def witnesses(group: Sequence[Rollout]) -> int:
    """Samples under one prompt share their mistakes, and guards that only look on change no prompt."""
    return min(len({each.harness for each in group}), len(set(map(prompt_of, group))))


def prompt_of(rollout: Rollout) -> tuple[str, ...]:
    return rollout.trajectory.system, *(action.text for action in rollout.trajectory.opening)
