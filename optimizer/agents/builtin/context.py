"""One conversation. It only grows at its end, so that providers can cache it, until it must be compacted."""

from dataclasses import dataclass

from optimizer.agents.workdir import Workdir
from optimizer.models.model import Message, Model, estimate_json, estimate_tokens
from optimizer.support.text import clip, one_line
from optimizer.trajectory.types import Step


@dataclass(frozen=True)
class _Turn:
    step: Step
    messages: list[Message]
    tokens: int


class Context:
    def __init__(self, model: Model, workdir: Workdir, system: str, task: str) -> None:
        self._workdir, self._system, self._task = workdir, system, task
        self._room = int((model.context_window - model.max_output_tokens) * 0.9)
        self._turns: list[_Turn] = []
        self._recap: list[str] = []
        self._tokens = estimate_tokens(system + task)
        self.dropped_through = 0
        """The number of the last step that was removed to make room."""

    @property
    def messages(self) -> list[Message]:
        task = self._task
        if self._recap:
            recap = clip("\n".join(self._recap), self._room // 3)
            task += f"\n\nYour earlier steps were removed to make room. In short:\n{recap}"
        opening = [{"role": "system", "content": self._system}, {"role": "user", "content": task}]
        return opening + [message for turn in self._turns for message in turn.messages]

    def reopen(self, system: str, task: str) -> None:
        """Replace the first two messages."""
        self._tokens += estimate_tokens(system + task) - estimate_tokens(self._system + self._task)
        self._system, self._task = system, task

    @property
    def full(self) -> bool:
        return self._tokens > self._room

    def add(self, step: Step, messages: list[Message]) -> None:
        turn = _Turn(step, messages, estimate_json(messages))
        self._turns.append(turn)
        # The provider's count of the last request is exact; only what came after it is a guess.
        self._tokens = (step.input_tokens or self._tokens) + turn.tokens

    def compact(self, *, overflowed: bool = False) -> bool:
        """Swap the oldest steps for a line each, halving the context. False if none can go."""
        if overflowed:
            self._room = min(self._room, int(self._tokens * 0.9))
        keep = 0 if overflowed and len(self._turns) == 1 else 1
        before = len(self._turns)
        while len(self._turns) > keep and self._tokens > self._room // 2:
            turn = self._turns.pop(0)
            self._tokens -= turn.tokens
            self.dropped_through = turn.step.number
            self._recap.append(self._summary(turn.step))
        return len(self._turns) < before

    def _summary(self, step: Step) -> str:
        parts = [f"Step {step.number}: {one_line(step.text, 300)}"]
        for index, call in enumerate(step.calls):
            kept = self._workdir.keep_output(f"shown-{step.number}-{index}", call.output)
            wrote = f", wrote {', '.join(call.wrote[:5])}" if call.wrote else ""
            arguments = one_line(" ".join(map(str, call.arguments.values())), 120)
            parts.append(
                f"{call.tool}({arguments}){' failed' if call.failed else ''}{wrote}; output in {kept}"
            )
        return " ".join(parts)
