"""Methods: the ways in which an arm treats a task. Each is a setting of the one graph."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from harness_components.harness import Kind
from optimizer.studies.rewording import WORDINGS

DEFAULT = "default"
CONTROLS = ("noise-floor", "best-of-n", "all-stock")
ITSELF = "self"
"""As an editor: the model that is being run."""


class Method(BaseModel, frozen=True, extra="forbid"):
    name: str = Field(min_length=1)
    like: str
    """The known method that this one is, or starts from."""
    description: str
    does: Literal["run", "optimize", "reruns", "frozen"] = "optimize"
    topic: Literal["gain", "control", "ablation", "sensitivity", "noise"] = "gain"
    of: str | None = None
    """Whose cost to match or whose finished harness to run. None is the first method that optimizes."""

    editor: str | None = None
    judge: str | None = None
    editor_mode: str | None = None
    editor_agent: str | None = None
    recipe: str | None = None
    rounds: int | None = None
    width: int | None = None
    budget_tokens: int | None = None
    switches: dict[str, Any] = {}
    """Fields of the recipe to change."""
    library: bool = True
    """Whether the study's frozen library is used."""
    orders: int | None = Field(default=None, ge=1, le=100)
    """Go through the tasks in this many orders, each time with a library that learns."""

    stock: Literal["all", "adopted"] | None = None
    wording: str | None = None
    without: Kind | None = None
    to: str | None = None
    """The model that a finished harness is moved to."""

    @property
    def overrides(self) -> dict[str, Any]:
        names = {"editor", "judge", "editor_mode", "editor_agent", "recipe", "rounds", "width"}
        return self.model_dump(include={*names, "budget_tokens"}, exclude_none=True)


def _ablation(description: str, **fields: Any) -> dict[str, Any]:
    return {"description": description, "topic": "ablation", **fields}


KNOWN: dict[str, dict[str, Any]] = {
    DEFAULT: {"description": "One run under the starting harness.", "does": "run"},
    "optimized": {
        "description": "The editor improves the harness for the task, and the best of the runs is kept."
    },
    "self-edited": {"description": "The loop, with the model as its own editor.", "editor": ITSELF},
    "lean": {"description": "The loop, with the lean recipe.", "recipe": "lean"},
    "paper": {"description": "The loop, with the paper's recipe.", "recipe": "paper"},
    "noise-floor": {"description": "The default again, with another seed.", "does": "run", "topic": "noise"},
    "best-of-n": {
        "description": "Plain reruns for as much as optimizing cost, of which the best is kept likewise.",
        "does": "reruns",
        "topic": "control",
    },
    "all-stock": {
        "description": "One run with every stock component switched on, and no optimization.",
        "does": "run",
        "topic": "control",
        "stock": "all",
    },
    "stream": {"description": "The loop, with a library that learns from task to task.", "orders": 3},
    "memory-only": {
        "description": "A stream that may only write notes to memory, in the manner of ReasoningBank.",
        "switches": {"kinds": ["memory"], "scopes": False, "rounds": 1},
        "orders": 3,
    },
    "revise-only": {
        "description": "Revise and rerun without comparing, and ship the last rollout, in the manner of "
        "Harness Scaling.",
        "switches": {"probe": False, "scopes": False, "select": False, "stop_when_clean": False},
    },
    "no-library": _ablation("The loop without the library.", library=False),
    "no-scopes": _ablation("All edits in one candidate.", switches={"scopes": False}),
    "no-merge": _ablation("The probes' edits are never merged.", switches={"merge": False}),
    "no-probe": _ablation("Edits go into the final run untried.", switches={"probe": False}),
    "no-reference": _ablation("The editor is shown no rollout.", switches={"show_reference": False}),
    "frozen": {"description": "One more run of the same task under the finished harness.", "does": "frozen"},
    "frozen-stock": {
        "description": "Like frozen, with only the stock components that were adopted.",
        "does": "frozen",
        "stock": "adopted",
    },
    "moved": {"description": "One run under the harness that another model ended with.", "does": "frozen"},
    **{
        f"without-{kind}": _ablation(f"Like frozen, with no {kind} component.", does="frozen", without=kind)
        for kind in get_args(Kind)
    },
    **{
        name: {"description": str(change.__doc__), "does": "run", "topic": "sensitivity", "wording": name}
        for name, change in WORDINGS.items()
    },
}


def known_fields(name: str) -> dict[str, Any]:
    if sized := re.fullmatch(r"(width|rounds)-([0-9]{1,3})", name):
        return _ablation(f"The loop, with {sized[1]} set to {sized[2]}.", **{sized[1]: int(sized[2])})
    if name not in KNOWN:
        raise ValueError(f"there is no method {name}. {nearest(name, [*KNOWN, 'width-2', 'rounds-2'])}")
    return KNOWN[name]


def nearest(name: str, known: Iterable[str]) -> str:
    choices = list(known)
    near = difflib.get_close_matches(name.lower(), choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"The choices are: {', '.join(choices)}."
