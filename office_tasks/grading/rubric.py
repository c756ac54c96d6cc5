"""Asks a judge about one criterion."""

import asyncio
import hashlib
from pathlib import Path
from typing import Literal

import jinja2
from pydantic import BaseModel

from office_tasks.grading.base import CheckFailed, Finding, Unscored
from office_tasks.grading.checks import Rubric
from office_tasks.grading.submission import Submission

_PROMPT = jinja2.Template(
    Path(__file__).with_name("rubric.jinja").read_text(encoding="utf-8"),
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)


class Verdict(BaseModel, frozen=True):
    reason: str
    verdict: Literal["pass", "fail"]

    def finding(self) -> Finding:
        return Finding(earned=self.verdict == "pass", detail=self.reason)


class Rating(BaseModel, frozen=True):
    reason: str
    rating: Literal[0, 1, 2, 3, 4]

    def finding(self) -> Finding:
        return Finding(earned=self.rating / 4, detail=self.reason)


async def check_rubric(check: Rubric, work: Submission) -> Finding:
    documents = await asyncio.to_thread(_documents, check, work)
    if work.judge is None:
        raise Unscored("a rubric needs a judge: name a model with --judge")
    # No document can hold its own hash, so none can close its tag and speak as the prompt.
    tag = "file-" + hashlib.sha256(ascii(documents).encode()).hexdigest()[:12]
    prompt = _PROMPT.render(instruction=work.task.instruction, documents=documents, check=check, tag=tag)
    try:
        answer = await work.judge(prompt, Rating) if check.partial else await work.judge(prompt, Verdict)
    except Exception as error:
        raise Unscored(f"the judge failed: {error}") from error
    return answer.finding()


def _documents(check: Rubric, work: Submission) -> dict[str, str]:
    names = check.files or [name for name in work.changed if not _is_byproduct(name)]
    texts, problems = {}, {}
    for name in names:
        try:
            texts[name] = work.text(name, check.view, formatting=True)
        except CheckFailed as problem:
            problems[name] = f"[{problem}]"
    if not any(text.strip() for text in texts.values()):
        raise CheckFailed(f"there is nothing to judge {' '.join(problems.values())}".strip())
    return texts | problems


def _is_byproduct(name: str) -> bool:
    return any(part.startswith(".") or part == "__pycache__" for part in name.split("/"))
