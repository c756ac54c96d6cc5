"""Keeps the agent from finishing before the requested files exist."""

from typing import Any

MOST_REFUSALS = 4
"""The task may be impossible or misread, and each refusal costs a step."""


def before_finish(event: dict[str, Any]) -> dict[str, str] | None:
    changed = [f"/{name}" for name in event["changed"]]
    missing = [name for name in event["requested"] if not any(c.endswith(f"/{name}") for c in changed)]
    if not changed and not missing and event["form"]["wants_files"]:
        missing = ["any file"]
    # An agent that has made something else may know better what the task needs.
    if not missing or not event["steps_left"] or event["times_fired"] >= (1 if changed else MOST_REFUSALS):
        return None
    # With nothing done yet there is no work to lose, and a fresh start beats an argument.
    action = "block" if any(not call["rewound"] for call in event["history"]) else "rewind"
    advice = "Write it now if the task asks for it. Otherwise give your final answer again."
    return {"action": action, "text": f"You have not written {', '.join(missing)} yet. {advice}"}
