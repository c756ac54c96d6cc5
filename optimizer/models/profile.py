"""What a model can do. It chooses the loop's policies, so no other code asks how big a model is."""

from collections.abc import Mapping
from typing import Literal, get_args

from pydantic import BaseModel

from optimizer.models.model import Model

Ability = Literal["agentic", "judges"]
Source = Literal["declared", "measured", "assumed"]

STEPS, WEAK_STEPS = 100, 6


class Profile(BaseModel, frozen=True):
    room: int
    """Characters for one part of a prompt."""
    agentic: bool
    """It can work over many steps, write sound code and get past its own mistakes."""
    judges: bool
    """It tells right work from wrong, whichever comes first."""
    tools: bool = True
    """It makes native tool calls."""
    sources: dict[Ability, Source] = {}


class Profiles(BaseModel, frozen=True):
    agent: Profile
    editor: Profile
    judge: Profile
    notes: tuple[str, ...] = ()
    """Sentences for the result's warnings."""


def declared(model: Model, ability: Ability) -> bool | None:
    return model.settings.agentic if ability == "agentic" else model.settings.judges


def profile_of(model: Model, measured: Mapping[Ability, bool] | None = None) -> Profile:
    """What is declared, or else measured. Without either, a model is taken to be capable."""
    able: dict[Ability, bool] = {}
    sources: dict[Ability, Source] = {}
    for ability in get_args(Ability):
        if (said := declared(model, ability)) is not None:
            able[ability], sources[ability] = said, "declared"
        elif measured and ability in measured:
            able[ability], sources[ability] = measured[ability], "measured"
        else:
            able[ability], sources[ability] = True, "assumed"
    # A weak model loses its way in long text, well before its context is full.
    room = min(model.context_window // (4 if able["agentic"] else 12), 80_000)
    return Profile(
        room=room, agentic=able["agentic"], judges=able["judges"], tools=model.tools, sources=sources
    )


def default_steps(model: Model) -> int:
    """It follows only what is declared, so that `run`, which measures nothing, agrees with `optimize`."""
    return model.steps or (WEAK_STEPS if declared(model, "agentic") is False else STEPS)
