"""Count each service's errors in a week's log."""

from collections import Counter
from datetime import datetime, time, timedelta
from random import Random

from office_tasks.suite.content import lines_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import month_start, weighted
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
For the weekly reliability meeting, count how many entries each service logged in app.log at level ERROR \
or at any more severe level. Write errors.json: one JSON object that maps the name of each service, \
without the brackets, to its count. Leave out services that have no such entry."""
DRIFTS = ("new time format", "new level")
SERVICES = ("auth", "billing", "cart", "catalog", "gateway", "mailer", "payments", "search", "shipping")
MESSAGES = {
    "DEBUG": ("cache lookup took {}ms", "pool holds {} connections"),
    "INFO": ("request {} served", "job {} finished", "job {} succeeded after an earlier ERROR"),
    "WARNING": ("slow query took {}ms", "retrying request {}"),
    "ERROR": ("request {} failed: connection refused", "job {} timed out"),
    "FATAL": ("worker {} ran out of memory",),
}


def generate(rng: Random, drift: str | None) -> Instance:
    moment, services = datetime.combine(month_start(rng), time()), rng.sample(SERVICES, 7)
    levels = {"DEBUG": 15, "INFO": 60, "WARNING": 13, "ERROR": 12, "FATAL": 3 if drift == "new level" else 0}
    stamp = "%Y-%m-%dT%H:%M:%SZ" if drift == "new time format" else "%Y-%m-%d %H:%M:%S"
    lines: list[str] = []
    errors: Counter[str] = Counter()
    mentions: Counter[str] = Counter()
    for _ in range(rng.randint(1200, 2000)):
        moment += timedelta(seconds=rng.randrange(600))
        level = weighted(rng, levels)
        severe = level in ("ERROR", "FATAL")
        # The first service has a clean week.
        service = rng.choice(services[1:] if severe else services)
        message = rng.choice(MESSAGES[level]).format(rng.randrange(10, 9000))
        lines.append(f"{moment:{stamp}} {level} [{service}] {message}")
        if severe:
            errors[service] += 1
        if "ERROR" in lines[-1]:
            mentions[service] += 1
    return Job(INSTRUCTION, {"app.log": lines_text(lines)}, "errors.json").json(
        dict(errors), wrong=dict(mentions), candidates=[errors, mentions]
    )
