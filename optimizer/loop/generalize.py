"""Taking one task's names and values out of an edit, before it leaves the run."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from harness_components.edit import Edit, slug
from harness_components.harness import Harness
from harness_components.validate import problems
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.loop.vetting import try_guards
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError, ask
from optimizer.privacy import TaskFacts
from optimizer.rollouts.run import Run
from optimizer.support.templates import render
from optimizer.support.text import listed


class File(BaseModel):
    path: str
    text: str


class Rewrite(BaseModel):
    name: str
    files: list[File]


async def generalized(run: Run, facts: TaskFacts, edits: Sequence[Edit]) -> Callable[[Edit], Edit | None]:
    """Gives each of these edits as method only, or None where the editor could not make it so."""
    rewritten: dict[str, Edit | None] = {}
    for edit in edits:
        if _key(edit) not in rewritten and _particulars(facts, edit):
            rewritten[_key(edit)] = await _rewrite(run, facts, edit)
    return lambda edit: rewritten.get(_key(edit), edit)


def _key(edit: Edit) -> str:
    return Harness(files=edit.added).hash


def _particulars(facts: TaskFacts, edit: Edit) -> list[str]:
    texts = [edit.name, *edit.added, *edit.added.values()] if edit.origin == "editor" else []
    return [found for text in texts for found in facts.particulars_in(text)]


async def _rewrite(run: Run, facts: TaskFacts, edit: Edit) -> Edit | None:
    def as_edit(rewrite: Rewrite) -> Edit:
        removed = {path: None for path, text in edit.files.items() if text is None}
        return edit.model_copy(
            update={"name": slug(rewrite.name), "files": removed | {f.path: f.text for f in rewrite.files}}
        )

    async def objection(rewrite: Rewrite) -> str | None:
        if left := _particulars(facts, as_edit(rewrite)):
            return f"it still holds {listed(left, 10)}"
        harness = Harness(files=as_edit(rewrite).added)
        faults = problems(harness) or await try_guards(harness, run.task, run.resources)
        return "; ".join(faults) or (None if rewrite.files else "it has no files")

    prompt = render("loop/prompts/generalize", edit=edit, particulars=_particulars(facts, edit))
    tag = CallTag(f"archive/{_key(edit)}", "editor", "generalize")
    try:
        seed = run.seed_for(tag.key)
        return as_edit(
            await ask(run.gateway, run.resources.editor, prompt, Rewrite, tag, seed=seed, objection=objection)
        )
    except (BadAnswerError, BudgetSpentError, ModelError):
        return None
