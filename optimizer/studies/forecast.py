"""What a study would run and roughly cost, found without calling or loading a model."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel
from tabulate import tabulate

from optimizer.models import provider
from optimizer.models.connect import look_up
from optimizer.models.model import Usage
from optimizer.models.profile import profile_of
from optimizer.settings import Settings
from optimizer.studies.arms import Arm
from optimizer.studies.claims import name_of
from optimizer.studies.outcome import ArmName
from optimizer.studies.plan import Plan

_SMALL_ROLLOUT, _LARGE_ROLLOUT = 2_000, 100_000
_ASSUMPTIONS = (
    f"This is a rough guess: {_SMALL_ROLLOUT:,} tokens a rollout for a model with agentic = false and "
    f"{_LARGE_ROLLOUT:,} for any other, a tenth of them output and none cached, and as much again for the "
    "editor in each round. It runs from a loop that finds no edit to one that uses every round, and takes "
    "nothing off for shared rollouts. A study of one task gives the real figure."
)


class ArmForecast(ArmName, frozen=True):
    runs: int
    tokens: tuple[int, int]
    usd: tuple[float, float] | None
    """Both are the low and the high guess, over all the arm's runs."""


class Forecast(BaseModel, frozen=True):
    version: Literal[1] = 1
    study: str
    status: Literal["planned"] = "planned"
    summary: str
    tasks: tuple[str, ...]
    seeds: tuple[int, ...]
    arms: tuple[ArmForecast, ...]


def forecast(plan: Plan) -> Forecast:
    runs = Counter(arm.id for group in plan.groups() for arm in group.arms)
    by_id = {arm.id: arm for arm in plan.arms}
    arms = [_arm(arm, by_id.get(arm.source or ""), runs[arm.id]) for arm in plan.arms if runs[arm.id]]
    rows = [[a.model, a.harness + " (unseen)" * a.unseen, *_figures([a])] for a in arms]
    table = tabulate(
        [*rows, ["all", "", *_figures(arms)]],
        ["Model", "Arm", "Runs", "Tokens", "Dollars"],
        tablefmt="github",
        disable_numparse=True,
    )
    opening = f"{plan.name}: tasks {len(plan.tasks):,}, seeds {len(plan.seeds)}. No model was called."
    return Forecast(
        study=plan.name,
        summary=f"{opening}\n\n{table}\n\n{_ASSUMPTIONS}",
        tasks=tuple(task.name for task in plan.tasks),
        seeds=plan.seeds,
        arms=tuple(arms),
    )


def _arm(arm: Arm, source: Arm | None, runs: int) -> ArmForecast:
    settings = source.settings if source and arm.method.does == "reruns" else arm.settings
    agent_tokens, agent_usd = _rollout(settings, "agent")
    editor_tokens, editor_usd = agent_tokens, agent_usd
    counts = [(1, 0), (1, 0)]
    if arm.method.does in ("optimize", "reruns"):
        recipe = settings.plan
        editor_tokens, editor_usd = _rollout(settings, "editor")
        fewest = 1 if recipe.skip_empty_scope else 4
        counts = [
            (recipe.width * n, recipe.width * r)
            for n, r in ((fewest, 1), (1 + 3 * recipe.rounds, recipe.rounds))
        ]
    low, high = (runs * (rollouts * agent_tokens + edits * editor_tokens) for rollouts, edits in counts)
    usd = None
    if agent_usd is not None and editor_usd is not None:
        least, most = (runs * (rollouts * agent_usd + edits * editor_usd) for rollouts, edits in counts)
        usd = (least, most)
    return ArmForecast(**dict(name_of(arm)), runs=runs, tokens=(low, high), usd=usd)


def _rollout(settings: Settings, role: Literal["agent", "editor"]) -> tuple[int, float | None]:
    model = look_up(*settings.for_model(role))
    # A model that is only measured to be weak still gets the full number of steps.
    tokens = _LARGE_ROLLOUT if profile_of(model).agentic else _SMALL_ROLLOUT
    return tokens, provider.price(model, Usage(input=tokens - tokens // 10, output=tokens // 10))


def _figures(arms: list[ArmForecast]) -> list[str]:
    def span(pairs: list[tuple[float, float]], form: str) -> str:
        return " to ".join(dict.fromkeys(format(sum(ends), form) for ends in zip(*pairs, strict=True)))

    prices = [arm.usd for arm in arms if arm.usd]
    usd = span(prices, ",.2f") if len(prices) == len(arms) else "unknown"
    return [f"{sum(arm.runs for arm in arms):,}", span([arm.tokens for arm in arms], ","), usd]
