"""Harbor's Agent Trajectory Interchange Format. What it has no field for travels in `extra`."""

from importlib.metadata import version
from typing import Any

from optimizer.trajectory.formats.builder import Builder, Json, text_of
from optimizer.trajectory.types import Step, Trajectory

_OURS = "harnessopt"
_STEP_EXTRAS = {"guards", "helper", "rewound", "cut_off", "compacted", "dropped_through"}


def to_atif(trajectory: Trajectory) -> dict[str, Any]:
    steps = [{"source": "system", "message": trajectory.system}] if trajectory.system else []
    steps.append({"source": "user", "message": trajectory.task})
    for step in trajectory.steps:
        steps.append(_agent_step(step))
        if step.user_reply:
            steps.append({"source": "user", "message": step.user_reply})
    agent_version = version(_OURS) if trajectory.agent == "builtin" else "unknown"
    return {
        "schema_version": "ATIF-v1.8",
        "agent": {"name": trajectory.agent, "version": agent_version, "model_name": trajectory.model},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": {
            "total_prompt_tokens": sum(step.input_tokens for step in trajectory.steps),
            "total_completion_tokens": sum(step.output_tokens for step in trajectory.steps),
            "total_steps": len(steps),
        },
        "extra": {_OURS: trajectory.model_dump(mode="json", include={"opening", "stop"})},
    }


def from_atif(record: Json) -> Trajectory:
    builder = Builder(record["agent"]["name"])
    builder.model = record["agent"].get("model_name")
    _add_steps(builder, record, helper=None)
    return Trajectory.model_validate(dict(builder.build()) | _extras(record))


def _agent_step(step: Step) -> dict[str, Any]:
    ids = [call.id or f"call_{step.number}_{index}" for index, call in enumerate(step.calls, 1)]
    pairs = list(zip(ids, step.calls, strict=True))
    tool_calls = [
        {
            "tool_call_id": call_id,
            "function_name": call.tool,
            "arguments": call.arguments,
            "extra": {_OURS: call.model_dump(mode="json", include={"failed", "wrote", "own"})},
        }
        for call_id, call in pairs
    ]
    results = [{"source_call_id": call_id, "content": call.output} for call_id, call in pairs]
    return {
        "source": "agent",
        "message": step.text,
        **({"reasoning_content": step.reasoning} if step.reasoning else {}),
        **({"tool_calls": tool_calls, "observation": {"results": results}} if pairs else {}),
        "metrics": {"prompt_tokens": step.input_tokens, "completion_tokens": step.output_tokens},
        "extra": {_OURS: step.model_dump(mode="json", include=_STEP_EXTRAS, exclude_defaults=True)},
    }


def _add_steps(builder: Builder, record: Json, helper: str | None) -> None:
    embedded = {other["trajectory_id"]: other for other in record.get("subagent_trajectories") or ()}
    for step in record["steps"]:
        text = text_of(step["message"])
        if step["source"] == "agent" and not step.get("is_copied_context"):
            _add_reply(builder, step, helper)
        elif step["source"] == "user" and not helper:
            builder.user(text)
        elif step["source"] == "system" and not builder.steps:
            builder.system(text)
        for result in _results(step):
            for reference in result.get("subagent_trajectory_ref") or ():
                if other := embedded.get(reference.get("trajectory_id")):
                    _add_steps(builder, other, other["agent"]["name"])


def _add_reply(builder: Builder, step: Json, helper: str | None) -> None:
    metrics = step.get("metrics") or {}
    reply = builder.new_step(
        input_tokens=metrics.get("prompt_tokens") or 0,
        output_tokens=metrics.get("completion_tokens") or 0,
        **{"helper": helper} | _extras(step),
    )
    builder.think(step.get("reasoning_content") or "")
    builder.say(text_of(step["message"]))
    for call in step.get("tool_calls") or ():
        builder.call(call["tool_call_id"], call["function_name"], call["arguments"], **_extras(call))
    for result in _results(step):
        if reply["calls"]:
            builder.result(result.get("source_call_id"), text_of(result.get("content")))
        else:
            builder.user_or_result(text_of(result.get("content")))


def _results(step: Json) -> list[Json]:
    return list((step.get("observation") or {}).get("results") or ())


def _extras(part: Json) -> dict[str, Any]:
    return dict((part.get("extra") or {}).get(_OURS) or {})
