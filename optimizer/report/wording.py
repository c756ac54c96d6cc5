"""How figures and outside text are put, on a page and in the terminal alike."""

import re

from optimizer.support.text import counted

TONES = {
    **dict.fromkeys(("improved", "completed", "helped", "higher"), "good"),
    **dict.fromkeys(("no_deliverable", "failed", "hurt", "lower"), "bad"),
    **dict.fromkeys(("better_rerun", "waiting_for_editor", "incomplete", "confounded", "invalid"), "warn"),
}
"""The colour of each status and verdict that has one."""
BASES = {
    "checked": "your own check, expected output, metric or grading was run on it.",
    "judged": "a judge set it against another rollout. A judge can be wrong.",
    "agreed": "independent rollouts or written checks agree with it. They can share a mistake.",
    "unverified": "nothing confirms that it is right. Check it yourself.",
}
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_ESCAPES = re.compile(rf"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|{CONTROL}")


def harmless(text: str) -> str:
    """Records quote terminals and web pages, whose control codes must not act on the reader's screen."""
    return _ESCAPES.sub("", text)


def agreement(confirmed_by: tuple[str, ...], rollouts: int) -> tuple[str, str]:
    """Why a weak model's task ran so often, and what came of it."""
    why = "The judge cannot tell right from wrong, so the task may be rerun to see which result holds."
    if not confirmed_by:
        return why, f"After {counted(rollouts, 'rollout')}, no other confirms what ships."
    return (
        why,
        f"{len(confirmed_by) + 1} of {rollouts} deliver what ships. Those under one harness count as one.",
    )
