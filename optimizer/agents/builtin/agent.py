"""The built-in agent's loop: ask the model, let the guards speak, run the tools."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from optimizer.agents.builtin.checkpoint import Checkpoint
from optimizer.agents.builtin.dialects import Fenced, Form
from optimizer.agents.builtin.own_tools import OwnTools
from optimizer.agents.builtin.speaker import Speaker
from optimizer.agents.builtin.tools import NO_OUTPUT, Toolbox
from optimizer.agents.guards import Answers, Guards, written
from optimizer.agents.protocol import Job
from optimizer.agents.workdir import DivergedError
from optimizer.errors import BudgetSpentError, ContextOverflowError
from optimizer.models.failures import ToolsUnsupportedError, UnexplainedError
from optimizer.models.model import Reply, picture_parts
from optimizer.models.replies import objection
from optimizer.models.structured import complete_json
from optimizer.trajectory.names import is_same_file, mentions
from optimizer.trajectory.types import Step, Stop, ToolCall, Trajectory

_MOST_LOST_REPLIES = 3
"""In a row. A model that thinks until its reply is cut off would do so, at full price, at every step."""


class BuiltinAgent:
    name = "builtin"
    limitations = ""

    async def run(self, job: Job) -> Trajectory:
        try:
            return await self._run(job)
        except DivergedError:
            await asyncio.to_thread(job.start_over)
            return await self._run(job)

    async def _run(self, job: Job) -> Trajectory:
        first = _Run(job, fenced=not job.model.tools)
        try:
            return await first.to_end()
        except (ToolsUnsupportedError, UnexplainedError):
            if first.taken or first.fenced:
                raise
        # Booked apart, so that a resumed run does not read these replies as native ones.
        return await _Run(replace(job, tag=job.tag.under("fenced")), fenced=True).to_end()


class _Run:
    def __init__(self, job: Job, *, fenced: bool) -> None:
        self.job, self.fenced = job, fenced
        self.toolbox = Toolbox(job)
        self.guards = Guards(
            job.harness,
            job.workdir,
            job.sandbox,
            job.instruction,
            job.max_steps,
            job.model.context_window,
            job.expectations,
        )
        self.checkpoint = Checkpoint(job.workdir)
        self.own = OwnTools(job)
        self.opening: Answers | None = None
        self.widened_at = 0
        self.steps: list[Step] = []
        self.taken = self.lost_replies = 0
        self.finished = False
        self.deadline = time.monotonic() + job.max_seconds

    async def to_end(self) -> Trajectory:
        async with self.guards:
            await self.own.ask_choices()
            speaker = Speaker(self.job, self.own, self.job.instruction, fenced=self.fenced)
            if speaker.has_general_tools:
                speaker.note(await self.opening_notes())
            stop = await self.work(speaker)
        self.checkpoint.close()
        return Trajectory(
            task=self.job.instruction,
            system=speaker.context.messages[0]["content"],
            agent=BuiltinAgent.name,
            model=self.job.model.label,
            opening=(self.opening or Answers()).actions,
            steps=tuple(sorted(self.steps, key=lambda step: step.number)),
            stop=stop,
        )

    async def opening_notes(self) -> str:
        """What guards say at the start is about the general tools, so it waits for them."""
        if self.opening is None:
            if self.job.read_task:
                self.job = replace(self.job, expectations=await self.job.read_task())
                self.guards.expect(self.job.expectations)
            self.opening = await self.guards.ask("start", "0", self.steps)
        return self.opening.text("note")

    async def widen(self, speaker: Speaker, remark: str = "") -> None:
        speaker.widen(self.steps, "\n\n".join(filter(None, [remark, await self.opening_notes()])))
        self.widened_at = len(self.steps)

    async def work(self, speaker: Speaker) -> Stop:
        while self.taken < self.job.max_steps:
            if time.monotonic() > self.deadline:
                return "time_limit"
            try:
                if stop := await self.step(speaker):
                    return stop
            except BudgetSpentError:
                return "budget"
            except ContextOverflowError:
                return "overflow"
            if self.has_signed_off():
                return "finished"
            if speaker.narrowed and speaker.needs_more(self.steps):
                await self.widen(speaker)
            if self.job.is_stuck(self.steps[self.widened_at :]) or self.lost_replies >= _MOST_LOST_REPLIES:
                return "stuck"
        return "step_limit"

    def has_signed_off(self) -> bool:
        """Whether the latest step wrote the job's last file, and printed nothing to read."""
        calls = [call for step in self.steps[-1:] for call in step.calls]
        quiet = all(not call.failed and (call.tool == "write" or call.output == NO_OUTPUT) for call in calls)
        return quiet and self.job.last_file in written(self.steps[-1:])

    async def step(self, speaker: Speaker) -> Stop | None:
        reply, compacted = await self.query(speaker, self.taken + 1)
        self.taken += 1
        text, calls = speaker.dialect.read(reply)
        step = Step(
            number=self.taken,
            text=text,
            helper=speaker.helper,
            cut_off=reply.cut_off,
            compacted=compacted,
            dropped_through=speaker.context.dropped_through if compacted else None,
            input_tokens=reply.usage.input,
            output_tokens=reply.usage.output,
        )
        flaw = "" if calls else objection(reply, speaker.dialect.schemas)
        self.lost_replies = self.lost_replies + 1 if flaw and not (reply.cut_off and text.strip()) else 0
        step, nudge = (await self.act(step, calls), "") if calls else await self.try_to_finish(step, flaw)
        answers = Answers(actions=step.guards)
        if answers.say("rewind") and not answers.say("finish"):
            # The model will not remember this step, so its files go back to what they were before it.
            undo = partial(self.undo, sorted(written([step])), self.job.expectations.files)
            self.job.workdir.do_once(f"{step.number}/rewind", undo)
            self.steps.append(step.model_copy(update={"rewound": True}))
            return None
        self.steps.append(step)
        if (self.guards.can_rewind or self.own.tools) and written([step]):
            self.job.workdir.do_once(f"{step.number}/keep", lambda: self.checkpoint.keep(written([step])))
        self.finished |= answers.say("finish")
        if self.finished:
            return "guard"
        if not calls and not nudge:
            return "finished"
        # Few providers take a picture in a tool's result.
        said = nudge or self.pictures(step)
        follow_up = [{"role": "user", "content": said}] if said else []
        speaker.context.add(step, speaker.dialect.record(reply, step.calls) + follow_up)
        if nudge and speaker.narrowed:
            await self.widen(speaker)
        last = step.calls[-1] if step.calls and not speaker.helper else None
        if last and last.own and not last.failed and last.tool in self.own.set.final:
            return await self.finish_by_tool(speaker)
        return None

    def pictures(self, step: Step) -> list[dict[str, Any]]:
        shown = [
            (call.arguments["path"], self.job.workdir.folder / call.picture)
            for call in step.calls
            if call.picture
        ]
        return [part for name, file in shown for part in picture_parts(f"{name}:", file.read_bytes())]

    async def finish_by_tool(self, speaker: Speaker) -> Stop | None:
        """A final tool ends the run, unless it plainly did another job or a guard objects."""
        *earlier, step = self.steps
        answers = await self.guards.ask("before_finish", str(step.number), earlier, step)
        self.steps[-1] = step.model_copy(update={"guards": step.guards + answers.actions})
        made = written(self.steps)
        there = [*self.job.workdir.input_names, *made]
        named = [each.name for each in mentions(self.job.instruction, there)]
        lacking = [name for name in named if not any(is_same_file(name, each) for each in there)]
        on_target = any(is_same_file(name, each) for name in named for each in made)
        reason = answers.text("block", "note") or ("You have not finished yet." * answers.say("block"))
        if lacking and not on_target:
            reason = f"{lacking[0]} does not exist yet."
        if not reason:
            return "finished"
        await self.widen(speaker, reason)
        return None

    async def query(self, speaker: Speaker, number: int) -> tuple[Reply, bool]:
        job, context, dialect = self.job, speaker.context, speaker.dialect
        tag, seed = job.tag.under(number), (job.seed + number) % 2**31
        compacted = context.full and context.compact()
        while True:
            try:
                if isinstance(dialect, Form):
                    # The likeliest arguments first; a second try must be free to differ.
                    greedy = {"temperature": 0} if job.model.default_temperature and number == 1 else {}
                    reply = await complete_json(
                        job.gateway,
                        job.model,
                        context.messages,
                        tag,
                        "Call",
                        dialect.schema,
                        seed=seed,
                        **greedy,
                    )
                else:
                    reply = await job.gateway.complete(
                        job.model, context.messages, tag, seed=seed, **dialect.options
                    )
                if isinstance(dialect, Fenced) and dialect.stopped_early(reply):
                    reply = await job.gateway.complete(
                        job.model, context.messages, tag.under("whole"), seed=seed
                    )
                job.workdir.follow(number, reply.message)
                return reply, compacted
            except (ContextOverflowError, UnexplainedError) as error:
                too_long = isinstance(error, ContextOverflowError) or error.may_be_overflow
                if not (compacted := too_long and context.compact(overflowed=True)):
                    raise

    async def try_to_finish(self, step: Step, flaw: str) -> tuple[Step, str]:
        """The step, and what to tell the model if it may not finish yet."""
        answers = (
            Answers()
            if step.helper
            else await self.guards.ask("before_finish", str(step.number), self.steps, step)
        )
        step = step.model_copy(update={"guards": answers.actions})
        if answers.say("block") or answers.say("note"):
            return step, answers.text("block", "note") or "You have not finished yet."
        return step, flaw

    async def act(self, step: Step, calls: list[ToolCall]) -> Step:
        for index, call in enumerate(calls):
            key = f"{step.number}-{index}"
            before = await self.guards.ask("before_tool", key, self.steps, step, call)
            if any(before.say(action) for action in ("block", "rewind", "finish")):
                reason = before.text("block", "rewind", "finish")
                call, after = call.model_copy(update={"output": f"Blocked: {reason}", "wrote": ()}), Answers()
            else:
                call = await self.execute(call, key)
                compared = call.wrote if call.wrote and self.guards.can_rewind else ()
                altered = self.checkpoint.altered(compared, written(self.steps))
                after = await self.guards.ask("after_tool", key, self.steps, step, call, altered)
            answers = Answers(actions=before.actions + after.actions)
            if notes := answers.text("note"):
                call = call.model_copy(update={"output": f"{call.output}\n\n{notes}"})
            step = step.model_copy(
                update={"calls": (*step.calls, call), "guards": step.guards + answers.actions}
            )
            if answers.say("rewind") or answers.say("finish") or self.finished:
                break
        return step

    async def execute(self, call: ToolCall, key: str) -> ToolCall:
        if call.failed:
            return call.model_copy(update={"wrote": ()})
        if call.tool == "delegate":
            return await self.delegate(call)
        call = await self.job.workdir.once(key, ToolCall, lambda: self.toolbox.run(call, key))
        if call.own and call.failed and call.wrote:
            # Half a result from a tool that gave up must not pass for the deliverable.
            self.job.workdir.do_once(f"{key}/undo", partial(self.undo, call.wrote, ()))
            return call.model_copy(update={"wrote": ()})
        return call

    async def delegate(self, call: ToolCall) -> ToolCall:
        helpers, name = self.job.harness.of_kind("helper"), call.arguments["helper"]
        if name not in helpers:
            output, failed = f"There is no helper {name}. The helpers are: {', '.join(helpers)}.", True
        else:
            stop = await self.work(
                Speaker(self.job, self.own, call.arguments["task"], fenced=self.fenced, helper=name)
            )
            failed = stop != "finished"
            output = f"The helper stopped early ({stop})." if failed else self.steps[-1].text
        return call.model_copy(update={"output": output, "failed": failed, "wrote": ()})

    def undo(self, names: Sequence[str], requested: Sequence[str]) -> None:
        self.checkpoint.undo(names, written(self.steps), requested)
        self.toolbox = Toolbox(self.job)
