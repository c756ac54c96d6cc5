"""A run, or the contrast of two, as the text that an editor reads."""

import json
from collections.abc import Callable, Sequence

from optimizer.support.text import clip, listed, one_line
from optimizer.trajectory import calls
from optimizer.trajectory.contrast import Contrast, StepPair
from optimizer.trajectory.faults import error_line
from optimizer.trajectory.types import GuardAction, Signal, Step, ToolCall, Trajectory

SMALL_RUN = 4000
"""Characters up to which a run is shown whole."""
LINE = 100


def digest(trajectory: Trajectory, signals: Sequence[Signal], *, max_chars: int | None = None) -> str:
    """Signalled steps whole and the others in a line each. The task is not repeated here.

    To fit `max_chars`, the lines get shorter, then the signalled steps lose their reasoning and their
    middles, and at last the middle of the run goes.
    """
    flagged = telling_steps(signals)

    def render(width: int | None, room: int | None = None) -> str:
        opening = [_guard(action, width and 3 * width) for action in trajectory.opening]
        steps = [
            _clipped(step, room) if width is None or step.number in flagged else step_line(step, width)
            for step in trajectory.steps
        ]
        ending = f"The run ended after step {len(steps)}: {trajectory.stop.replace('_', ' ')}."
        return "\n".join([*opening, *steps, ending, *_signals("Signals", signals)])

    small = len(render(None)) <= SMALL_RUN
    for width in (None, 8 * LINE, 4 * LINE, 2 * LINE, LINE, LINE // 2) if small else (LINE, LINE // 2):
        text = render(width)
        if max_chars is None or len(text) <= max_chars:
            return text
    return _fit(lambda room: render(LINE // 2, room), max_chars or 0)


def telling_steps(signals: Sequence[Signal]) -> set[int]:
    """The steps worth showing whole. One that was merely not checked afterwards holds no fault itself."""
    return {signal.step for signal in signals if signal.kind != "output_not_reopened"}


def step_text(step: Step) -> str:
    """A step in full."""
    # Code that was run from a fence stands in the reply already.
    parts = [f"{_heading(step)}:", step.reasoning and f"<think>{step.reasoning}</think>", step.text.strip()]
    for call in step.calls:
        code = calls.script(call).strip()
        parts.append(
            f"> {call.tool}: "
            + ("(the code above)" if code and f"{code}\n```" in step.text else _arguments(call))
        )
        wrote = f", wrote {listed(call.wrote)}" if call.wrote else ""
        parts.append(
            f"< {'FAILED' if call.failed else 'result'}{wrote}: {call.output.strip() or '(no output)'}"
        )
    parts += [_guard(action, None) for action in step.guards]
    parts.append(step.user_reply and f"User: {step.user_reply}")
    return "\n".join(filter(None, parts))


def step_line(step: Step, width: int = LINE) -> str:
    """A step in a line or so: what was called, what failed, what guards did."""
    parts = []
    if not step.calls:
        parts.append(f'said "{one_line(calls.spoken(step), 2 * width)}"')
    for call in step.calls:
        subject = calls.script(call) or calls.path_of(call) or calls.typed_text(call)
        line = f"{call.tool} {one_line(subject, max(width // len(step.calls), width // 2))}".strip()
        if call.failed:
            line += f" -> FAILED: {one_line(error_line(call), width)}"
        elif calls.is_file_writer(call) and (content := calls.new_content(call)):
            line += f" <- {one_line(content, width)}"
        elif call.wrote:
            line += f" -> wrote {listed(call.wrote)}"
        elif len(step.calls) == 1:
            line += f" -> {one_line(calls.result(call), width // 2) or '(no output)'}"
        parts.append(line + (f" [{len(call.output):,} characters]" if len(call.output) > SMALL_RUN else ""))
    parts += [_guard(action, width) for action in step.guards]
    parts.append(step.user_reply and f'user: "{one_line(step.user_reply, width)}"')
    return f"{_heading(step)}: {'; '.join(filter(None, parts))}"


def describe(contrast: Contrast, *, max_chars: int | None = None) -> str:
    """What differs between two runs: signals first, then steps, then deliverables."""
    files = [f"{file.path}: {file.status}\n{file.diff}".strip() for file in contrast.files]
    verdict = "the same in content" if contrast.same_deliverables else "different"

    def render(room: int | None) -> str:
        conduct = describe_conduct(contrast, max_chars=room)
        return "\n".join([conduct, f"The deliverables are {verdict}.", *(clip(f, room) for f in files)])

    text = render(None)
    return text if max_chars is None or len(text) <= max_chars else _fit(render, max_chars)


def describe_conduct(contrast: Contrast, *, max_chars: int | None = None) -> str:
    """The signals and steps of two runs. `max_chars` limits the steps."""
    head = [
        *_signals("Signals gone", contrast.gone),
        *_signals("Signals new", contrast.new),
        *_signals("Signals kept", contrast.kept),
    ] or ["Neither run has a signal."]
    steps = "\n".join(["Steps (R: reference, C: candidate):", *map(_pair, contrast.steps)])
    return "\n".join([*head, clip(steps, max_chars)])


def _fit(render: Callable[[int], str], max_chars: int) -> str:
    """The rendering with the most room for each long part that stays within the limit."""
    low, high = 200, max_chars
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if len(render(middle)) <= max_chars else (low, middle - 1)
    return clip(render(low), max_chars)


def _clipped(step: Step, room: int | None) -> str:
    text = step_text(step)
    if room is None or len(text) <= room:
        return text
    return clip(step_text(step.model_copy(update={"reasoning": ""})), room)


def _pair(pair: StepPair) -> str:
    if pair.same and pair.reference and pair.candidate:
        return f"C {step_line(pair.candidate)} (the same as R step {pair.reference.number})"
    sides = (("R", pair.reference), ("C", pair.candidate))
    return "\n".join(f"{side} {step_line(step)}" for side, step in sides if step)


def _signals(title: str, signals: Sequence[Signal]) -> list[str]:
    lines = [f"- step {signal.step}, {signal.kind}: {signal.detail}" for signal in signals]
    return [f"{title}:", *lines] if lines else []


def _heading(step: Step) -> str:
    marks = {
        f"helper {step.helper}": step.helper,
        "rewound": step.rewound,
        "cut off": step.cut_off,
        "after compaction": step.compacted,
    }
    return f"Step {step.number}" + "".join(f" ({mark})" for mark, holds in marks.items() if holds)


def _arguments(call: ToolCall) -> str:
    if len(call.arguments) == 1:
        return calls.typed_text(call)
    return "\n".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in call.arguments.items()
    )


def _guard(action: GuardAction, width: int | None) -> str:
    text = action.text if width is None else one_line(action.text, width)
    return f"[guard {action.guard}, {action.event}: {action.action}] {text}".strip()
