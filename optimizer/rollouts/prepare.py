"""What a run finds out before its first rollout: what its models can do, and what its tasks ask for."""

from collections.abc import Mapping
from functools import partial

from office_tasks.task import Task
from optimizer.errors import BudgetSpentError
from optimizer.models.ledger import CallTag
from optimizer.models.profile import Profiles
from optimizer.models.structured import BadAnswerError
from optimizer.rollouts.expectations import ask_expectations
from optimizer.rollouts.profiles import resolve_profiles
from optimizer.rollouts.run import Instance, Run
from optimizer.sandbox.workspace import snapshot
from optimizer.trajectory.expectations import Expectations
from optimizer.web.choice import open_web


async def prepare(run: Run, tasks: Mapping[str, Task]) -> None:
    """`tasks` are the instances by name. A `run` makes no call here."""
    settings, optimizing = run.settings, run.manifest.command == "optimize"
    if optimizing:
        editing = run.recipe.rerun_tokens is None
        resolve = partial(resolve_profiles, run.resources, run.gateway, editing=editing)
        run.profiles = await run.folder.once(Profiles, "profiles", resolve)
    network = settings.allow_network, settings.search_provider, settings.allow_addresses
    run.instances = [
        Instance(name, task, web=open_web(task.corpus, run.folder.state / "web", *network))
        for name, task in tasks.items()
    ]
    await expect(run, ask=optimizing)


async def expect(run: Run, *, ask: bool) -> None:
    """Give each instance its expectations. The files that the user names replace those that a model read."""
    instances = []
    for instance in run.instances:
        expected = Expectations()
        if ask:
            expected = await run.folder.once(Expectations, instance.key("task"), partial(_ask, run, instance))
        if files := run.settings.output:
            # The columns belong to the table that the model had in mind.
            columns = expected.columns if set(expected.files) == set(files) else ()
            expected = expected.model_copy(update={"files": files, "wants_files": True, "columns": columns})
        instances.append(Instance(instance.name, instance.task, expected, instance.web))
    run.instances = instances


async def _ask(run: Run, instance: Instance) -> Expectations:
    task, tag = instance.task, CallTag(instance.key("expect"), "editor", "expect")
    names = tuple(sorted(snapshot(task.inputs))) if task.inputs else ()
    try:
        return await ask_expectations(
            run.gateway, run.resources.editor, task.instruction, names, tag, run.seed_for("expect")
        )
    except BadAnswerError as error:
        run.note_failure("task reader", tag.key, str(error))
    except BudgetSpentError:
        pass
    return Expectations()
