"""The one record of what an agent did, whichever agent it was."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from office_tasks.task import ANSWER_FILE

Stop = Literal["finished", "guard", "step_limit", "time_limit", "budget", "stuck", "overflow", "error"]


class ToolCall(BaseModel, frozen=True):
    """Built-in tools: bash(command), read(path), write(path, content), edit(path, old, new),
    skill(name), delegate(helper, task), search(query), fetch(url), and python(code) for a fence."""

    id: str = ""
    tool: str
    arguments: dict[str, Any] = {}
    output: str = ""
    """What the model was shown."""
    failed: bool = False
    wrote: tuple[str, ...] | None = None
    """Workspace files that the call made, changed or deleted; None where the record cannot tell."""
    own: bool = False
    """It called one of the harness's typed tools."""
    picture: str = ""
    """The file in the rollout's folder that the model was shown with the output."""


class GuardAction(BaseModel, frozen=True):
    guard: str
    event: Literal["start", "before_tool", "after_tool", "before_finish"]
    action: Literal["note", "block", "rewind", "finish", "error"]
    text: str = ""


class Step(BaseModel, frozen=True):
    """One model reply and the tool calls that it made."""

    number: int
    """Counts from 1."""
    text: str = ""
    reasoning: str = ""
    """What the model thought before it replied, where the record shows it."""
    calls: tuple[ToolCall, ...] = ()
    user_reply: str = ""
    """What a user said after this step, in a conversation."""
    guards: tuple[GuardAction, ...] = ()
    helper: str | None = None
    """The helper agent that took this step, if the main agent did not."""
    rewound: bool = False
    cut_off: bool = False
    """The reply ended at the output limit."""
    compacted: bool = False
    """Earlier steps had to be dropped from the context before this one."""
    dropped_through: int | None = None
    """The last of the steps that this compaction dropped. None where the record does not tell."""
    input_tokens: int = 0
    output_tokens: int = 0


class Trajectory(BaseModel, frozen=True):
    version: Literal[1] = 1
    task: str
    system: str = ""
    agent: str = "unknown"
    model: str = "unknown"
    opening: tuple[GuardAction, ...] = ()
    """What guards answered to the `start` event; the model saw these notes with the task."""
    steps: tuple[Step, ...] = ()
    stop: Stop = "finished"

    @property
    def final_message(self) -> str:
        last = self.steps[-1] if self.steps else None
        if not last or last.rewound:
            return ""
        if last.calls:
            # What a final tool prints is the reply.
            return last.calls[-1].output if last.calls[-1].own and self.stop == "finished" else ""
        return last.text


SignalKind = Literal[
    "narrated_call",
    "repeated_step",
    "unrecovered_error",
    "unread_input",
    "missing_deliverable",
    "empty_deliverable",
    "unreadable_deliverable",
    "copied_input",
    "placeholder",
    "output_not_reopened",
    "endless_search",
    "untraced_figure",
    "invisible_change",
    "wrong_form",
    "cut_off",
    "context_overflow",
    "own_tool_failed",
    "lost_content",
    "formula_error",
    "uncalculated_formula",
]


class Signal(BaseModel, frozen=True):
    """A hint that code read off a rollout. Only `unreadable_deliverable` is certain."""

    kind: SignalKind
    step: int
    detail: str


class Rollout(BaseModel, frozen=True):
    """One run of one harness on a fresh copy of the inputs."""

    version: Literal[1] = 1
    id: str
    stage: str
    harness: str
    """The harness's hash."""
    seed: int
    trajectory: Trajectory
    files: Path
    """The workspace as the agent left it."""
    deliverables: tuple[str, ...] = ()
    """Files made or changed, relative to `files`, with `answer_file` among them."""
    deleted: tuple[str, ...] = ()
    answer_file: str | None = None
    """The deliverable that only holds the final message, because we saved that there."""
    signals: tuple[Signal, ...] = ()
    error: str | None = None
    """Why the rollout broke off, when that was not the agent's doing."""

    @property
    def changed_files(self) -> tuple[str, ...]:
        """The files that the agent itself made or changed."""
        return tuple(name for name in self.deliverables if name != self.answer_file)

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        """Records from before `answer_file` list a saved final message like any other file."""
        if isinstance(stored, dict) and "answer_file" not in stored and "trajectory" in stored:
            steps = Trajectory.model_validate(stored["trajectory"]).steps
            wrote = {name for step in steps for call in step.calls for name in call.wrote or ()}
            if steps and ANSWER_FILE in set(stored.get("deliverables", ())) - wrote:
                return {**stored, "answer_file": ANSWER_FILE}
        return stored
