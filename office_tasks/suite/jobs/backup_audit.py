"""Find the servers that went nights without a backup, from a folder of nightly reports."""

import itertools
from datetime import timedelta
from random import Random

from office_tasks.suite.content import csv_text, lines_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import month_start, weighted
from office_tasks.suite.starter._data import pick, shuffled
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
The reports folder has one backup report for each of the last 28 nights, numbered in order, and \
servers.csv lists our servers. A server is covered on a night if at least one of its attempts in that \
report completed; if they all failed, or it is not in the report, it missed that night. Ignore retired \
servers. Write gaps.json: a list with one object for each server that missed two or more nights in a row, \
sorted by server name. Each object has the keys server (spelt as in servers.csv), missed (nights missed in \
all), longest_gap (the most nights missed in a row) and last_good (the date of the last report that \
covered it, as YYYY-MM-DD, or null if none did)."""
DRIFTS = ("qualified names", "new date format", "new result")
NIGHTS = 28


def generate(rng: Random, drift: str | None) -> Instance:
    first = month_start(rng) + timedelta(rng.randrange(28))
    days = [first + timedelta(night) for night in range(NIGHTS)]
    names = [f"{role}{number:02}" for role in ("app", "db", "files", "web") for number in range(1, 30)]
    servers = sorted(rng.sample(names, rng.randint(40, 55)))
    dead, *retired = rng.sample(servers, 5)
    good = {"completed": 3, "completed with warnings": 1 if drift == "new result" else 0}
    suffix = ".example.net" if drift == "qualified names" else ""
    reports: list[list[tuple[int, str]]] = [[] for _ in days]
    gaps = []
    for server in servers:
        risk = 1 if server == dead else 0.7 if server in retired else pick(rng, 0.02, 0.1, 0.3)
        covered = [rng.random() >= risk for _ in days]
        for report, success in zip(reports, covered, strict=True):
            results = ["failed"] * (pick(rng, 0, 0, 0, 0, 1) if success else rng.randrange(3))
            results += [weighted(rng, good)] if success else []
            for minute, result in zip(sorted(rng.sample(range(300), len(results))), results, strict=True):
                shown = server.upper() if rng.random() < 0.1 else server
                detail = (
                    pick(rng, "disk full", "timed out") if result == "failed" else f"{rng.randint(2, 900)} GB"
                )
                report.append(
                    (minute, f"{minute // 60:02}:{minute % 60:02} | {shown}{suffix} | {result} | {detail}")
                )
        longest = max(
            (len(list(run)) for success, run in itertools.groupby(covered) if not success), default=0
        )
        if longest >= 2:
            last = max(map(str, itertools.compress(days, covered)), default=None)
            gaps.append(
                {"server": server, "missed": covered.count(False), "longest_gap": longest, "last_good": last}
            )
    states = [(server, "retired" if server in retired else "live") for server in shuffled(rng, servers)]
    inputs = {"servers.csv": csv_text([("server", "state"), *states])}
    for number, (day, report) in enumerate(zip(days, reports, strict=True), 1):
        title = (
            f"Backup report for {day:%d/%m/%Y}" if drift == "new date format" else f"Backup report for {day}"
        )
        body = [line for _, line in sorted(report)]
        inputs[f"reports/night-{number:02}.txt"] = lines_text([title, "", *body, "", f"{len(body)} attempts"])
    right = [gap for gap in gaps if gap["server"] not in retired]
    return Job(INSTRUCTION, inputs, "gaps.json").json(right, wrong=gaps, candidates=[*right, *gaps])
