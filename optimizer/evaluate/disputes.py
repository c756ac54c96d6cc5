"""What rivals disagree on, where nothing settled it."""

import asyncio
from collections.abc import Sequence

from optimizer.evaluate.evaluator import Evaluator
from optimizer.evaluate.sources.judge import Dispute
from optimizer.support.text import one_line
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.types import Rollout

_MOST_DISPUTES = 5


async def open_disputes(evaluator: Evaluator, winner: Rollout, pool: Sequence[Rollout]) -> list[Dispute]:
    """The judge's open points; or, where no source vouches for the winner, how its rivals' files differ."""
    content = evaluator.agreement.content
    alike = [each for each in pool if await content(each) == await content(winner)]
    if judged := [j for each in alike for j in evaluator.judgements(each) if not j.ignored]:
        return list({dispute.point: dispute for each in judged for dispute in each.disputes}.values())
    if await evaluator.basis(winner) != "unverified":
        return []
    rivals = {await content(each): each for each in reversed(pool) if await evaluator.delivered(each)}
    disputes = []
    for rival in reversed([each for each in rivals.values() if each not in alike]):
        for file in (await asyncio.to_thread(contrast, winner, rival)).files:
            if (
                file.status == "changed"
                and file.path in winner.deliverables
                and file.path in rival.deliverables
            ):
                said = {winner.id: _side(file.diff, "-"), rival.id: _side(file.diff, "+")}
                disputes.append(Dispute(point=file.path, said=said))
    return disputes[:_MOST_DISPUTES]


def _side(diff: str, sign: str) -> str:
    lines = [line[1:] for line in diff.splitlines() if line.startswith(sign)]
    return one_line(" / ".join(lines), 160) or "(nothing that the other lacks)"
