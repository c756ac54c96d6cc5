"""What every agent is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from harness_components.harness import Harness
from optimizer.agents.workdir import Workdir
from optimizer.models.failures import TransientError
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.sandbox import Access, Sandbox
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.signals import stuck
from optimizer.trajectory.types import Step, Trajectory
from optimizer.web.protocol import Web


@dataclass(frozen=True)
class Job:
    instruction: str
    harness: Harness
    model: Model
    workdir: Workdir
    tag: CallTag
    seed: int
    max_steps: int
    max_seconds: float
    gateway: Gateway
    sandbox: Sandbox
    web: Web | None = None
    mounts: Sequence[Path] = ()
    network: bool = False
    expectations: Expectations = field(default_factory=Expectations)
    read_task: Callable[[], Awaitable[Expectations]] | None = None
    """Gives the expectations at the cost of a call, for a narrowed run that comes to need them."""
    lists_files: bool = True
    last_file: str | None = None
    """Writing this file ends the work, which spares the request that would only say so."""
    stop_when_stuck: bool = False
    impatient: bool = False
    """Fewer failed steps count as being stuck."""

    def is_stuck(self, steps: Sequence[Step]) -> bool:
        """Whether the rollout should end here for going round in circles."""
        return self.stop_when_stuck and stuck(steps, impatient=self.impatient)

    def start_over(self) -> None:
        """Discard what an interrupted run did. The gateway still replays the calls that match."""
        if self.network:
            raise TransientError(
                "The agent was interrupted with the network open, and would repeat its side effects."
            )
        self.workdir.start_over(self.harness, self.instruction)

    @property
    def access(self) -> Access:
        """What the agent's own commands may touch."""
        return Access(
            cwd=self.workdir.files,
            scratch=self.workdir.scratch,
            writable=[self.workdir.files],
            readable=[self.workdir.mount, *self.workdir.settings_above, *self.mounts],
            network=self.network,
        )


class Agent(Protocol):
    name: str
    limitations: str
    """What a harness cannot do in this agent, in words for the editor."""

    async def run(self, job: Job) -> Trajectory:
        """Work in `job.workdir.files`. A spent budget ends the trajectory; a ModelError is raised."""
