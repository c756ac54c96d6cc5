"""What earlier studies tell of one that is planned: what its runs cost, and which need not be made."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from optimizer.studies.arms import Arm
from optimizer.studies.folder import Record, StudyFolder
from optimizer.studies.plan import Plan
from optimizer.studies.reuse import in_effect, is_reusable


class Cost(NamedTuple):
    tokens: float
    usd: float | None


class Pilot:
    def __init__(self, plan: Plan, out: Path | None) -> None:
        """It reads the studies that the plan reuses, and what `out` holds of the plan itself."""
        self._plan = plan
        # Both are by the id of the planned arm.
        self._records: defaultdict[str, list[Record]] = defaultdict(list)
        self._seeds: defaultdict[str, set[int]] = defaultdict(set)
        for path in plan.reuse:
            self._read(StudyFolder(path), resumed=False)
        if out and (own := StudyFolder(out)).plan_file.is_file():
            self._read(own, resumed=own.plan().is_same_study(plan))

    def _read(self, folder: StudyFolder, *, resumed: bool) -> None:
        earlier, planned = folder.plan(), {arm.id: _kind(self._plan, arm) for arm in self._plan.arms}
        kinds = {arm.id: _kind(earlier, arm) for arm in earlier.arms}
        for group in earlier.groups():
            for arm in group.arms:
                if (record := folder.record(group, arm)).failure:
                    continue
                is_taken = resumed or is_reusable(folder.run(group, arm.id))
                for id in (id for id, kind in planned.items() if kind == kinds[arm.id]):
                    self._records[id].append(record)
                    if is_taken:
                        self._seeds[id].add(group.seed_for(arm))

    def cost(self, arm: Arm) -> Cost | None:
        """The mean for one run."""
        if not (records := self._records[arm.id]):
            return None
        prices = [record.row.usd for record in records]
        usd = None if None in prices else fmean(price or 0 for price in prices)
        return Cost(fmean(record.tokens.total for record in records), usd)

    def reusable(self) -> Counter[str]:
        """How many runs of each arm have been made already."""
        runs = ((group, arm) for group in self._plan.groups() for arm in group.arms)
        return Counter(arm.id for group, arm in runs if group.seed_for(arm) in self._seeds[arm.id])


def _kind(plan: Plan, arm: Arm) -> tuple[object, ...]:
    """Equal for arms that treat a task in the same way, whatever they are called."""
    method = arm.method
    settings = in_effect(arm.settings, editing=method.does in ("optimize", "reruns"))
    source = next((_kind(plan, each) for each in plan.arms if each.id == arm.source), None)
    return method.does, method.stock, method.without, arm.harness.hash, settings, source
