"""Recipes: the settings of the one graph. Ablations and baselines are recipes too."""

from pydantic import BaseModel, Field

from harness_components.harness import Kind

MOST_RERUNS = 50
"""A recipe that reruns the starting harness ends after this many rounds, whatever it has spent."""


class Recipe(BaseModel, frozen=True, extra="forbid"):
    """The defaults are the lean recipe."""

    rounds: int = Field(default=3, ge=1, le=100)
    width: int = Field(default=1, ge=1, le=32)

    # Savings
    warm_start: bool = True
    """Put components with a good record into the first rollout."""
    one_editor_run: bool = True
    """One run proposes for both scopes, and merging needs one only for a conflict."""
    skip_empty_scope: bool = True
    skip_repeated_final: bool = True
    replay_guards: bool = True
    end_stuck_probes: bool = True
    stop_when_clean: bool = True
    """Go another round only while every rollout has a fault."""
    lift_tools: bool = True
    """A weak editor makes a typed tool of a program that others agree with."""
    confirm_rounds: int = Field(default=6, ge=0, le=100)
    """With a small agent and judge, rerun until two clean rollouts agree, up to this round."""

    # Ablations and baselines
    scopes: bool = True
    """Without scopes, all edits go into one candidate."""
    show_reference: bool = True
    probe: bool = True
    """Without probes, every valid edit goes straight into the final run."""
    merge: bool = True
    select: bool = True
    """Without selection, the last rollout ships."""
    kinds: tuple[Kind, ...] | None = None
    """The only kinds of component that edits may touch."""
    rerun_tokens: int | None = None
    """Edit nothing; rerun the starting harness until it has used this many tokens."""
    rerun_usd: float | None = None
    """With `rerun_tokens`: rerun until it has cost this many dollars, however many tokens that takes."""


RECIPES = {
    "lean": Recipe(),
    "paper": Recipe(
        rounds=1,
        warm_start=False,
        one_editor_run=False,
        skip_empty_scope=False,
        skip_repeated_final=False,
        replay_guards=False,
        end_stuck_probes=False,
        stop_when_clean=False,
        lift_tools=False,
        confirm_rounds=0,
    ),
}
