"""A weak editor's tool: lifted from the program that rollouts and drafts agree on."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress

from harness_components.edit import Edit
from harness_components.harness import TOOLSET
from optimizer.errors import BudgetSpentError
from optimizer.evaluate.sources.programs import IntendedCall, Votes, record_name, voter
from optimizer.loop.editors.brief import Brief
from optimizer.loop.editors.programs.drafts import STYLES, draft
from optimizer.loop.editors.programs.lifting import Program, lift
from optimizer.loop.editors.programs.logic import code_in, logic_of
from optimizer.loop.editors.programs.material import Material, material_of
from optimizer.loop.editors.programs.pool import SCRIPT, TOOL, Pool, Winner, call_on
from optimizer.rollouts.run import Run
from optimizer.settings import MANUAL
from optimizer.trajectory import calls
from optimizer.trajectory.types import Rollout, ToolCall

_DRAFTS_FOR_A_TASK = len(STYLES)
_DRAFTS_FOR_A_JOB = 4 * len(STYLES)
"""A recurring job repays a longer search. A later round reads the same drafts back."""
_MOST_POOLS = 3


def lifts_tools(run: Run) -> bool:
    """The user's own tool set is left alone, and a task with side effects is never run for a trial."""
    allowed = {"script", "tools"} <= set(run.recipe.kinds or ("script", "tools"))
    weak = not run.profiles.editor.agentic and run.settings.editor != MANUAL
    free = TOOLSET not in run.manifest.harness.files and not run.settings.allow_side_effects
    return run.recipe.lift_tools and allowed and weak and free


async def write_tool(run: Run, brief: Brief) -> Edit | None:
    """None unless the user's evidence or two prompts vouch for a program: a wrong tool errs in silence."""
    instances = sorted((each.instance for each in brief.examples), key=lambda each: each.name)
    materials = [await asyncio.to_thread(material_of, each) for each in instances]
    by_task: dict[str, list[Material]] = {}
    for material in materials:
        by_task.setdefault(material.task, []).append(material)
    pools = [Pool(run, alike) for alike in sorted(by_task.values(), key=len, reverse=True)[:_MOST_POOLS]]
    winners = [winner for pool in pools if (winner := await _search(run, brief, pool))]
    if not winners:
        return None
    best = max(winners, key=lambda each: (len(each.candidate.results), -each.strays, each.witnesses))
    program = best.candidate.program
    # Another program for a result that has been tried would fare no better.
    earlier = [v.edit.files[SCRIPT] for v in brief.earlier if SCRIPT in v.edit.files]
    tried = (run.folder.find(IntendedCall, record_name(s or "", program.origin.instance)) for s in earlier)
    if any(each and each.gist in best.candidate.gists for each in tried):
        return None
    lifted = lift(program, materials, checks_inputs=True)
    for material, gist in zip(by_task[program.origin.task], best.candidate.gists, strict=True):
        call = IntendedCall(call=" ".join(call_on(material, program, lifted)), gist=gist)
        if gist:
            run.folder.save(record_name(lifted.source, material.instance), call)
    ground = "passed the user's evidence" if best.checked else f"{best.witnesses} prompts agree on"
    return Edit(
        name="lifted-tool",
        scope="domain",
        description="Do the whole task with one tested program.",
        files={SCRIPT: lifted.source, TOOLSET: f'only = ["{TOOL}"]\nfinal = ["{TOOL}"]\n'},
        fault="The agent writes its program anew in every run.",
        prediction=f"It will call a tool instead, lifted from a program that {ground}.",
    )


async def _search(run: Run, brief: Brief, pool: Pool) -> Winner | None:
    """The rollouts' programs cost nothing, so drafts are asked for only until one is trusted."""
    for material in pool.materials if brief.reference else ():
        for rollout in run.rollouts(material.instance):
            for program in _programs_in(rollout, material):
                await pool.add(program, voter(rollout))
    readable = [each for each in pool.materials if each.tables and not run.profiles.agent.agentic]
    # The example that is most like the others has not drifted.
    shapes = [[list(outline) for outline in each.tables.values()] for each in readable]
    readable = [
        each for each, shape in zip(readable, shapes, strict=True) if shape == max(shapes, key=shapes.count)
    ]
    allowed = _DRAFTS_FOR_A_JOB if len(pool.materials) > 1 else _DRAFTS_FOR_A_TASK
    with suppress(BudgetSpentError):
        for number in range(allowed if readable else 0):
            if _is_settled(pool.winner(), number):
                break
            material = readable[-1 - number // len(STYLES) % len(readable)]
            run.tell(brief.tag.key, "working", f"program {number + 1}")
            written = await draft(run, material, number)
            await pool.add(Program(logic_of(written.code, material), True, material), written.style)
    for place, material in enumerate(pool.materials):
        run.folder.save(material.instance.key("programs"), Votes(prompts=pool.votes(place)))
    winner = pool.winner()
    return winner if winner and winner.trusted else None


def _is_settled(winner: Winner | None, drafts: int) -> bool:
    """A program that strays from the task's words stands only once every style has had its turn."""
    return bool(winner and winner.trusted and (winner.checked or not winner.strays or drafts >= len(STYLES)))


def _programs_in(rollout: Rollout, material: Material) -> Iterator[Program]:
    """Even a program that crashed on the raw files may be right on tidy tables."""
    made = [(step, call) for step in rollout.trajectory.steps for call in step.calls]
    codes = [(step, call, code) for step, call in made if (code := _python_in(call))]
    for _, _, code in codes if material.tables else ():
        yield Program(logic_of(code, material), True, material)
    working = [code for step, call, code in codes if call.wrote and not (step.rewound or call.failed)]
    if working and rollout.changed_files:
        yield Program(working[-1], False, material)


def _python_in(call: ToolCall) -> str:
    """What the call ran as Python, or saved as a script."""
    if call.tool == "python":
        return code_in(calls.script(call))
    if calls.path_of(call).endswith(".py"):
        return code_in(calls.whole_content(call) or "")
    here = re.match(r"python3?(?: -)? *<< *\W?(\w+)\W?\n(.*)\n\1\s*\Z", calls.script(call), re.DOTALL)
    return code_in(here[2]) if here else ""
