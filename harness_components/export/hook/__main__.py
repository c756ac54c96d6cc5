"""`python -m hook < input.json`, from the folder that holds `guards/`: one event in, one decision out."""

import json
import os
import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from harness_components.guard_host import ask

from . import narrowing, session
from .events import EVENT_NAMES, Json, begin, event_for, is_pause

HARNESS = Path(__file__).resolve().parents[1]
GUARD_SECONDS = 30
MOST_REFUSED_FINISHES = 5
LONGEST_NOTE = 9_000
# No outside agent can drop a step from its context.
INSTEAD_OF_REWIND = {"before_tool": "block", "after_tool": "note", "before_finish": "block"}


def main() -> None:
    given = json.load(sys.stdin.buffer)
    if is_pause(given):
        return
    # In a rollout, harnessopt says where the work is, what a hook cannot see, and where to report.
    facts = os.environ.get("HARNESS_ROLLOUT")
    rollout = json.loads(Path(facts).read_bytes()) if facts else {}
    os.chdir(rollout.get("root", HARNESS.parent))
    sys.path.append(str(HARNESS / "scripts"))
    with session.opened("rollout" if rollout else given["session_id"]) as state:
        is_start = EVENT_NAMES[given["hook_event_name"]] == "start"
        if is_start and (given.get("agent_id") or (rollout and state)):
            return
        if is_start or not state:
            begin(state, given.get("prompt", ""))
        event = {**event_for(given, state), **rollout.get("event", {})}
        gives_way = event["event"] == "before_finish" and state["refused_finishes"] >= MOST_REFUSED_FINISHES
        answers = [] if gives_way else answers_to(event)
        if not rollout:  # There, the meter holds tools back.
            answers += narrowing.refusals(event, state, HARNESS / "tools.toml")
        for answer in answers:
            state["fired"][answer["guard"]] = state["fired"].get(answer["guard"], 0) + 1
        decision = decide(given["hook_event_name"], answers)
        state["refused_finishes"] += "decision" in decision
        if rollout:
            record = {"event": event["event"], "call": given.get("tool_use_id") or "", "actions": answers}
            with Path(rollout["log"]).open("a", encoding="utf-8") as log:
                log.write(json.dumps(record) + "\n")
    print(json.dumps(decision))


def answers_to(event: Json) -> list[dict[str, str]]:
    def give_up(*_: object) -> NoReturn:
        raise TimeoutError(f"no answer within {GUARD_SECONDS} s")

    signal.signal(signal.SIGALRM, give_up)
    answers = []
    for guard in sorted(HARNESS.glob("guards/*.py")):
        signal.alarm(GUARD_SECONDS)
        with redirect_stdout(sys.stderr):
            answer = ask(guard, json.dumps(event))
        signal.alarm(0)
        if answer["action"] == "rewind":
            answer["action"] = INSTEAD_OF_REWIND[event["event"]]
        if answer["action"] != "allow":
            answers.append({**answer, "text": answer["text"][:LONGEST_NOTE]})
    return answers


def decide(hook_event: str, answers: list[dict[str, str]]) -> Json:
    event, actions = EVENT_NAMES[hook_event], {answer["action"] for answer in answers}
    texts = [answer["text"] for answer in answers if answer["action"] != "error"]
    text = "\n\n".join(filter(None, [*texts, "Stop now." if "finish" in actions else ""]))
    errors = [f"The guard {a['guard']} failed: {a['text']}" for a in answers if a["action"] == "error"]
    decision: Json = {"systemMessage": "\n".join(errors)} if errors else {}
    if event == "before_finish":
        if texts and "finish" not in actions:
            decision.update(decision="block", reason=text or "You have not finished yet.")
    elif event == "before_tool" and actions & {"block", "finish"}:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": f"Blocked: {text}"}
        decision["hookSpecificOutput"] = {"hookEventName": hook_event, **denial}
    elif text:
        decision["hookSpecificOutput"] = {"hookEventName": hook_event, "additionalContext": text}
    return decision


if __name__ == "__main__":
    main()
