"""What the answer says, for made-up rows."""

import pytest

from optimizer.studies.design import load_design
from optimizer.studies.plan import make_plan
from optimizer.studies.ranking import rank, ranking_sentences
from optimizer.studies.results import ResultRow

STEADY, ERRATIC = [0, 1, -1, 2, -2, 0, 1, -1], [40, -40, 35, -35, 30, -30, 0, 0]


def ranked(*, shipped, frozen, noise=STEADY, frozen_usd=0.25):
    """The weak default scores 30, and the strong default 50 for a dollar."""
    plan = make_plan(load_design("weak-vs-strong", weak="weak", strong="strong", tasks="starter/sort-table"))

    def rows(arm):
        if arm.model == "strong":
            scores, usd = [50] * len(noise), 1
        else:
            cells = {"optimize": (shipped, 3), "frozen": (frozen, frozen_usd)}
            mean, usd = cells.get(arm.method.does, (30, 0.25))
            scores = [mean + each for each in noise]
        name = {"model": arm.model, "harness": arm.name}
        return [ResultRow(**name, task=f"t{n}", score=s, tokens=100, usd=usd) for n, s in enumerate(scores)]

    ranking = rank(plan, {arm.id: rows(arm) for arm in plan.arms})
    return ranking, list(ranking_sentences(ranking))


def test_a_shipped_reversal_says_nothing_about_the_frozen_harness_or_break_even():
    ranking, (shipped, frozen, cost, break_even) = ranked(shipped=60, frozen=40)
    assert ranking.shipped.survives_interval and "reversed, and that survives" in shipped
    assert "did not reverse" in frozen and "scores lower than" in frozen
    assert "$3.00" in cost and break_even.startswith("Break-even: never")


def test_a_reversal_inside_the_noise_is_not_claimed():
    ranking, (shipped, _, _, break_even) = ranked(shipped=60, frozen=55, noise=ERRATIC)
    assert ranking.shipped.reversed and not ranking.shipped.survives_interval
    assert "does not survive" in shipped and "cannot be told from" in shipped
    assert "which the interval does not show" in break_even


@pytest.mark.parametrize(("frozen_usd", "runs"), [(0.25, 4), (0.6, 8), (1, "never")])
def test_break_even_repays_the_optimization_from_the_saving_of_each_run(frozen_usd, runs):
    ranking, sentences = ranked(shipped=0, frozen=60, frozen_usd=frozen_usd)
    assert ranking.break_even.runs == runs and "does not show" not in sentences[-1]


def answer_for(score_of):
    """`score_of(arm, task number)` gives each score, or None for a missing run."""
    plan = make_plan(load_design("weak-vs-strong", weak="weak", strong="strong", tasks="starter/sort-table"))

    def row(arm, number):
        tokens = 10 if arm.model == "weak" else 100
        return ResultRow(
            model=arm.model, harness=arm.name, task=f"t{number}", score=score_of(arm, number), tokens=tokens
        )

    return rank(plan, {arm.id: [row(arm, number) for number in range(24)] for arm in plan.arms})


def test_runs_that_all_score_zero_give_no_interval_and_no_break_even():
    ranking = answer_for(lambda arm, number: 0)
    assert (ranking.shipped.after.gain.low, ranking.break_even.runs) == (None, "never")


def test_missing_runs_cannot_make_a_reversal():
    def score_of(arm, number):
        if arm.model == "strong":
            return 50
        return 60 + number if number < 6 else None if arm.method.does == "optimize" else 0

    assert not answer_for(score_of).shipped.reversed
