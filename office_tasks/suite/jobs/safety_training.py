"""List the staff who are due a refresher course, in Excel."""

from datetime import date, timedelta
from random import Random

from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import month_start, sorted_table, weighted
from office_tasks.suite.starter._data import codes, people, shuffled
from office_tasks.suite.starter._job import Job, workbook_bytes

INSTRUCTION = """\
In hr.xlsx, the Staff sheet lists our people and the date of each one's next site visit, and the Courses \
sheet lists their attempts at the fire course. Anyone going on site must have passed it no more than 365 \
days before the visit. Please make due.xlsx with one sheet and the columns staff_id, name and last_passed, \
listing everyone whose latest pass is too old or who has never passed, sorted by staff_id. Leave out \
people with no visit planned. Give last_passed as YYYY-MM-DD, or the word never."""
DRIFTS = ("new result", "new date format", "reordered columns")


def generate(rng: Random, drift: str | None) -> Instance:
    today, count = month_start(rng), rng.randint(150, 190)
    results = {"passed": 7, "failed": 2, "passed on resit": 2 if drift == "new result" else 0}
    staff: list[list[object]] = [["staff_id", "name", "next_visit"]]
    attempts: list[list[object]] = []
    right: list[list[object]] = []
    wrong: list[list[object]] = []
    for code, name in zip(codes(rng, "S", count), people(rng, count), strict=True):
        visit = today + timedelta(rng.randrange(1, 45)) if rng.random() < 0.88 else None
        staff.append([code, name, visit])
        taken = {
            today - timedelta(age): weighted(rng, results) for age in rng.sample(range(900), rng.randrange(6))
        }
        for day, result in taken.items():
            attempts.append([code, f"{day:%d.%m.%Y}" if drift == "new date format" else day, result])
        passes = [day for day, result in taken.items() if result != "failed"]
        for rows, days in ((right, passes), (wrong, list(taken))):
            if visit and (visit - max(days, default=date.min)).days > 365:
                rows.append([code, name, str(max(days)) if days else "never"])
    courses: list[list[object]] = [["staff_id", "taken_on", "result"], *shuffled(rng, attempts)]
    if drift == "reordered columns":
        courses = [[day, result, code] for code, day, result in courses]
    job = Job(INSTRUCTION, {"hr.xlsx": workbook_bytes({"Staff": staff, "Courses": courses})}, "due.xlsx")
    return sorted_table(job, "staff_id,name,last_passed", right, wrong=wrong)
