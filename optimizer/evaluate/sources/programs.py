"""What programs gave on an instance with no agent, set against what a rollout delivered."""

import asyncio
import hashlib

from pydantic import BaseModel

from optimizer.evaluate.contents import gist_of
from optimizer.evaluate.evidence import Finding, Preference
from optimizer.evaluate.sources.agreement import prompt_of
from optimizer.evaluate.sources.signals import doubts
from optimizer.rollouts.run import Instance, Run
from optimizer.trajectory.types import Rollout


class Votes(BaseModel, frozen=True):
    prompts: dict[str, set[str]] = {}
    """For each result on an instance, the prompts under which a program that gives it was written."""


class IntendedCall(BaseModel, frozen=True):
    """How a tool's author would call it on an instance, and what that makes."""

    call: str
    gist: str


def record_name(script: str, instance: Instance) -> str:
    return instance.key(hashlib.sha256(script.encode()).hexdigest()[:16])


def voter(rollout: Rollout) -> str:
    return hashlib.sha256(ascii(prompt_of(rollout)).encode()).hexdigest()[:16]


class Programs:
    def __init__(self, run: Run, instance: Instance) -> None:
        self._run, self._instance = run, instance
        self._gists: dict[str, str] = {}

    async def findings(self, rollout: Rollout) -> tuple[Finding, ...]:
        votes = (self._run.folder.find(Votes, self._instance.key("programs")) or Votes()).prompts
        own = [call for step in rollout.trajectory.steps for call in step.calls if call.own]
        last = own[-1] if own and not own[-1].failed else None
        intended = self._intended(rollout, last.tool) if last else None
        if not (votes or intended):
            return ()
        if rollout.id not in self._gists:
            self._gists[rollout.id] = await asyncio.to_thread(gist_of, rollout, self._instance.expectations)
        gist = self._gists[rollout.id]
        if last and intended and intended.gist != gist:
            feedback = f"The agent gave {last.arguments}, and `{intended.call}` makes something else."
            return (Finding(source="programs", passed=False, feedback=feedback),)
        # A tool only repeats the program that it was lifted from.
        ours = len(votes.get(gist, set()) | (set() if last or doubts(rollout) else {voter(rollout)}))
        most = max(ours, *map(len, votes.values()), 0)
        if most < 2 or (ours < most and not last):
            return ()
        which = "this" if ours == most else "another"
        feedback = f"{most} programs that were written apart give {which} result."
        return (Finding(source="programs", passed=ours == most, feedback=feedback),)

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        """A wrong call counts against a tool only where its rival has delivered something."""
        found = {each.id: await self.findings(each) for each in (one, other)}
        merit = {id: sum(1 if each.passed else -1 for each in found[id]) for id in found}
        worse, better = sorted((one, other), key=lambda each: merit[each.id])
        if merit[worse.id] == merit[better.id] or not (merit[better.id] > 0 or better.changed_files):
            return None
        said = f"For {better.id}" if merit[better.id] > 0 else f"Against {worse.id}"
        feedback = (found[better.id] if merit[better.id] > 0 else found[worse.id])[0].feedback
        return Preference(better=better.id, reason=f"{said}: {feedback}", basis="agreed")

    def _intended(self, rollout: Rollout, tool: str) -> IntendedCall | None:
        script = self._run.folder.rollout_folder(rollout.id) / "harness" / "scripts" / f"{tool}.py"
        return self._run.folder.find(IntendedCall, record_name(script.read_bytes().decode(), self._instance))
