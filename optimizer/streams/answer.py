"""Whether to deploy a set's harness, and what that rests on, in plain words."""

from optimizer.loop.measure import BY_FORM
from optimizer.loop.records import Holdout
from optimizer.streams.batch import Batch
from optimizer.support.text import counted, dollars, listed, words


def answer(batch: Batch) -> list[str]:
    """The advice comes first, then its reason, and then the figures."""
    if not (holdout := batch.holdout):
        return []
    return [*advice(batch, holdout), *_figures(batch, holdout)]


def advice(batch: Batch, holdout: Holdout) -> tuple[str, str]:
    if holdout.deploy and holdout.measure == BY_FORM:
        unknown = "Nothing has shown that the content of its results is right."
        return (
            "Check one result by hand before you deploy the learned harness.",
            f"{holdout.reason} {unknown} harness/ is the learned harness.",
        )
    if holdout.deploy:
        return "Deploy the learned harness.", f"{holdout.reason} harness/ is the learned harness."
    if batch.adopted:
        return "The learned harness is unproved.", f"{holdout.reason} Try harness/ on new tasks first."
    rejected = ", and the learned one is in candidate/" if batch.candidate else ""
    return "Keep the starting harness.", f"{holdout.reason} harness/ is the starting harness{rejected}."


def outcome_in_words(status: str) -> str:
    return "first attempt kept" if status == "kept_reference" else words(status)


def measured(holdout: Holdout) -> str:
    return "Well formed" if holdout.measure == BY_FORM else "Quality"


def pay_back(holdout: Holdout) -> str:
    if holdout.runs_to_pay_back is None:
        return f"A run saves no {holdout.pay_back_in}, so the learning never pays for itself that way."
    runs = counted(holdout.runs_to_pay_back, "run")
    return f"The learning pays for itself after {runs}, in {holdout.pay_back_in}."


def _figures(batch: Batch, holdout: Holdout) -> list[str]:
    if holdout.before is None:
        return []
    # Where nothing was learned, the starting harness's one run stands on both sides.
    compared = bool(batch.adopted or batch.candidate)

    def change(before: str, after: str) -> str:
        return f"{before} before, {after} after" if compared else before

    tally = f" ({holdout.better} better, {holdout.worse} worse, {holdout.tied} tied)" * compared
    costs = change(dollars(holdout.usd_before), dollars(holdout.usd_after))
    rows = {
        "Held out": listed(holdout.instances),
        measured(holdout): change(f"{holdout.before:g}", f"{holdout.after:g}") + f", of 100{tally}",
        "Measure": holdout.measure,
        **({"Cost a run": costs} if holdout.usd_before or holdout.usd_after else {}),
        "Tokens a run": change(f"{holdout.tokens_before:,}", f"{holdout.tokens_after:,}"),
        **({"Payback": pay_back(holdout)} if holdout.deploy else {}),
    }
    return [f"  {label:14}{text}" for label, text in rows.items()]
