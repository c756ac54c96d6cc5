"""A run that is open: its task, models, gateway and sandbox."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from case_library import Library
from office_tasks.task import Task
from optimizer.agents.choice import open_agent
from optimizer.agents.protocol import Agent
from optimizer.errors import UsageError
from optimizer.models import provider
from optimizer.models.budget import Budget
from optimizer.models.connect import Models
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import Model, Usage
from optimizer.models.profile import WEAK_STEPS, Profiles, default_steps, profile_of
from optimizer.recipes import Recipe
from optimizer.rollouts.folder import Manifest, RunFolder, key_on
from optimizer.sandbox import open_sandbox
from optimizer.sandbox.toolchain import EquippedSandbox, Toolchain
from optimizer.settings import Settings
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Rollout
from optimizer.web.protocol import Web

State = Literal["started", "working", "done"]
Listener = Callable[[str, State, str, int, float | None], None]
"""Is given a subject, its state, a text, and the tokens and dollars spent so far."""


@dataclass(frozen=True)
class Resources:
    """What the settings call for. Getting it first means that a wrong call leaves no run folder behind."""

    model: Model
    editor: Model
    judge: Model
    agent: Agent
    sandbox: EquippedSandbox

    @classmethod
    async def gather(cls, settings: Settings, models: Models, *, editing: bool) -> "Resources":
        agent = open_agent(settings.agent, settings.agent_home)
        names = {agent.name, open_agent(settings.editor_agent).name if editing else agent.name}
        toolchain = Toolchain(settings.mount, settings.project_venv, settings.input_places)
        sandbox = EquippedSandbox(open_sandbox(settings.sandbox, with_port=names != {"builtin"}), toolchain)
        model = await models.connect(*settings.for_model("agent"))
        editor = await models.connect(*settings.for_model("editor")) if editing else model
        judge = await models.connect(*settings.for_model("judge")) if editing else model
        unpriced = [each.label for each in (model, editor, judge) if provider.price(each, Usage()) is None]
        if settings.budget_usd and unpriced:
            raise UsageError(
                f"A dollar budget needs a price for {unpriced[0]}. Set its input_price and output_price in "
                "harnessopt.toml, or use --budget-tokens."
            )
        return cls(model, editor, judge, agent, sandbox)


@dataclass(frozen=True)
class Instance:
    """One task of the set that a run works on. A single task is a set of one, with no name."""

    name: str
    """Its number."""
    task: Task
    expectations: Expectations = field(default_factory=Expectations)
    web: Web | None = None
    expected: Path | None = None
    """A folder of right outputs, which only the evaluator may open."""
    reading: str = ""
    """The key of the call that read its task. Instances that look alike share one."""

    def key(self, name: str) -> str:
        """What a rollout, record or call of this name is called on this instance."""
        return key_on(self.name, name)


Metric = Callable[[Task, Path], Any]
"""From an instance's task and a finished workspace to a score, or to a score and feedback."""


class RoleFailure(BaseModel, frozen=True):
    role: str
    reason: str


@dataclass
class Run:
    folder: RunFolder
    manifest: Manifest
    resources: Resources
    ledger: Ledger
    listener: Listener | None = None
    shared_rollouts: Path | None = None
    """A folder in which runs of the same task leave rollouts for each other."""
    budget: Budget | None = None
    """Stands in for the settings' own, where several runs have one budget."""
    metric: Metric | None = None
    instances: Sequence[Instance] = ()
    """Those that the editor learns from. Set by `prepare`."""
    held_out: Sequence[Instance] = ()
    """Those that only prove the harness. Nothing of them may reach whatever makes or chooses edits."""
    dropped: Sequence[Instance] = ()
    """Those on which the model failed at the start, or whose files could not be read then."""
    settings: Settings = field(init=False)
    recipe: Recipe = field(init=False)
    gateway: Gateway = field(init=False)
    profiles: Profiles = field(init=False)
    """What is declared, until `prepare` has measured the rest."""

    def __post_init__(self) -> None:
        self.settings = self.manifest.settings
        self.recipe = self.settings.plan
        budget = self.budget or Budget(self.settings.budget_tokens, self.settings.budget_usd)
        self.gateway = Gateway(self.ledger, budget, self._on_reply)
        models = self.resources.model, self.resources.editor, self.resources.judge
        agent, editor, judge = map(profile_of, models)
        self.profiles = Profiles(agent=agent, editor=editor, judge=judge)
        self._rollouts: dict[str, Rollout] = {}

    @property
    def library(self) -> Library | None:
        wanted = self.settings.library
        if wanted is False or (wanted is None and self.manifest.command == "run"):
            return None
        return Library(wanted if isinstance(wanted, Path) else None, read_only=self.settings.frozen_library)

    def instance(self, number: str) -> Instance:
        return next(each for each in (*self.instances, *self.held_out, *self.dropped) if each.name == number)

    def max_steps(self, task: Task) -> int:
        return self.settings.max_steps or task.max_steps or default_steps(self.resources.model)

    def is_impatient(self, instance: Instance) -> bool:
        """A weak agent copies its own mistakes. One that was given more steps is expected not to."""
        return not self.profiles.agent.agentic and self.max_steps(instance.task) <= WEAK_STEPS

    def rollout(self, id: str) -> Rollout:
        """A finished rollout never changes, so it is read once."""
        if id not in self._rollouts:
            self._rollouts[id] = self.folder.rollout(id)
        return self._rollouts[id]

    def rollouts(self, instance: Instance) -> list[Rollout]:
        return [self.rollout(id) for id in self.folder.rollout_ids() if id.partition("@")[2] == instance.name]

    def note_failure(self, role: str, subject: str, reason: str) -> None:
        """The run goes on without this role's answer, and its result says so."""
        self.folder.save(f"{role}.{subject}", RoleFailure(role=role, reason=reason))
        self.tell(subject, "done", f"the {role} failed: {reason}")

    def seed_for(self, name: str) -> int:
        return int(hashlib.sha256(f"{self.settings.seed}/{name}".encode()).hexdigest(), 16) % 2**31

    def tell(self, subject: str, state: State, text: str = "") -> None:
        if self.listener:
            budget = self.gateway.budget
            self.listener(subject, state, text, budget.spent_tokens, budget.spent_usd)

    def _on_reply(self, tag: CallTag) -> None:
        subject, _, rest = tag.key.partition("/")
        self.tell(subject, "working", f"step {rest.partition('/')[0]}" if tag.role == "agent" else "")
