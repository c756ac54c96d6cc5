"""What a run finds out before its first rollout: what its models can do, and what its tasks ask for."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path

from office_tasks.documents.parts import precious_kinds
from office_tasks.documents.reader import PACKAGES
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.models.failures import AccessError, TransientError
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.models.profile import Profiles
from optimizer.models.structured import BadAnswerError
from optimizer.rollouts.expectations import ask_expectations
from optimizer.rollouts.folder import key_on
from optimizer.rollouts.profiles import resolve_profiles
from optimizer.rollouts.run import Instance, Run
from optimizer.sandbox.workspace import file_names
from optimizer.trajectory.expectations import Expectations
from optimizer.web.choice import open_web

_MOST_OFFICE_FILES = 20


async def prepare(run: Run) -> None:
    """Only an optimization calls a model here. A plain run does not."""
    settings, optimizing = run.settings, run.manifest.command == "optimize"
    network = settings.allow_network, settings.search_provider, settings.allow_addresses
    instances = [
        Instance(number, each.task, web=open_web(each.task.corpus, cache, *network), expected=each.expected)
        for number, each in run.manifest.by_number.items()
        if not each.error
        for cache in [run.folder.state / key_on(number, "web")]
    ]
    for each in instances:
        run.folder.mend_after_copying(each.name, each.task.inputs)
    held_out = run.manifest.held_out
    run.dropped = [each for each in instances if run.manifest.by_number[each.name].late]
    run.instances = [each for each in instances if each.name not in held_out and each not in run.dropped]
    run.held_out = [each for each in instances if each.name in held_out]
    if optimizing:
        editing = run.recipe.rerun_tokens is None
        resolve = partial(resolve_profiles, run.resources, run.gateway, editing=editing)
        run.profiles = await run.folder.once(Profiles, "profiles", resolve)
    await expect(run, ask=optimizing)


async def expect(run: Run, *, ask: bool) -> None:
    """Give each instance its expectations. The files that the user names replace those that a model read."""
    first_alike: dict[object, Instance] = {}

    async def expecting(instance: Instance, model: Model) -> Instance:
        expected, reading = Expectations(), ""
        if ask:
            names = file_names(instance.task.inputs)
            first = first_alike.setdefault((model.label, instance.task.instruction, names), instance)
            read = partial(_ask, run, model, first, names)
            expected, reading = (
                await run.folder.once(Expectations, first.key("task"), read),
                first.key("expect"),
            )
        if files := run.settings.output:
            # The columns belong to the table that the model had in mind.
            columns = expected.columns if set(expected.files) == set(files) else ()
            expected = expected.model_copy(update={"files": files, "wants_files": True, "columns": columns})
        return replace(instance, expectations=expected, reading=reading)

    run.instances = [await expecting(each, run.resources.editor) for each in run.instances]
    # As in a plain run, which has only the agent's model.
    run.held_out = [await expecting(each, run.resources.model) for each in run.held_out]
    run.dropped = [await expecting(each, run.resources.model) for each in run.dropped]


async def _ask(run: Run, model: Model, instance: Instance, names: tuple[str, ...]) -> Expectations:
    tag = CallTag(instance.key("expect"), "editor", "expect")
    office = [Path(instance.task.inputs or "", name) for name in names if name.lower().endswith(PACKAGES)]
    parts = await asyncio.to_thread(precious_kinds, office[:_MOST_OFFICE_FILES])
    try:
        return await ask_expectations(
            run.gateway, model, instance.task.instruction, names, tag, run.seed_for("expect"), parts
        )
    except BadAnswerError as error:
        run.note_failure("task reader", tag.key, str(error))
    except ModelError as error:
        # A refusal of one task of a set need not hold for the others.
        if not instance.name or isinstance(error, AccessError | TransientError):
            raise
        run.note_failure("task reader", tag.key, str(error))
    except BudgetSpentError:
        pass
    return Expectations()
