"""What a study would run and roughly cost, found without calling or loading a model."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from tabulate import tabulate

from optimizer.models import provider
from optimizer.models.connect import look_up
from optimizer.models.model import Usage
from optimizer.models.profile import profile_of
from optimizer.recipes import MOST_RERUNS
from optimizer.settings import Settings
from optimizer.studies.arms import Arm
from optimizer.studies.claims import name_of
from optimizer.studies.outcome import ArmName
from optimizer.studies.pilot import Cost, Pilot
from optimizer.studies.plan import Plan
from optimizer.support.text import dollars

_SMALL_ROLLOUT, _LARGE_ROLLOUT = 2_000, 100_000
_GUESSED = (
    "A guess is rough. It runs from a loop that finds no edit to one that uses every round and rerun, at "
    f"{_SMALL_ROLLOUT:,} tokens a rollout or editing round for a model with agentic = false and "
    f"{_LARGE_ROLLOUT:,} for any other, unless a pilot has measured the model. For real figures, run a "
    "pilot of a few tasks and give its folder as --reuse."
)
_LEFT_OUT = "The figures leave out the runs already made, and take nothing off for shared rollouts."


class ArmForecast(ArmName, frozen=True):
    runs: int
    reused: int = 0
    """Those of the runs that an earlier study has made."""
    basis: Literal["guess", "pilot"] = "guess"
    tokens: tuple[int, int]
    usd: tuple[float, float] | None
    """Both are the low and the high figure, over all the runs that are still to make."""


class Forecast(BaseModel, frozen=True):
    version: Literal[1] = 1
    study: str
    status: Literal["planned"] = "planned"
    summary: str
    tasks: tuple[str, ...]
    seeds: tuple[int, ...]
    arms: tuple[ArmForecast, ...]


def forecast(plan: Plan, out: Path | None = None) -> Forecast:
    runs = Counter(arm.id for group in plan.groups() for arm in group.arms)
    estimates = _Estimates(plan, pilot := Pilot(plan, out))
    reused = pilot.reusable()
    arms = [estimates.of(arm, runs[arm.id], reused[arm.id]) for arm in plan.arms if runs[arm.id]]
    rows = [[a.model, a.harness + " (unseen)" * a.unseen, *_figures([a]), a.basis] for a in arms]
    table = tabulate(
        [*rows, ["all", "", *_figures(arms), ""]],
        ["Model", "Arm", "Runs", "Made", "Cost", "Tokens", "From"],
        tablefmt="github",
        disable_numparse=True,
    )
    opening = f"{plan.name}: tasks {len(plan.tasks):,}, seeds {len(plan.seeds)}. No model was called."
    caveats = [_LEFT_OUT, *([_GUESSED] if any(arm.basis == "guess" for arm in arms) else [])]
    return Forecast(
        study=plan.name,
        summary=f"{opening}\n\n{table}\n\n{' '.join(caveats)}",
        tasks=tuple(task.name for task in plan.tasks),
        seeds=plan.seeds,
        arms=tuple(arms),
    )


@dataclass(frozen=True)
class _Estimates:
    plan: Plan
    pilot: Pilot

    def of(self, arm: Arm, runs: int, reused: int) -> ArmForecast:
        low, high = (_sum((runs - reused, cost)) for cost in self._a_run(arm))
        return ArmForecast(
            **dict(name_of(arm)),
            runs=runs,
            reused=reused,
            basis="pilot" if self.pilot.cost(arm) else "guess",
            tokens=(round(low.tokens), round(high.tokens)),
            usd=None if low.usd is None or high.usd is None else (low.usd, high.usd),
        )

    def _a_run(self, arm: Arm) -> list[Cost]:
        """The low and the high figure."""
        if measured := self.pilot.cost(arm):
            return [measured, measured]
        rollout = self._rollout(arm.settings, "agent")
        if arm.method.does == "optimize":
            editing = self._rollout(arm.settings, "editor")
            return [_sum((rollouts, rollout), (rounds, editing)) for rollouts, rounds in _work(arm.settings)]
        if arm.method.does == "reruns":
            source = next(each for each in self.plan.arms if each.id == arm.source)
            return [_sum((_reruns(loop, rollout), rollout)) for loop in self._a_run(source)]
        return [rollout, rollout]

    def _rollout(self, settings: Settings, role: Literal["agent", "editor"]) -> Cost:
        label, table = settings.for_model(role)
        if (plain := self.plan.first_arm(label, "run", False)) and (measured := self.pilot.cost(plain)):
            return measured
        model = look_up(label, table)
        # A model that is only measured to be weak still gets the full number of steps.
        tokens = _LARGE_ROLLOUT if profile_of(model).agentic else _SMALL_ROLLOUT
        return Cost(tokens, provider.price(model, Usage(input=tokens - tokens // 10, output=tokens // 10)))


def _work(settings: Settings) -> list[tuple[int, int]]:
    """The fewest and the most rollouts and editing rounds of one optimization."""
    recipe = settings.plan
    agent, judge = (profile_of(look_up(*settings.for_model(role))) for role in ("agent", "judge"))
    confirms = recipe.stop_when_clean and not (agent.agentic or judge.judges)
    most = 1 + 3 * recipe.rounds + confirms * max(recipe.confirm_rounds - recipe.rounds, 0)
    fewest = (1 if recipe.skip_empty_scope else 4) + bool(confirms and recipe.confirm_rounds)
    return [(recipe.width * fewest, recipe.width), (recipe.width * most, recipe.width * recipe.rounds)]


def _reruns(loop: Cost, rollout: Cost) -> int:
    times = loop.usd / rollout.usd if loop.usd and rollout.usd else loop.tokens / max(rollout.tokens, 1)
    return min(math.ceil(round(times, 6)), MOST_RERUNS)


def _sum(*parts: tuple[int, Cost]) -> Cost:
    """Each part is a count and what one costs."""
    prices = [None if cost.usd is None else count * cost.usd for count, cost in parts]
    usd = None if None in prices else sum(filter(None, prices))
    return Cost(sum(count * cost.tokens for count, cost in parts), usd)


def _figures(arms: list[ArmForecast]) -> list[str]:
    prices = [arm.usd for arm in arms if arm.usd]
    usd = [dollars(sum(ends)) for ends in zip(*prices, strict=True)] if len(prices) == len(arms) else []
    tokens = [f"{sum(ends):,}" for ends in zip(*(arm.tokens for arm in arms), strict=True)]
    counts = [f"{sum(arm.runs for arm in arms):,}", f"{sum(arm.reused for arm in arms):,}"]
    return [*counts, *(" to ".join(dict.fromkeys(ends)) or "unknown" for ends in (usd, tokens))]
