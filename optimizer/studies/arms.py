"""Arms: each method for each model, agent and harness, and which of them are set against which."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Literal

from pydantic import BaseModel

from harness_components.edit import apply
from harness_components.harness import Harness
from harness_components.load import stock
from optimizer.errors import UsageError
from optimizer.recipes import Recipe
from optimizer.settings import MANUAL, Settings, load_settings, with_agent_home
from optimizer.studies.methods import ITSELF, Method, nearest
from optimizer.studies.rewording import WORDINGS, reword

Topic = Literal["gain", "unseen", "ablation", "sensitivity", "control", "noise", "rival"]
"""In the order of a result's claims. A rival is the default of another model, agent or starting harness."""


class Arm(BaseModel, frozen=True):
    id: str
    name: str
    method: Method
    settings: Settings
    harness: Harness
    """Where it starts, unless it runs the finished harness of its source."""
    source: str | None = None
    """The arm whose cost or finished harness it takes."""
    unseen: bool = False

    @property
    def model(self) -> str:
        return self.settings.model


class Pair(BaseModel, frozen=True):
    topic: Topic
    arm: str
    against: str


class Arms:
    """Builds the arms in an order in which each comes after its source."""

    def __init__(self, methods: Sequence[Method], *, unseen: bool, library: bool) -> None:
        self.methods = sorted(methods, key=lambda method: method.does in ("reruns", "frozen"))
        self.unseen, self.library = unseen, library
        self.by_name: dict[tuple[str, str, bool], Arm] = {}
        self.pairs: list[Pair] = []

    def fill(
        self, settings: Settings, models: Sequence[str], agents: Sequence[str], harnesses: dict[str, Harness]
    ) -> None:
        for model, agent, (name, harness) in product(models, agents, harnesses.items()):
            axes = [value for value, axis in ((agent, agents), (name, harnesses)) if len(axis) > 1]
            home = settings.agent_home if agent == settings.agent else None
            own = with_agent_home(
                settings.model_copy(update={"model": model, "agent": agent, "agent_home": home})
            )
            self._group(own, harness, f" ({', '.join(axes)})" if axes else "")

    def _group(self, settings: Settings, harness: Harness, suffix: str) -> None:
        group: dict[str, Arm] = {}
        for method in self.methods:
            source = _source(method, group) if method.does in ("reruns", "frozen") else None
            name = f"{method.name} from {settings.model}" if method.to else method.name
            own = self._settings(method, source.settings if source else settings)
            group[method.name] = self._add(name + suffix, method, own, _start(method, harness), source)
        default, *others = group.values()
        for arm in others:
            if arm.method.to:
                there = default.settings.model_copy(update={"model": arm.model})
                self._pair("gain", arm, self._add(default.name, default.method, there, harness))
            else:
                self._compare(arm, list(group.values()))
        if self.unseen:
            self._unseen(list(group.values()))

    def _compare(self, arm: Arm, group: list[Arm]) -> None:
        method, default = arm.method, group[0]
        loops = [each for each in group if each.method.does == "optimize"]
        whole = next((a for a in group if a.method.like == "frozen" and a.source == arm.source), default)
        if method.topic == "control":
            for loop in loops:
                if loop.id == arm.source or (not arm.source and loop.method.topic == "gain"):
                    self._pair("control", loop, arm)
        if method.without:
            self._pair("ablation", arm, whole)
        elif method.topic != "ablation" or arm in loops[:1]:
            self._pair(method.topic, arm, default)
        if arm in loops[1:]:
            # The paper's recipe is a yardstick, wherever it stands in the list.
            first, second = (loops[0], arm) if method.like == "paper" else (arm, loops[0])
            self._pair("ablation", first, second)

    def _unseen(self, group: list[Arm]) -> None:
        finished = [arm for arm in group if (arm.method.does, arm.method.topic) == ("optimize", "gain")]
        plain = [arm for arm in group if arm is group[0] or arm.method.stock == "all"] if finished else []
        baselines = [self._add(a.name, a.method, a.settings, a.harness, unseen=True) for a in plain]
        for arm in finished:
            described = f"One run under the harness that {arm.name} ended with."
            method = Method(name=arm.method.name, like="frozen", description=described, does="frozen")
            settings = self._settings(method, arm.settings)
            frozen = self._add(arm.name, method, settings, arm.harness, arm, unseen=True)
            for baseline in baselines:
                self._pair("unseen", frozen, baseline)

    def _add(
        self,
        name: str,
        method: Method,
        settings: Settings,
        harness: Harness,
        source: Arm | None = None,
        *,
        unseen: bool = False,
    ) -> Arm:
        arm = Arm(
            id=f"arm-{len(self.by_name) + 1}",
            name=name,
            method=method,
            settings=settings,
            harness=harness,
            source=source and source.id,
            unseen=unseen,
        )
        return self.by_name.setdefault((arm.model, name, unseen), arm)

    def _pair(self, topic: Topic, arm: Arm, against: Arm) -> None:
        self.pairs.append(Pair(topic=topic, arm=arm.id, against=against.id))

    def _settings(self, method: Method, settings: Settings) -> Settings:
        if method.like == "moved" and not method.to:
            raise UsageError("The method moved needs the model to move to: `to` in a file, or --move-to.")
        own = _changed(settings, {**method.overrides, "model": method.to or settings.model})
        if own.editor == MANUAL:
            raise UsageError("A study cannot wait for a manual editor.")
        if own.editor == ITSELF:
            own = own.model_copy(update={"editor": None})
        if method.switches:
            if unknown := next((name for name in method.switches if name not in Recipe.model_fields), None):
                raise UsageError(f"A recipe has no switch {unknown}. {nearest(unknown, Recipe.model_fields)}")
            own = _changed(own, {"recipe": {**dict(own.plan), **method.switches}})
        recalls = method.does == "optimize" and bool(method.orders or (self.library and method.library))
        return own.model_copy(update={"library": recalls, "frozen_library": not method.orders})


def _changed(settings: Settings, changes: dict[str, Any]) -> Settings:
    checked = load_settings(**changes)
    names = [*changes, *(["agent_home"] if "agent" in changes else [])]
    return settings.model_copy(update={name: getattr(checked, name) for name in names})


def _is_plain_loop(arm: Arm) -> bool:
    return arm.method.does == "optimize" and not arm.method.orders


def _source(method: Method, group: dict[str, Arm]) -> Arm:
    loops = {name: arm for name, arm in group.items() if _is_plain_loop(arm)}
    if not loops:
        raise UsageError(
            f"{method.name} needs a method that optimizes, other than a stream, such as optimized."
        )
    if method.of and method.of not in loops:
        raise UsageError(f"{method.name} needs {method.of}, which the study lacks. Skip it too, or fix `of`.")
    return loops[method.of or next(iter(loops))]


def _start(method: Method, harness: Harness) -> Harness:
    if method.wording and method.wording not in WORDINGS:
        raise UsageError(f"There is no wording {method.wording}. {nearest(method.wording, WORDINGS)}")
    harness = reword(harness, method.wording) if method.wording else harness
    return apply(harness, stock()) if method.stock == "all" else harness
