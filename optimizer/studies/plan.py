"""A design worked out in full, so that a study resumes from its folder alone."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from harness_components.harness import Harness, HarnessError
from harness_components.load import base, load
from optimizer.errors import UsageError
from optimizer.models.connect import is_embedded
from optimizer.models.model import ModelSettings
from optimizer.rollouts.folder import new_id
from optimizer.settings import Settings, load_settings
from optimizer.studies.arms import Arm, Arms, Pair
from optimizer.studies.design import UNSEEN, Design
from optimizer.studies.instances import Instance, StudyTask, find_tasks, held_out
from optimizer.studies.methods import ITSELF

_MOST_RUNS = 1_000_000
_ANOTHER_SEED = 1_000_000_007
_STATED_ELSEWHERE = {"seed": "seeds", "library": "library", "frozen_library": "library", "models": "tables"}


@dataclass(frozen=True)
class RunGroup:
    """The runs on one task and seed: one for each arm, in order."""

    id: str
    sharing: str
    """Equal for all groups with this task and seed, which may share rollouts."""
    task: StudyTask
    seed: int
    arms: tuple[Arm, ...]
    grading: Settings
    run: str
    plan_version: int
    stream: str | None = None
    after: tuple["RunGroup", ...] = ()
    """For a run on an unseen instance, the stream whose final harness it takes."""
    learned: Harness | None = None
    """That harness, once the stream has ended."""

    def task_for(self, arm: Arm) -> Instance:
        return self.task.unseen if arm.unseen and self.task.unseen else self.task

    def seed_for(self, arm: Arm) -> int:
        """It depends on the study's seed and the task alone, so that arms and studies can share runs."""
        seed, task = self.seed, self.task_for(arm)
        if self.plan_version > 1:
            seed = int(hashlib.sha256(f"{seed}/{task.digest or task.name}".encode()).hexdigest()[:12], 16)
        # A harness was chosen on its reference's seed, so scoring it on that seed would be biased.
        reseeded = arm.method.topic == "noise" or (arm.method.does == "frozen" and not arm.unseen)
        return seed + _ANOTHER_SEED * reseeded


class Plan(BaseModel, frozen=True):
    version: Literal[1, 2] = 2
    """Version 1 gives every task the same seeds, and matches reruns in tokens."""
    id: str
    name: str
    tasks: tuple[StudyTask, ...]
    seeds: tuple[int, ...]
    arms: tuple[Arm, ...]
    pairs: tuple[Pair, ...]
    grading: Settings
    """Its judge is the grader."""
    library: Path | None
    weak: str | None
    strong: str | None
    reuse: tuple[Path, ...] = ()
    """Earlier studies whose runs may be taken."""

    @property
    def reruns(self) -> set[str]:
        """The names of the controls that run the default's harness again."""
        return {arm.name for arm in self.arms if arm.method.topic == "noise" or arm.method.does == "reruns"}

    def is_same_study(self, other: "Plan") -> bool:
        """Whether the command that made the one plan may resume the other."""
        ignored: dict[str, Any] = dict.fromkeys(("version", "id", "pairs", "reuse"), True)
        ignored["arms"] = {"__all__": {"method": {"description"}}}
        if 1 in (self.version, other.version):  # It recorded nothing of the tasks' content.
            ignored["tasks"] = {"__all__": {"digest": True, "unseen": {"digest"}}}
        return self.model_dump(mode="json", exclude=ignored) == other.model_dump(mode="json", exclude=ignored)

    def first_arm(self, model: str, does: str, unseen: bool) -> Arm | None:
        return next(
            (a for a in self.arms if (a.model, a.method.does, a.unseen) == (model, does, unseen)), None
        )

    def unseen_by(self, arm: Arm) -> list[str]:
        """The names of the instances that an unseen arm runs on."""
        tasks = held_out(self.tasks) if arm in self._after_streams.values() else self.tasks
        return [task.unseen.name for task in tasks if task.unseen]

    def chains(self) -> Iterator[list[RunGroup]]:
        """Lists of groups that must run in order. Chains do not depend on each other."""
        later = {arm.id for arm in self._after_streams.values()}
        for seed in self.seeds:
            for task in self.tasks:
                arms = [a for a in self.arms if not a.method.orders and a.id not in later]
                yield [self._group(task, seed, [a for a in arms if task.unseen or not a.unseen], str(seed))]
        for arm in self.arms:
            for seed in self.seeds:
                for order in range(1, (arm.method.orders or 0) + 1):
                    yield self._stream(arm, seed, f"{seed}-order-{order}")

    def _stream(self, arm: Arm, seed: int, run: str) -> list[RunGroup]:
        """The stream's own runs, and then those under its final harness on instances that it never saw."""
        frozen = self._after_streams.get(arm.id)
        proving = held_out(self.tasks) if frozen else []
        unseen = {task.unseen.name for task in proving if task.unseen}
        seen = [task for task in self.tasks if task.name not in unseen]
        tasks = random.Random(run).sample(seen, len(seen))
        learning = tuple(self._group(task, seed, [arm], run, self._opaque(arm.id, run)) for task in tasks)
        if not frozen:
            return list(learning)
        after = (self._group(task, seed, [frozen], run, self._opaque(frozen.id, run)) for task in proving)
        return [*learning, *(replace(group, after=learning) for group in after)]

    @property
    def _after_streams(self) -> dict[str, Arm]:
        """By a stream's id, the arm that runs its final harness."""
        streams = {arm.id for arm in self.arms if arm.method.orders}
        return {arm.source: arm for arm in self.arms if arm.source and arm.source in streams}

    def groups(self) -> Iterator[RunGroup]:
        return (group for chain in self.chains() for group in chain)

    def _group(
        self, task: StudyTask, seed: int, arms: Sequence[Arm], run: str, stream: str | None = None
    ) -> RunGroup:
        id, sharing = self._opaque(task.name, run, stream), self._opaque(task.name, seed)
        return RunGroup(id, sharing, task, seed, tuple(arms), self.grading, run, self.version, stream)

    def _opaque(self, *parts: object) -> str:
        """A folder name that says nothing about the task, because an agent can see its own path."""
        return hashlib.sha256(ascii((self.id, parts)).encode()).hexdigest()[:12]


def make_plan(design: Design) -> Plan:
    if misplaced := next((name for name in design.settings if name in _STATED_ELSEWHERE), None):
        raise UsageError(f"{misplaced} is not a setting of a study. Use `{_STATED_ELSEWHERE[misplaced]}`.")
    if bool(design.weak) != bool(design.strong) or (design.weak and design.weak == design.strong):
        raise UsageError("weak and strong go together, and must be two different models.")
    if design.library and not design.library.expanduser().exists():
        raise UsageError(f"The library {design.library} does not exist.")
    given, methods = load_settings(**design.settings), design.all_methods
    models = [*dict.fromkeys(filter(None, (design.weak, design.strong, *design.models)))] or [given.model]
    if given.editor_api_base and not given.editor:
        raise UsageError("--editor-api-base is the editor's address, so it needs --editor too.")
    grader = design.grader or given.judge
    others = [name for method in methods for name in (method.to, method.editor, method.judge)]
    settings = _with_fixed_models(given, design.tables, models, [given.editor, given.judge, *others, grader])
    harnesses = design.harnesses or {"": given.harness}
    arms = Arms(methods, unseen=design.unseen and UNSEEN not in design.skip, library=bool(design.library))
    agents = list(dict.fromkeys(design.agents)) or [given.agent]
    arms.fill(settings, models, agents, {name: _harness(path) for name, path in harnesses.items()})
    tasks, seeds = find_tasks(design.tasks, has_grader=bool(grader)), tuple(dict.fromkeys(design.seeds))
    if len(tasks) * len(seeds) * len(arms.by_name) > _MOST_RUNS:
        raise UsageError(f"A study holds at most {_MOST_RUNS:,} runs. Split it by tasks or seeds.")
    return Plan(
        id=new_id(),
        name=design.name,
        tasks=tasks,
        seeds=seeds,
        arms=tuple(arms.by_name.values()),
        pairs=tuple(arms.pairs),
        grading=settings.model_copy(update={"judge": grader}),
        library=design.library and design.library.expanduser().resolve(),
        weak=design.weak,
        strong=design.strong,
        reuse=tuple(path.expanduser().resolve() for path in design.reuse),
    )


def _harness(path: Path | None) -> Harness:
    try:
        return load(path.expanduser()) if path else base()
    except HarnessError as error:
        raise UsageError(str(error)) from error


def _with_fixed_models(
    given: Settings, tables: dict[str, ModelSettings], models: list[str], others: list[str | None]
) -> Settings:
    """Put the endpoint options into the models' tables, so that a model is the same in every role and arm."""
    tables = {**given.models, **tables}
    labels = [*models, *(name for name in others if name and name != ITSELF)]
    tables = {label: tables.get(label, ModelSettings()) for label in labels}
    hosted = [label for label, table in tables.items() if not is_embedded(table.name or label)]
    if given.api_base and not hosted:
        raise UsageError("--api-base needs the name of the model there too, as in --model openai/NAME")
    # As in a single run, the endpoint belongs to the first hosted model and to those of its provider.
    owner = next((label for label in hosted if not tables[label].api_base), hosted[0] if hosted else "")
    own_endpoints = {given.editor_model: given.editor_api_base} if given.editor else {}
    own_endpoints |= {given.judge_model: given.judge_api_base} if given.judge_api_base else {}
    fixed = {}
    for label, table in tables.items():
        if label in hosted:
            role = {"model": owner, "editor": label, "editor_api_base": own_endpoints.get(label)}
            table = given.model_copy(update={**role, "models": tables}).for_model("editor")[1]
        limits = given.model_dump(include={"context_window", "tools"}, exclude_none=True)
        fixed[label] = table.model_copy(update=limits if label in models else {})
    moved = ("api_base", "editor_api_base", "judge_api_base", "context_window", "tools", "harness")
    return given.model_copy(update={**dict.fromkeys(moved), "models": fixed})
