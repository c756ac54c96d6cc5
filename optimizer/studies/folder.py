"""The folder that holds everything about one study.

study.json             the plan
result.json            a StudyResult
results.csv            a row for each run on the study's tasks
unseen.csv             a row for each run on an unseen instance
charts/, tables/       the figures and tables of the page, as files
runs/GROUP/ARM/        an ordinary run folder
runs/GROUP/ARM.json    its Record, kept outside it because it holds scores
runs/GROUP/grading.db  the grader's own ledger
libraries/             a copy of the frozen library, and each stream's own
shared/                rollouts that arms have in common, until the study is complete
"""

from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from optimizer.models.ledger import Tokens
from optimizer.rollouts.folder import RunFolder
from optimizer.studies import PLAN_FILE
from optimizer.studies.arms import Arm
from optimizer.studies.plan import Plan, RunGroup
from optimizer.studies.results import ResultRow
from optimizer.support.json_files import read_json, write_json

UNSEEN_FILE = "unseen.csv"
NOT_RUN = "It has not been run."


class Record(BaseModel, frozen=True):
    """What came of one arm on one task."""

    version: Literal[1] = 1
    row: ResultRow
    failure: str | None = None
    """Why the row has no score."""
    tokens: Tokens = Tokens()
    spent_tokens: int = 0
    spent_usd: float | None = None
    """Both are without the rollouts that another arm paid for."""
    reused: bool = False
    """The run was taken from an earlier study."""
    grading_tokens: int = 0
    rollouts: int = 0
    distinct_rollouts: int = 0
    harness: str = ""
    """The hash of the harness that the run ended with."""
    editor_failed: bool = False
    failed_roles: tuple[str, ...] = ()


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.plan_file = self.path / PLAN_FILE
        self.result = self.path / "result.json"
        self.shared = self.path / "shared"
        self.frozen_library = self.path / "libraries" / "frozen.db"

    def publishing(self) -> FileLock:
        """Held while the result, tables or page are written, which `report` may do beside a live study."""
        return FileLock(self.path / ".report.lock")

    def plan(self) -> Plan:
        return read_json(self.plan_file, Plan)

    def group(self, group: RunGroup) -> Path:
        return self.path / "runs" / group.id

    def library(self, group: RunGroup) -> Path:
        return self.frozen_library.with_stem(group.stream) if group.stream else self.frozen_library

    def run(self, group: RunGroup, arm_id: str) -> RunFolder:
        return RunFolder(self.group(group) / arm_id)

    def save(self, group: RunGroup, arm: Arm, record: Record) -> None:
        write_json(self.group(group) / f"{arm.id}.json", record)

    def gaps(self, plan: Plan) -> int:
        """How many runs have no score."""
        return sum(bool(self.record(group, arm).failure) for group in plan.groups() for arm in group.arms)

    def record(self, group: RunGroup, arm: Arm) -> Record:
        path = self.group(group) / f"{arm.id}.json"
        return read_json(path, Record) if path.exists() else unscored(group, arm, NOT_RUN)


def unscored(group: RunGroup, arm: Arm, failure: str) -> Record:
    task = group.task_for(arm)
    row = ResultRow(
        model=arm.model,
        harness=arm.name,
        task=task.name,
        family=task.family,
        run=group.run,
        score=None,
        status="missing",
    )
    return Record(row=row, failure=failure)
