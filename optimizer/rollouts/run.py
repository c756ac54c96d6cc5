"""A run that is open: its task, models, gateway and sandbox."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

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
from optimizer.privacy import Contents, read_inputs
from optimizer.recipes import Recipe
from optimizer.rollouts.folder import Manifest, RunFolder
from optimizer.sandbox import Sandbox, open_sandbox
from optimizer.settings import Settings
from optimizer.web.choice import open_web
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
    sandbox: Sandbox

    @classmethod
    async def gather(cls, settings: Settings, models: Models, *, editing: bool) -> "Resources":
        agent = open_agent(settings.agent)
        names = {agent.name, open_agent(settings.editor_agent).name if editing else agent.name}
        sandbox = open_sandbox(settings.sandbox, with_port=names != {"builtin"})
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
    task: Task = field(init=False)
    settings: Settings = field(init=False)
    recipe: Recipe = field(init=False)
    gateway: Gateway = field(init=False)
    web: Web | None = field(init=False)
    profiles: Profiles = field(init=False)
    """What is declared, until `optimize` has measured the rest and stored it in the folder."""

    def __post_init__(self) -> None:
        self.task, self.settings = self.manifest.task, self.manifest.settings
        self.recipe = self.settings.plan
        budget = self.budget or Budget(self.settings.budget_tokens, self.settings.budget_usd)
        self.gateway = Gateway(self.ledger, budget, self._on_reply)
        network = self.settings.allow_network, self.settings.search_provider, self.settings.allow_addresses
        self.web = open_web(self.task.corpus, self.folder.state / "web", *network)
        models = self.resources.model, self.resources.editor, self.resources.judge
        agent, editor, judge = map(profile_of, models)
        stored = self.folder.all(Profiles)
        self.profiles = stored[0] if stored else Profiles(agent=agent, editor=editor, judge=judge)

    @property
    def library(self) -> Library | None:
        wanted = self.settings.library
        if wanted is False or (wanted is None and self.manifest.command == "run"):
            return None
        return Library(wanted if isinstance(wanted, Path) else None, read_only=self.settings.frozen_library)

    @cached_property
    def input_contents(self) -> Contents:
        """Slow at first use. The inputs are the run's own copy, so they cannot change."""
        return read_inputs(self.task.inputs)

    @property
    def max_steps(self) -> int:
        return self.settings.max_steps or self.task.max_steps or default_steps(self.resources.model)

    @property
    def impatient(self) -> bool:
        """A weak agent copies its own mistakes. One that was given more steps is expected not to."""
        return not self.profiles.agent.agentic and self.max_steps <= WEAK_STEPS

    def seed_for(self, name: str) -> int:
        return int(hashlib.sha256(f"{self.settings.seed}/{name}".encode()).hexdigest(), 16) % 2**31

    def tell(self, subject: str, state: State, text: str = "") -> None:
        if self.listener:
            budget = self.gateway.budget
            self.listener(subject, state, text, budget.spent_tokens, budget.spent_usd)

    def _on_reply(self, tag: CallTag) -> None:
        subject, _, rest = tag.key.partition("/")
        self.tell(subject, "working", f"step {rest.partition('/')[0]}" if tag.role == "agent" else "")
