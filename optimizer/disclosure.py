"""The disclosure card of arXiv 2605.23950: what a score depends on besides the model's weights."""

import json
import platform
from contextlib import closing
from functools import cache
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from harness_components.harness import ALWAYS_ON, Kind
from optimizer.loop.records import rollouts_of
from optimizer.models.ledger import Ledger, Tokens
from optimizer.rollouts.folder import Manifest, RunFolder, key_on, locate
from optimizer.rollouts.run import Run
from optimizer.trajectory.files import Folder
from optimizer.trajectory.metrics import Recovery, context_retention, recovery

_DECODING = ("temperature", "max_tokens", "stop")
_PACKAGES = ("harnessopt", "litellm", "langgraph")


class Setup(BaseModel, frozen=True):
    """What the settings came to on the machine that did the run."""

    sandbox: str
    context_window: int
    native_tools: bool
    max_steps: int
    web: bool
    versions: dict[str, str]


class DisclosureCard(BaseModel, frozen=True):
    version: Literal[1] = 1
    model: str
    agent: str
    editor: str | None
    judge: str | None
    """Both are None where nothing was optimized."""
    harness: str
    """The starting harness's hash."""
    layers: dict[str, str]
    """Execution, tools, context, scheduling, observability, verification and governance, in words."""
    decoding: dict[str, dict[str, str]]
    """For each role, the parameters that were really sent."""
    versions: dict[str, str]
    tasks: tuple[str, ...]
    """A built-in task's name ends in its seed."""
    seeds: tuple[int, ...]
    attempts: int
    """Rollouts in all."""
    tokens: Tokens
    """Every role's, so all that the optimization used."""
    usd: float | None
    recovery: Recovery
    context_retention: float | None = None
    """The mean, over steps, of the share of the inputs read that was still in context."""


def record_setup(run: Run) -> None:
    model, task = run.resources.model, run.manifest.task
    setup = Setup(
        sandbox=run.resources.sandbox.name,
        context_window=model.context_window,
        native_tools=model.tools,
        max_steps=run.max_steps(task),
        web=bool(task.corpus or run.settings.allow_network),
        versions=_versions(),
    )
    run.folder.save("setup", setup)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def disclosure_card(folder: RunFolder | str | Path) -> DisclosureCard:
    """The card of one run, or of one instance of a set, from its folder alone."""
    folder, number = locate(folder.path if isinstance(folder, RunFolder) else Path(folder))
    manifest, setup = folder.manifest(), folder.load(Setup, "setup")
    settings, optimized = manifest.settings, manifest.command == "optimize"
    with closing(Ledger(folder.ledger)) as ledger:
        (tokens, usd), calls = (
            ledger.bill(holding=key_on(number, "")),
            ledger.rows(holding=key_on(number, "")),
        )
    members = {each: member for each, member in manifest.by_number.items() if number in ("", each)}
    trajectories, retained = [], list[float]()
    for each, member in members.items():
        inputs = Folder(member.task.inputs).names
        for rollout in rollouts_of(folder, each):
            trajectories.append(rollout.trajectory)
            retained += context_retention(rollout.trajectory, inputs).values()
    return DisclosureCard(
        model=settings.model,
        agent=settings.agent,
        editor=(settings.editor or settings.model) if optimized else None,
        judge=settings.judge_model if optimized else None,
        harness=manifest.harness.hash,
        layers=_layers(manifest, setup),
        decoding=_decoding(calls),
        versions=setup.versions,
        tasks=tuple(member.name for member in members.values()),
        seeds=(settings.seed,),
        attempts=len(trajectories),
        tokens=tokens,
        usd=usd,
        recovery=recovery(trajectories),
        context_retention=fmean(retained) if retained else None,
    )


def _decoding(calls: list[dict[str, Any]]) -> dict[str, dict[str, str]]:
    sent: dict[str, list[dict[str, Any]]] = {}
    for call in calls:
        if call["parameters"]:  # a call that the budget refused sent none
            sent.setdefault(call["role"], []).append(json.loads(call["parameters"]))
    return {
        role: {
            **{name: _values([each.get(name) for each in requests]) for name in _DECODING},
            "seed": "one for each call" if any("seed" in each for each in requests) else "not sent",
        }
        for role, requests in sent.items()
    }


def _values(values: list[Any]) -> str:
    return ", ".join(sorted({"not sent" if value is None else json.dumps(value) for value in values}))


def _layers(manifest: Manifest, setup: Setup) -> dict[str, str]:
    settings, harness = manifest.settings, manifest.harness

    def named(kind: Kind) -> str:
        return ", ".join(harness.of_kind(kind)) or "none"

    always_on = {path: len(harness.files[path]) for path in ALWAYS_ON if path in harness.files}
    calls = "native tool calls" if setup.native_tools else "calls as fenced code"
    limits = {"tokens": settings.budget_tokens, "dollars": settings.budget_usd}
    budget = " and ".join(f"{limit:,} {unit}" for unit, limit in limits.items() if limit) or "none"
    library = settings.library or (settings.library is None and manifest.command == "optimize")
    return {
        "execution": f"Sandbox {setup.sandbox}; each rollout on a fresh copy of the inputs; "
        f"{len(settings.mount)} read-only mounts"
        f"{'; the Python environment of the project' if settings.project_venv else ''}.",
        "tools": f"Those of the {settings.agent} agent, with {calls}; search and fetch "
        f"{'on' if setup.web else 'off'}. Scripts: {named('script')}. Helpers: {named('helper')}.",
        "context": f"A window of {setup.context_window:,} tokens. Always on: "
        f"{', '.join(always_on) or 'nothing'} ({sum(always_on.values()):,} characters). "
        f"Skills: {named('skill')}. "
        f"Library: {'none' if not library else 'frozen' if settings.frozen_library else 'learning'}.",
        "scheduling": f"At most {setup.max_steps} steps and {settings.max_seconds:g} s a rollout. "
        + _search(manifest),
        "observability": "Every model call is booked by role, and every step and tool result is kept.",
        "verification": f"Guards: {named('guard')}. {_selection(manifest)} {_users_evidence(manifest)}",
        "governance": f"Network in the shell {'open' if settings.allow_side_effects else 'closed'}"
        f"{', but no sandbox enforces that' if setup.sandbox == 'none' else ''}. Budget: {budget}.",
    }


def _search(manifest: Manifest) -> str:
    if manifest.command == "run":
        return "One rollout."
    recipe = manifest.settings.plan
    if recipe.rerun_tokens is not None:
        limit = "a sum of money" if recipe.rerun_usd else "a number of tokens"
        return f"Plain reruns up to {limit}, with no edits."
    off = [name.replace("_", " ") for name, value in recipe if value is False]
    kinds = f"; edits only to {', '.join(recipe.kinds)}" if recipe.kinds else ""
    switched_off = f"; switched off: {', '.join(off)}" if off else ""
    held_out = f"; held out: {len(manifest.held_out)} of {len(manifest.members)}" if manifest.members else ""
    return f"Rounds: at most {recipe.rounds}; width: {recipe.width}{kinds}{switched_off}{held_out}."


def _selection(manifest: Manifest) -> str:
    if manifest.command == "run" or not manifest.settings.plan.select:
        return "The last rollout ships unchecked."
    if manifest.version == 1:
        return "Hard faults disqualify a rollout, and a blind judge compares the rest in both orders."
    return (
        "Rollouts are compared by the user's evidence, a blind judge, written checks, agreement and signals."
    )


def _users_evidence(manifest: Manifest) -> str:
    settings = manifest.settings
    given = {
        "the task's own grading": settings.use_grading,
        "expected outputs": any(member.expected for member in manifest.by_number.values()),
        "check commands": settings.check,
        "a metric": settings.has_metric,
        "reviewers' feedback": settings.feedback,
    }
    used = ", ".join(name for name, wanted in given.items() if wanted)
    return f"The run used {used}." if used else "The run sees no grading."
