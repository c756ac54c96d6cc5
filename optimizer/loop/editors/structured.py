"""The editor for small models: a few short calls, each held to a schema."""

import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, create_model

from harness_components import skills
from harness_components.edit import Edit, Scope
from harness_components.harness import TOOLSET, Kind, kind_of
from optimizer.evaluate.sources.signals import doubts
from optimizer.evaluate.views import inputs_text, work_text
from optimizer.loop.editors.brief import Brief
from optimizer.loop.editors.programs.writer import lifts_tools, write_tool
from optimizer.loop.records import EditVerdict, Proposal
from optimizer.loop.vetting import Objection
from optimizer.models.structured import Answer, BadAnswerError, ask
from optimizer.rollouts.run import Run
from optimizer.support.templates import render
from optimizer.support.text import clip
from optimizer.trajectory.digest import digest

_MOST_ADOPTED = 6
_PATHS = {
    "skill": "skills/{}/SKILL.md",
    "script": "scripts/{}.py",
    "helper": "helpers/{}.md",
    "guard": "guards/{}.py",
}


class Component(BaseModel):
    step: int
    fault: str
    kind: Kind
    name: str
    description: str
    text: str
    prediction: str


class StructuredEditor:
    def __init__(self, run: Run) -> None:
        self._run, self._model = run, run.resources.editor
        self._small = not run.profiles.editor.agentic

    async def propose(self, brief: Brief) -> Proposal:
        if not lifts_tools(self._run) or "domain" not in brief.scopes:
            return await self._plan(brief)
        tool = await write_tool(self._run, brief)
        objection = await brief.vet(tool) if tool else None
        edits = (tool,) if tool and not objection else ()
        refused = (objection.against(tool, brief.round),) if tool and objection else ()
        # Where the tasks differ, some will not fit the tool, and the agent needs help with those.
        covered = edits and len({each.instance.task.instruction for each in brief.examples}) == 1
        # Its own advice is mostly noise, and would be tried on every instance.
        spent = brief.round > 1 and (len(brief.examples) > 1 or TOOLSET in brief.harness.files)
        rest = Proposal() if covered or spent else await self._plan(brief)
        return rest.model_copy(update={"edits": rest.edits + edits, "refused": rest.refused + refused})

    async def _plan(self, brief: Brief) -> Proposal:
        offered = self._offered(brief)
        # A small model's own components are mostly noise, so it tries the ready-made ones first.
        may_write = not (self._small and offered and brief.round == 1)
        # With nothing ready-made for work that has failed, "nothing" would only end the run.
        must_write = self._small and _has_failed(brief) and not offered and brief.round == 1
        scopes = brief.scopes if may_write else ()
        plan_type = _plan_type(list(offered), scopes, describes=not self._small, must_write=must_write)
        try:
            answer = await self._ask(brief, "plan", plan_type, offered=offered.values(), may_write=may_write)
        except BadAnswerError as error:
            return Proposal(failure=f"its answer could not be used ({error})")
        plan = answer.model_dump()
        edits: list[Edit] = []
        refused = []
        for name in dict.fromkeys(plan.get("adopt", ())):
            edit = _adopted(offered[name], brief)
            if objection := await brief.vet(edit, edits):
                refused.append(objection.against(edit, brief.round))
            else:
                edits.append(edit)
        for scope in brief.scopes:
            if plan.get("write") in (scope, "both"):
                written = await self._write(brief, scope, edits)
                edits += [written] if isinstance(written, Edit) else []
                refused += [written] if isinstance(written, EditVerdict) else []
        return Proposal(edits=tuple(edits), refused=tuple(refused), task_kind=plan.get("task_kind", ""))

    async def merge(self, brief: Brief, helped: Sequence[EditVerdict]) -> list[Edit]:
        edits = [finding.edit for finding in helped]
        names = [edit.name for edit in edits]
        order_type = create_model("Order", order=_some_of(names or ["none"], len(names)))
        try:
            answer = await self._ask(brief, "order", order_type, helped=helped)
        except BadAnswerError:
            return edits
        order: list[str] = answer.model_dump()["order"]
        return sorted(edits, key=lambda edit: [*order, *names].index(edit.name))

    def _offered(self, brief: Brief) -> dict[str, Edit]:
        """Those that answer the most signals come first."""
        reference, kinds = brief.reference, self._run.recipe.kinds
        faults = {s.kind for s in reference.signals} if reference and doubts(reference) else set()
        hurt = {finding.edit.name for finding in brief.earlier if finding.verdict == "hurt"}
        edits = [edit for edit in brief.offers.edits if edit.scope in brief.scopes and edit.name not in hurt]
        if kinds:
            edits = [edit for edit in edits if all(kind_of(path) in kinds for path in edit.files)]
        if self._small and reference:
            # A small model picks almost blindly, so it is shown only what may bear on a fault.
            learned = [edit for edit in edits if faults and edit.origin == "case" and edit.added]
            guards = [edit for edit in edits if edit.origin == "stock" and _is_guard(edit)]
            # Shown its own output, a weak agent only writes it again.
            guards = [edit for edit in guards if "output_not_reopened" not in edit.signals]
            fitting = [edit for edit in edits if faults.intersection(edit.signals)]
            # A small agent follows no advice, whereas a guard acts whatever it does.
            edits = [*(guards if guards and not self._run.profiles.agent.agentic else fitting), *learned]
        edits.sort(key=lambda edit: (-len(faults.intersection(edit.signals)), -len(edit.signals)))
        return {edit.name: edit for edit in edits}

    async def _write(self, brief: Brief, scope: Scope, beside: Sequence[Edit]) -> Edit | EditVerdict:
        edit, objection = Edit(name=f"{scope}-edit", scope=scope), None

        async def vet(component: Component) -> str | None:
            nonlocal edit, objection
            edit = _as_edit(component, scope)
            objection = await brief.vet(edit, beside)
            return objection.reason if objection else None

        allowed: Any = Literal[self._run.recipe.kinds or get_args(Kind)]
        component_type = create_model("Component", __base__=Component, kind=allowed)
        try:
            await self._ask(brief, f"write-{scope}", component_type, objection=vet, scope=scope)
        except BadAnswerError as error:
            return (objection or Objection(str(error))).against(edit, brief.round)
        return edit

    async def _ask(
        self, brief: Brief, name: str, answer_type: type[Answer], objection: Any = None, **values: Any
    ) -> Answer:
        run, reference, room = self._run, brief.reference, self._run.profiles.editor.room
        # Shown the failed work, a small model copies it. What was found against it says what to write.
        if self._small and name.startswith("write") and _has_failed(brief):
            reference = None
        prompt = render(
            f"loop/prompts/structured_{name.partition('-')[0]}",
            brief=brief,
            small=self._small,
            task=brief.instance.task.instruction,
            feedback=clip(run.manifest.feedback, room),
            kinds=run.recipe.kinds,
            inputs=inputs_text(brief.instance.task, room // 3),
            run=digest(reference.trajectory, reference.signals, max_chars=room) if reference else "",
            deliverables=work_text(brief.instance.task, reference, room // 3) if reference else "",
            recorded=digest(run.manifest.recorded, (), max_chars=room) if run.manifest.recorded else "",
            **values,
        )
        tag = brief.tag.under(name)
        return await ask(
            run.gateway,
            self._model,
            prompt,
            answer_type,
            tag,
            seed=run.seed_for(tag.key),
            objection=objection,
            temperature=0 if name == "plan" else None,
        )


def _is_guard(edit: Edit) -> bool:
    return all(kind_of(path) == "guard" for path in edit.files)


def _has_failed(brief: Brief) -> bool:
    return any(not finding.passed for finding in brief.examples[0].findings)


def _some_of(names: Sequence[str], most: int) -> Any:
    choice: Any = Literal[tuple(names)]
    return list[choice], Field(max_length=most)


def _plan_type(names: Sequence[str], scopes: Sequence[Scope], *, describes: bool, must_write: bool) -> Any:
    fields: dict[str, Any] = {"adopt": _some_of(names, _MOST_ADOPTED)} if names else {}
    if scopes:
        fields["write"] = Literal[
            (*([] if must_write else ["nothing"]), *scopes, *(["both"] if len(scopes) > 1 else []))
        ]
    if describes:
        fields["task_kind"] = str
    return create_model("Plan", **fields)


def _adopted(offer: Edit, brief: Brief) -> Edit:
    signals = brief.reference.signals if brief.reference else ()
    cause = next((signal for signal in signals if signal.kind in offer.signals), None)
    update = {"step": cause.step, "fault": cause.detail} if cause else {"fault": "No signal called for it."}
    return offer.model_copy(update={**update, "prediction": offer.description})


def _as_edit(component: Component, scope: Scope) -> Edit:
    name = re.sub(r"[^a-z0-9]+", "-", component.name.lower())[:60].strip("-") or f"{scope}-edit"
    described = component.kind in ("skill", "helper")
    text = skills.compose(name, component.description, component.text) if described else component.text
    return Edit(
        name=name,
        scope=scope,
        files={_PATHS.get(component.kind, f"{component.kind}.md").format(name): text},
        **component.model_dump(include={"description", "step", "fault", "prediction"}),
    )
