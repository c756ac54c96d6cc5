"""A model's review of a case, for what code cannot find: names, and client facts in other words."""

from collections.abc import Awaitable, Callable, Collection

from pydantic import BaseModel

from case_library import Case, Component, Trial
from harness_components.edit import slug
from harness_components.harness import Harness
from harness_components.validate import problems
from optimizer.privacy.facts import SECRET, TaskFacts, method_only
from optimizer.support.secrets import without_secrets
from optimizer.support.templates import render
from optimizer.support.text import clip

_ROOM = 24_000
"""Characters of components in one review. A component is read whole or left out."""
_UNTESTED = {
    "verdict": "untested",
    "contrasted": False,
    "came_into_play": None,
    "rewritten": True,
    "evidence": "This is a rewrite for the library, and has never run.",
}


class File(BaseModel):
    path: str
    text: str


class Rewrite(BaseModel):
    item: int
    name: str
    description: str
    files: list[File]


class PrivacyReview(BaseModel):
    ordinary_words: list[str] = []
    method_only: list[int] = []
    rewrites: list[Rewrite] = []
    lesson: str = ""


Reviewer = Callable[[str], Awaitable[PrivacyReview]]


async def reviewed(
    case: Case, facts: TaskFacts, instruction: str, known: Collection[Component], reviewer: Reviewer | None
) -> Case:
    """The case as the library may hold it. Only `known` components and what the reviewer clears get in."""
    about = "\n".join(filter(None, [case.description, case.domain]))
    notes = [note for note in dict.fromkeys([about, *(trial.evidence for trial in case.edits)]) if note]
    wanted = [*case.adopted, *(trial.component for trial in case.edits if trial.helped)]
    items: list[Component | str] = [*notes]
    found, room = {}, _ROOM
    for component in (*wanted, *case.components):
        held = _found_in(component, facts)
        size = sum(map(len, component.texts))
        is_new = component not in known and component not in items
        # One that is plainly private is worth its tokens only if a rewrite is wanted.
        may_pass = component in wanted or all(map(str.isalpha, held))
        if is_new and may_pass and size <= room and SECRET not in held:
            found[len(items)], room = held, room - size
            items.append(component)
    review = PrivacyReview()
    if reviewer and items:
        task = clip(without_secrets(instruction), 600)
        shown = {"items": items, "found": found, "wanted": wanted, "redact": facts.redact}
        review = await reviewer(render("privacy/review", task=task, case=case, **shown))
    facts = facts.allowing(review.ordinary_words)
    cleared = [*known, *(item for n, item in enumerate(items) if n in review.method_only)]
    rewrites = [(items[each.item], each) for each in review.rewrites if each.item in found]

    def admitted(component: Component) -> Component | None:
        if component in cleared and not _found_in(component, facts):
            return component.model_copy(update={"name": slug(facts.redact(component.name))})
        if not (rewrite := next((each for item, each in rewrites if item == component), None)):
            return None
        files = {file.path: file.text for file in rewrite.files} or component.files
        if files != component.files and (component not in wanted or problems(Harness(files=files))):
            return None
        update = {"name": slug(rewrite.name), "description": rewrite.description, "files": files}
        return component.model_copy(update=update)

    def admitted_trial(trial: Trial) -> Trial | None:
        if not (component := admitted(trial.component)):
            return None
        update = {"component": component, "evidence": trial.evidence if trial.evidence in cleared else ""}
        return trial.model_copy(update=update | ({} if component.id == trial.component.id else _UNTESTED))

    supported = any(trial.counts and trial.verdict != "no_effect" for trial in case.edits)
    update = {
        **({} if about in cleared else {"description": "", "domain": ""}),
        "edits": tuple(filter(None, map(admitted_trial, case.edits))),
        "adopted": tuple(new for old in case.adopted if (new := admitted(old)) and new.id == old.id),
        "lesson": review.lesson if supported else "",
    }
    return method_only(case.model_copy(update=update), facts)


def _found_in(component: Component, facts: TaskFacts) -> list[str]:
    return [
        each for text in (*component.files, *component.files.values()) for each in facts.particulars_in(text)
    ]
