"""Choosing the deliverable among all rollouts, the reference too."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from zipfile import BadZipFile, ZipFile

from optimizer.loop.agreement import Group, grouped, is_confirmed
from optimizer.loop.faults import HARD, disqualification, doubts
from optimizer.loop.judge import judge
from optimizer.loop.records import Attempt, Judgement, Selection, has_proven_edit, kept_edits
from optimizer.rollouts.run import Run
from optimizer.trajectory.types import Rollout


async def select(run: Run, pool: Sequence[Rollout]) -> Selection:
    """The pool starts with the reference."""
    if not run.recipe.select:
        return Selection(winner=pool[-1].id, reason="This recipe ships the last rollout unchecked.")
    disqualified = {rollout.id: why for rollout in pool if (why := disqualification(rollout))}
    qualified = [rollout for rollout in pool if rollout.id not in disqualified]
    if not qualified:
        reason = "Every rollout has a hard fault; this one has the least."
        return Selection(winner=min(pool, key=_damage).id, reason=reason, disqualified=disqualified)
    groups = await asyncio.to_thread(grouped, qualified)
    best, *challengers = sorted(groups, key=lambda group: (group[0] is not pool[0], _weakness(group)))
    reason = "No other rollout was clearly better." if challengers else _unopposed(qualified, pool)
    judgements: list[Judgement] = []
    for challenger in challengers:
        # A small judge breaks ties only. Once it has contradicted itself, it is going by position.
        tied = _weakness(challenger) == _weakness(best) and not any(map(is_confirmed, groups))
        useless = not run.profiles.judge.judges and (not tied or any(each.ignored for each in judgements))
        if not useless:
            judgements.append(await judge(run, best[0], challenger[0]))
        preferred = None if useless else judgements[-1].preferred
        if preferred == challenger[0].id:
            best, reason = challenger, "The judge preferred it, in both orders."
        elif preferred is None and _weakness(challenger) < _weakness(best):
            fewer_doubts = _weakness(challenger)[0] < _weakness(best)[0]
            why = "it has fewer signals against it" if fewer_doubts else "more rollouts agree with it"
            best, reason = challenger, f"The judge did not decide, and {why}."
    if challengers and not run.profiles.judge.judges and not judgements:
        why = (
            "Two rollouts with no fault agree on it"
            if is_confirmed(best)
            else "Signals and agreement favour it"
        )
        reason = f"{why}; the judge is too small to overrule that."
    if best[0] is pool[0]:
        reformatted = [
            each for each in best[1:] if _has_proven_edit(run, each) and _parts(each) != _parts(best[0])
        ]
        if reformatted:
            reason = "It has the reference's text, in formatting that a helpful edit changed."
        best = reformatted or best[:1]
    winner = max(best, key=lambda each: (each.stage == "final", -doubts(each), _proven(run, each)))
    return Selection(winner=winner.id, reason=reason, disqualified=disqualified, judgements=tuple(judgements))


def _proven(run: Run, rollout: Rollout) -> int:
    return len(kept_edits(run.folder, run.folder.load(Attempt, rollout.id)))


def _has_proven_edit(run: Run, rollout: Rollout) -> bool:
    return has_proven_edit(run.folder, run.folder.load(Attempt, rollout.id))


def _parts(rollout: Rollout) -> set[tuple[str, str, int]]:
    """Checksums of the parts of its office files, which hold the formatting that text does not show."""
    parts = set()
    for name in rollout.deliverables:
        with suppress(BadZipFile), ZipFile(rollout.files / name) as package:
            parts |= {(name, p.filename, p.CRC) for p in package.infolist() if "docProps/" not in p.filename}
    return parts


def _weakness(group: Group) -> tuple[int, int]:
    return min(map(doubts, group)), -len(group)


def _damage(rollout: Rollout) -> tuple[bool, bool, int]:
    hard = [signal.kind for signal in rollout.signals if signal.kind in HARD]
    return not (rollout.deliverables or rollout.deleted), "missing_deliverable" in hard, len(hard)


def _unopposed(qualified: Sequence[Rollout], pool: Sequence[Rollout]) -> str:
    if len(qualified) > 1:
        return "Every rollout with a usable deliverable has the same content."
    return "It alone has a usable deliverable." if len(pool) > 1 else "It is the only rollout."
