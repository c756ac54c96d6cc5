"""Find the support tickets whose first reply came late, from a stream of events."""

import json
from datetime import UTC, datetime, time, timedelta, timezone
from random import Random

from office_tasks.suite.content import csv_text, lines_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import month_start, sorted_table
from office_tasks.suite.starter._data import codes, people, pick, shuffled
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
events.jsonl is this week's export from the help desk, and targets.csv gives the minutes that we allow \
ourselves for a first reply at each priority. A ticket's wait is the time from its opening to the earliest \
reply by one of our agents; customers' replies, automatic replies and internal notes do not count. Use the \
priority that the ticket was opened with. Leave out tickets that no agent has replied to, and tickets \
marked as spam at any time. Write late.csv with the columns ticket, priority and wait_minutes (a whole \
number), one row for each ticket whose wait is longer than its target. Put the longest wait first, and \
break ties by ticket id."""
DRIFTS = ("time zones", "renamed field", "new kind of author")

Event = tuple[int, dict[str, str]]
"""The minutes since the ticket was opened, and what happened."""


def generate(rng: Random, drift: str | None) -> Instance:
    start, agents = datetime.combine(month_start(rng), time(), UTC), people(rng, 8)
    targets = {"urgent": pick(rng, 15, 30), "high": pick(rng, 60, 90), "normal": 240, "low": 480}
    time_field = "timestamp" if drift == "renamed field" else "at"
    lines, late, with_spam = [], [], []
    for ticket in codes(rng, "T", rng.randint(250, 400)):
        opened, priority = start + timedelta(minutes=rng.randrange(7 * 1440)), rng.choice(list(targets))
        wait = rng.randint(3, targets[priority] * 4 // 3)
        answered, spam = rng.random() < 0.92, rng.random() < 0.08
        events: list[Event] = [(0, {"event": "opened", "priority": priority})]
        if drift == "new kind of author" and rng.random() < 0.5:
            events.append((1, {"event": "reply", "role": "bot", "author": "Auto-responder"}))
        if rng.random() < 0.3:
            events.append((rng.randrange(1, wait), {"event": "reply", "role": "customer"}))
        if rng.random() < 0.3:
            note = {"event": "note", "role": "agent", "author": rng.choice(agents)}
            events.append((rng.randrange(1, wait), note))
        if answered:
            times = [wait, *(wait + rng.randint(5, 900) for _ in range(rng.randrange(3)))]
            events += [
                (at, {"event": "reply", "role": "agent", "author": rng.choice(agents)}) for at in times
            ]
        if spam:
            events.append((wait + rng.randint(1, 60), {"event": "marked_spam"}))
        for minutes, event in events:
            zone = timezone(timedelta(hours=pick(rng, -5, 0, 2) if drift == "time zones" else 0))
            stamp = (opened + timedelta(minutes=minutes)).astimezone(zone).isoformat().replace("+00:00", "Z")
            lines.append(json.dumps({"ticket": ticket, time_field: stamp, **event}))
        if answered and wait > targets[priority]:
            with_spam.append((ticket, priority, wait))
            if not spam:
                late.append(with_spam[-1])
    inputs = {
        "events.jsonl": lines_text(shuffled(rng, lines)),
        "targets.csv": csv_text([("priority", "target_minutes"), *targets.items()]),
    }
    right, wrong = (sorted(rows, key=lambda row: (-row[2], row[0])) for rows in (late, with_spam))
    job = Job(INSTRUCTION, inputs, "late.csv")
    return sorted_table(job, "ticket,priority,wait_minutes", right, wrong=wrong)
