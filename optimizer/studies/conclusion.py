"""Turning a study's records into its tables and its answer."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import get_args

from optimizer.disclosure import DisclosureCard, disclosure_card
from optimizer.loop.records import rollouts_of
from optimizer.models.ledger import Bill, total_bill
from optimizer.rollouts.folder import RunFolder
from optimizer.studies.analysis import Analysis, analyze_rows
from optimizer.studies.arms import Arm, Topic
from optimizer.studies.claims import FULL_MARKS, claim, name_of, rival_claims, split_sentence, splits
from optimizer.studies.comparisons import Compared, in_order
from optimizer.studies.folder import UNSEEN_FILE, Record, StudyFolder
from optimizer.studies.found import Found
from optimizer.studies.names import Names
from optimizer.studies.opening import opening
from optimizer.studies.outcome import ArmSummary, Missing, StudyResult
from optimizer.studies.plan import Plan
from optimizer.studies.ranking import rank, ranking_sentences
from optimizer.studies.remarks import Records, notes, pool_sentences, rerun_sentences
from optimizer.studies.results import RESULTS_FILE, write_results
from optimizer.studies.summary import summarize
from optimizer.support.json_files import read_json, write_json
from optimizer.trajectory.metrics import recovery


def conclude(folder: StudyFolder, plan: Plan, stopped: str | None) -> StudyResult:
    with folder.publishing():
        if released := _released_result(folder, plan):
            return released.model_copy(update={"out": folder.path})
        write_json(folder.result, result := _gather(folder, plan, stopped))
    if not result.missing:
        shutil.rmtree(folder.shared, ignore_errors=True)
    return result


def current_result(folder: StudyFolder, plan: Plan) -> StudyResult:
    """The stored result, or a new one if runs have been scored since. The caller holds `publishing`."""
    if folder.result.exists():
        stored = read_json(folder.result, StudyResult)
        if stored.opening and (not stored.missing or len(stored.missing) == folder.gaps(plan)):
            return stored
    result = _gather(folder, plan, None)
    if not _released_result(folder, plan):
        write_json(folder.result, result)
    return result


def _released_result(folder: StudyFolder, plan: Plan) -> StudyResult | None:
    """A study that an earlier release finished keeps its result.json. Only its reports are put anew."""
    if plan.version > 1 or not folder.result.exists():
        return None
    stored = read_json(folder.result, StudyResult)
    return None if stored.opening or stored.missing else stored


def _gather(folder: StudyFolder, planned: Plan, stopped: str | None) -> StudyResult:
    names = Names(planned)
    plan, records = names.published, _records(folder, planned, names)
    arms = {arm.id: arm for arm in plan.arms}
    everything = [record for own in records.values() for record in own]
    rows = {id: [record.row for record in own] for id, own in records.items()}
    analysis = _table(folder, plan, records, unseen=False)
    assert analysis
    pairs = sorted((p for p in plan.pairs if rows[p.arm]), key=lambda pair: get_args(Topic).index(pair.topic))
    claims = [*((pair, claim(pair, arms, rows)) for pair in pairs), *rival_claims(plan, rows)]
    ranking, parts = rank(plan, rows), tuple(splits(plan.pairs, arms, rows))
    missing = tuple(
        Missing(arm=name_of(arms[id]), task=record.row.task, run=record.row.run, reason=record.failure)
        for id, own in records.items()
        for record in own
        if record.failure
    )
    tokens, usd = _bill([record for record in everything if not record.failure])
    prices = [record.spent_usd for record in everything if record.spent_tokens]
    result = StudyResult(
        study=plan.name,
        status="incomplete" if missing else "completed",
        answer=(),
        findings=(
            *(ranking_sentences(ranking) if ranking else ()),
            *map(split_sentence, parts),
            *rerun_sentences(plan, records),
            *pool_sentences(plan, analysis),
            *(each.sentence for _, each in claims if each.topic == "noise" and each.difference),
        ),
        summary="",
        out=folder.path,
        arms=tuple(_summary(folder, arm, records[arm.id]) for arm in plan.arms if records[arm.id]),
        claims=tuple(each for _, each in claims),
        ranking=ranking,
        splits=parts,
        analysis=analysis,
        unseen_analysis=_table(folder, plan, records, unseen=True),
        missing=missing,
        notes=tuple(notes(plan, names, records)),
        tokens=tokens,
        usd=usd,
        spent_tokens=sum(record.spent_tokens for record in everything),
        spent_usd=None if None in prices else sum(filter(None, prices)),
        grading_tokens=sum(record.grading_tokens for record in everything),
    )
    measured = [Compared(arms[p.arm], arms[p.against], c, c.difference) for p, c in claims if c.difference]
    told = opening(Found(plan, names, result, in_order(plan, measured)), records, stopped)
    return result.model_copy(update={"opening": told, "answer": told.paragraphs, "summary": summarize(told)})


def _records(folder: StudyFolder, plan: Plan, names: Names) -> Records:
    records: dict[str, list[Record]] = {arm.id: [] for arm in plan.arms}
    for group in plan.groups():
        for arm in group.arms:
            record = folder.record(group, arm)
            named = {"model": names.model(arm.model), "task": names.task(record.row.task)}
            records[arm.id].append(record.model_copy(update={"row": record.row.model_copy(update=named)}))
    return records


def _table(folder: StudyFolder, plan: Plan, records: Records, *, unseen: bool) -> Analysis | None:
    if not (rows := [record.row for arm in plan.arms if arm.unseen == unseen for record in records[arm.id]]):
        return None
    write_results(folder.path / (UNSEEN_FILE if unseen else RESULTS_FILE), rows)
    return analyze_rows(rows, baseline=rows[0].harness, pass_mark=FULL_MARKS, reruns=plan.reruns)


def _summary(folder: StudyFolder, arm: Arm, records: Sequence[Record]) -> ArmSummary:
    scored = [record for record in records if not record.failure]
    # Run folders are large, and a study that was sent or archived without them still has its records.
    kept = [record for record in scored if RunFolder(folder.path / record.row.folder).manifest_file.exists()]
    return ArmSummary(
        **dict(name_of(arm)),
        description=arm.method.description,
        card=_card(folder, kept) if kept else None,
        rollouts=fmean(record.rollouts for record in scored) if scored else None,
        distinct_rollouts=fmean(record.distinct_rollouts for record in scored) if scored else None,
    )


def _card(folder: StudyFolder, records: Sequence[Record]) -> DisclosureCard:
    """One card for all of an arm's runs. Where they differ, a layer gives its commonest text and count."""
    runs = [RunFolder(folder.path / record.row.folder) for record in records]
    cards: Iterator[DisclosureCard] = map(disclosure_card, runs)
    first = next(cards)
    layers = {name: Counter([text]) for name, text in first.layers.items()}
    decoding, seeds, harnesses = first.decoding, {*first.seeds}, {first.harness}
    retained = [first.context_retention]
    for card in cards:
        decoding = card.decoding | decoding
        seeds.update(card.seeds)
        harnesses.add(card.harness)
        retained.append(card.context_retention)
        for name, text in card.layers.items():
            layers[name][text] += 1
    tokens, usd = _bill(records)
    known = [share for share in retained if share is not None]
    return first.model_copy(
        update={
            "harness": first.harness if len(harnesses) == 1 else f"{len(harnesses)} different ones",
            "layers": {name: _usual(texts) for name, texts in layers.items()},
            "decoding": decoding,
            "tasks": tuple(dict.fromkeys(record.row.task for record in records)),
            "seeds": tuple(sorted(seeds)),
            "attempts": sum(record.rollouts for record in records),
            "tokens": tokens,
            "usd": usd,
            "recovery": recovery(rollout.trajectory for run in runs for rollout in rollouts_of(run)),
            "context_retention": fmean(known) if known else None,
        }
    )


def _usual(texts: Counter[str]) -> str:
    [(text, count)] = texts.most_common(1)
    return text if len(texts) == 1 else f"In {count} of {texts.total()} runs (each has its own card): {text}"


def _bill(records: Sequence[Record]) -> Bill:
    return total_bill([(record.tokens, record.row.usd) for record in records])
