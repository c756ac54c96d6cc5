"""Telling that a job has come back, and whether a harness is the one that solved it."""

import hashlib
import re

from case_library import Case, Solution
from office_tasks.task import Task
from optimizer.loop.records import Attempt, Proposal, Selection
from optimizer.loop.search import Search
from optimizer.privacy.values import values_of
from optimizer.rollouts.run import Run
from optimizer.sandbox.workspace import file_names
from optimizer.support.secrets import without_secrets
from optimizer.trajectory.names import mentions, suffix


def job_of(task: Task) -> str:
    """A hash that is the same on new data. Any other word makes another job, since one can reverse a rule."""
    text = without_secrets(task.instruction)
    for start, end in sorted({span for key, span in values_of(text) if key[0] in "@#"}, reverse=True):
        text = f"{text[:start]}0{text[end:]}"
    # A figure by itself may be a rule of the job, but one in a file's name changes from week to week.
    words = [re.sub(r"\d+", "0", w) if mentions(w) else w for w in text.casefold().split()]
    types = sorted({suffix(name) for name in file_names(task.inputs)})
    return hashlib.sha256(ascii((words, types)).encode()).hexdigest()[:16]


def _jobs(run: Run) -> tuple[str, ...]:
    return tuple(sorted({job_of(instance.task) for instance in run.instances}))


def solved_before(run: Run) -> list[Case]:
    """The cases in which this agent and model solved all the run's jobs, the latest first."""
    used = run.resources
    cases = run.library.solved(_jobs(run), used.agent.name, used.model.label) if run.library else []
    return [case for case in cases if case.solution and case.solution.editor in ("", used.editor.label)]


async def is_faultless(search: Search, attempt: Attempt) -> bool:
    """Whether nothing speaks against it on any instance, not even a typed tool that was worked around."""
    for evaluator in search.evaluators:
        rollout = search.rollout(attempt, evaluator.instance)
        if any(s.kind == "own_tool_failed" for s in rollout.signals) or await evaluator.objections(rollout):
            return False
    return not await search.failing(attempt)


async def solution(search: Search, accepted: Attempt) -> Solution | None:
    """None unless an editor has had its look, and the accepted harness made what ships, without a fault."""
    run, proposals = search.run, search.folder.all(Proposal)
    looked = proposals and not any(each.failure for each in proposals) and not run.gateway.budget.refused
    if not looked or not await is_faultless(search, accepted):
        return None
    for evaluator in search.evaluators:
        winner = run.rollout(run.folder.load(Selection, evaluator.instance.key("selection")).winner)
        content = evaluator.agreement.content
        if await content(winner) != await content(search.rollout(accepted, evaluator.instance)):
            return None
    # Only this editor has found that an unedited harness needs nothing. Another may see more.
    editor = "" if accepted.edits else run.resources.editor.label
    return Solution(jobs=_jobs(run), harness=search.harness(accepted.edits).hash, editor=editor)
