"""Finding out, at the start of an optimization, what each role's model can do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from optimizer.errors import BudgetSpentError, ModelError
from optimizer.models import trials
from optimizer.models.failures import AccessError, TransientError
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.models.profile import Ability, Profiles, declared, profile_of
from optimizer.rollouts.run import Resources

Role = Literal["agent", "editor", "judge"]
NEEDS: dict[Role, Ability] = {"agent": "agentic", "editor": "agentic", "judge": "judges"}
_STAGE = "profile"
_IF_FAILED = {
    "agent": "it is treated as a weak model",
    "editor": "it is asked only for simple edits",
    "judge": "it is not trusted to choose",
}


async def resolve_profiles(resources: Resources, gateway: Gateway, *, editing: bool = True) -> Profiles:
    """A wrong name or key for the editor or the judge raises here, before a rollout is paid for.

    Plain reruns are not `editing`: they have no editor, and make no call that they can do without.
    """
    models: dict[Role, Model] = {
        "editor": resources.editor,
        "judge": resources.judge,
        "agent": resources.model,
    }
    measured: dict[Model, dict[Ability, bool]] = {model: {} for model in models.values()}
    tried: set[tuple[Model, Ability]] = set()
    notes: list[str] = []
    for role, model in models.items():
        ability = NEEDS[role]
        if declared(model, ability) is not None or (role == "editor" and not editing):
            continue
        passed = trials.cached(model, ability)
        if passed is None and (model, ability) not in tried:
            tried.add((model, ability))
            with _noting(notes, f"The trial call to the {role} {model.label} failed, so it goes untested."):
                tag = CallTag(f"{_STAGE}/{role}", role, _STAGE)
                passed = await trials.measure(gateway, model, ability, tag)
        if passed is not None:
            measured[model][ability] = passed
        if measured[model].get(ability) is False:
            notes.append(
                f"The {role} {model.label} failed its trial, so {_IF_FAILED[role]}; "
                f'set {ability} = true under [models."{model.label}"] to overrule.'
            )
    called = {resources.model, *(model for model, _ in tried)}
    for role, model in models.items():
        if editing and model not in called:
            called.add(model)
            with _noting(notes, f"A first call to the {role} {model.label} failed."):
                greeting = [{"role": "user", "content": "Reply: ok"}]
                await gateway.complete(
                    model, greeting, CallTag(f"check/{role}", role, _STAGE), max_tokens=1024
                )
    editor, judge, agent = (profile_of(model, measured[model]) for model in models.values())
    return Profiles(agent=agent, editor=editor, judge=judge, notes=tuple(notes))


@contextmanager
def _noting(notes: list[str], failure: str) -> Iterator[None]:
    """A fault that every later call would meet ends the run. Any other is reported."""
    try:
        yield
    except (AccessError, TransientError):
        raise
    except (ModelError, BudgetSpentError) as error:
        notes.append(f"{failure} {error}")
