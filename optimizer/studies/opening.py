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
"""The terminal adds the bill and where the files are, and the whole must stay within 300 words."""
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
        cost=" ".join([*_cost_a_task(found, leads), _cost_in_all(found.result), *_reuse(records)]),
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
        subject = f"For {each.arm.name}, the difference" if len(leads) > 1 else "The difference"
        ends = span(gain, "+z.1f")
        if ends:
            why = f"95% interval {ends}"
        else:
            why = (
                "the same on every kind of task" if each.is_clear else "too few or too similar tasks to tell"
            )
        finding = "is unlikely to be chance" if each.is_clear else "may be chance"
        picked = f", allowing for {each.among} comparisons" * (each.among > 1)
        if abs(gain.mean) < TIE:
            yield f"{subject} is zero here, which need not hold on other tasks ({why})."
        else:
            ours, theirs = each.scores
            yield f"{subject} between {ours} and {theirs} ({gain.mean:+.1f}; {why}) {finding}{picked}."
    if not leads:
        return
    ranking, gain = found.result.ranking, leads[0].difference.gain
    if ranking and ranking.shipped.reversed and leads[0].is_clear and not ranking.shipped.survives_interval:
        yield "That it started behind may be chance."
    yield f"This rests on {counted(gain.tasks, 'task')} of {counted(gain.families, 'kind')}."


def _cautions(found: Found, records: Records) -> Iterator[str]:
    loops = {each.arm.id for each in found.compared if each.is_loops_gain}
    reruns = [each for each in found.about("control") if each.against.method.does == "reruns"]
    if control := min(reruns, key=lambda each: found.plan.arms.index(each.arm), default=None):
        ratio, budget = cost_ratio(control.difference), "that cost less"
        if ratio and ratio[0].mean <= 1 / _MATCHED:
            budget = f"that were given as {'much money' if ratio[1] == 'money' else 'many tokens'}"
        verb = {"higher": "beat", "lower": "lost to"}.get(control.claim.verdict, "did not clearly beat")
        who = f" ({control.arm.name})" * (len(loops) > 1 and control.arm.name != "optimized")
        yield f"Optimizing{who} {verb} plain reruns {budget}."
    runs = [record for id in loops for record in records[id] if not record.failure]
    if failed := sum(record.editor_failed for record in runs):
        yield f"The editor gave no usable answer in {failed} of {len(runs)} optimizations."
    if any(arm.settings.use_grading for arm in found.plan.arms):
        yield "The runs used the tasks' own grading, which also scores them, so gains are overstated."


def _cost_a_task(found: Found, leads: Sequence[Compared]) -> Iterator[str]:
    loops = [each for each in leads if each.arm.method.does == "optimize" and each.claim.topic != "ablation"]
    loops = loops or [each for each in found.compared if each.is_loops_gain][:1]
    if priced := [(each, both) for each in loops if (both := costs(each.difference))]:
        amounts = [
            both[0] + " tokens" * both[1].endswith("tokens") + f" ({each.arm.name})" * (len(priced) > 1)
            for each, both in priced
        ]
        last, (_, plain) = priced[-1]
        other = " of the strong model" * (last.against.model != last.arm.model)
        yield f"Optimizing a task cost {' or '.join(amounts)}, against {plain} for a plain run{other}."
    ranking = found.result.ranking
    if ranking and (runs := ranking.break_even.runs) and (unseen := ranking.frozen.after):
        sure = unseen.gain.low is not None and unseen.gain.low >= -TIE
        counting = " in tokens" * (ranking.break_even.unit == "tokens")
        if runs == "never":
            yield f"Using the learned harness instead never repays that{counting}."
        else:
            proviso = "" if sure else ", if it is really no worse"
            when = f"after {counted(runs, 'run')}{proviso}"
            yield f"Using the learned harness instead repays that{counting} {when}."


def _cost_in_all(result: StudyResult) -> str:
    grading = ", without grading" * bool(result.grading_tokens)
    # Runs with no score are paid for but not billed, and the records of earlier releases have only the bill.
    usd = result.usd if result.spent_usd is None and result.tokens.total else result.spent_usd
    if not (usd or result.usd):
        money = "; prices are unknown" if None in (usd, result.usd) else " and cost no money"
        return f"The study used {counted(result.spent_tokens, 'token')}{money}{grading}."
    is_less = (result.usd or 0) > (usd or 0) and dollars(result.usd) != dollars(usd)
    alone = f" ({dollars(result.usd)} without sharing runs)" if is_less else ""
    return f"The study cost {dollars(usd)}{grading}{alone}."


def _reuse(records: Records) -> Iterator[str]:
    if reused := sum(record.reused for own in records.values() for record in own):
        yield f"That leaves out {counted(reused, 'run')} taken from an earlier study."
