"""How every report of a study opens: what was found, how far to trust it, what it cost, and one table."""

from collections.abc import Iterator, Sequence

from optimizer.studies.comparisons import Compared, line
from optimizer.studies.figures import cost_ratio, costs, span
from optimizer.studies.found import Found
from optimizer.studies.outcome import Opening, StudyResult
from optimizer.studies.remarks import Records
from optimizer.studies.statistics.table import TIE
from optimizer.studies.summary import summarize
from optimizer.support.text import counted, dollars, one_line

_MOST_WORDS = 270
"""Of 300. The terminal adds the bill and where the files are."""
_MOST_LINES = 8
_MATCHED = 0.9
"""Reruns that got less than this share of the loop's cost are not called equal in cost."""


def opening(found: Found, records: Records, stopped: str | None) -> Opening:
    (headline, *sentences), leads = found.finding()
    trust = [*_gaps(found.result, stopped), *_chance(found, leads), *_cautions(found, records)]
    is_clear = [each.is_clear for each in leads]
    draft = Opening(
        headline=headline,
        found=" ".join(sentences),
        trust=" ".join(trust),
        cost=" ".join([*_cost_a_task(found, leads), _cost_in_all(found.result)]),
        certainty="clear" if is_clear and all(is_clear) else "mixed" if any(is_clear) else "unclear",
        lines=tuple(line(each, found.plan, found.names) for each in found.compared),
        shown=min(len(found.compared), _MOST_LINES),
    )
    while draft.shown > 1 and len(summarize(draft).split()) > _MOST_WORDS:
        draft = draft.model_copy(update={"shown": draft.shown - 1})
    return draft


def _gaps(result: StudyResult, stopped: str | None) -> Iterator[str]:
    if result.missing:
        runs = result.analysis.rows + (result.unseen_analysis.rows if result.unseen_analysis else 0)
        yield f"The study is incomplete: {len(result.missing):,} of {runs:,} runs have no score."
        if stopped:
            yield f"It stopped early, because {stopped}."
        yield f"The first gap: {one_line(result.missing[0].reason, 160)}"


def _chance(found: Found, leads: Sequence[Compared]) -> Iterator[str]:
    for each in leads:
        gain = each.difference.gain
        subject = f"{each.arm.name}'s difference" if len(leads) > 1 else "The difference"
        ends = span(gain, "+z.1f")
        why = f"95% interval {ends}" if ends else "too few or too similar tasks for an interval"
        if each.is_clear:
            why = why if ends else "every family of tasks showed it"
        if abs(gain.mean) < TIE:
            yield f"{subject} is zero, but may not be on other tasks ({why})."
        else:
            finding = "is unlikely to be chance" if each.is_clear else "may be chance"
            yield f"{subject} of {gain.mean:+.1f} points {finding} ({why})."
    if not leads:
        return
    ranking, gain = found.result.ranking, leads[0].difference.gain
    if ranking and ranking.shipped.reversed and leads[0].is_clear and not ranking.shipped.survives_interval:
        yield "That it started behind may be chance."
    tasks = f"{counted(gain.tasks, 'task')} of {counted(gain.families, 'kind')}"
    picked = leads[0].claim.topic in ("ablation", "sensitivity") and len(found.about(leads[0].claim.topic))
    yield f"This rests on {tasks}{f', and is picked from {picked} comparisons' * (picked > 1)}."


def _cautions(found: Found, records: Records) -> Iterator[str]:
    loops = {each.arm.id for each in found.compared if each.is_loops_gain}
    reruns = (each for each in found.about("control") if each.against.method.does == "reruns")
    if control := next(reruns, None):
        ratio = cost_ratio(control.difference)
        matched = ratio and ratio[0].mean <= 1 / _MATCHED
        budget = f"at least as much {'money' if ratio and ratio[1] == 'money' else 'work'}"
        verb = {"higher": "beat", "lower": "lost to"}.get(control.claim.verdict, "did not clearly beat")
        who = control.arm.name if len(loops) > 1 and not found.plan.weak else "Optimizing"
        yield f"{who} {verb} plain reruns (best-of-n) that {f'had {budget}' if matched else 'cost less'}."
    runs = [record for id in loops for record in records[id] if not record.failure]
    if failed := sum(record.editor_failed for record in runs):
        yield f"The editor gave no usable answer in {failed} of {len(runs)} optimizations."
    if any(arm.settings.use_grading for arm in found.plan.arms):
        yield "The runs used the tasks' own grading, which also scores them, so gains are overstated."


def _cost_a_task(found: Found, leads: Sequence[Compared]) -> Iterator[str]:
    loops = [each for each in leads if each.arm.method.does == "optimize" and each.claim.topic != "ablation"]
    for each in loops or [each for each in found.compared if each.is_loops_gain][:1]:
        if both := costs(each.difference):
            who = each.arm.name if len(loops) > 1 else "Optimizing"
            unit = " tokens" * both[1].endswith("tokens")
            other = f" of {found.names.spoken(each.against.model)}" * (each.against.model != each.arm.model)
            against = f", against {both[1]} for a plain run{other}" * (each is (loops or [each])[-1])
            yield f"{who} cost {both[0]}{unit} a task{against}."
    ranking = found.result.ranking
    if ranking and (runs := ranking.break_even.runs) and (unseen := ranking.frozen.after):
        sure = unseen.gain.low is not None and unseen.gain.low >= -TIE
        if runs == "never":
            yield "Using the learned harness instead never repays that."
        else:
            proviso = "" if sure else ", if it is really no worse"
            yield f"Using the learned harness instead repays that after {counted(runs, 'run')}{proviso}."


def _cost_in_all(result: StudyResult) -> str:
    grading = ", without grading" * bool(result.grading_tokens)
    if not result.usd:
        money = "; prices are unknown" if result.usd is None else " and cost no money"
        return f"The study used {counted(result.spent_tokens, 'token')}{money}{grading}."
    billed = dollars(result.usd)
    spent = billed if result.spent_usd is None else dollars(result.spent_usd)
    return f"The study cost {spent}{grading}{f' ({billed} had no runs been shared)' * (spent != billed)}."
