"""What lean does where neither editor nor judge can tell right from wrong."""

import pytest
from scenes import WEAK, WEAK_MODEL, cast, edit, writes
from scripted import bash, steps

TABLE = "From sales.csv, save big.csv with only the columns client and tax."


def adopts(*names):
    def plan(request):
        return {"adopt": [name for name in names if f"- {name}:" in request.prompt], "write": "nothing"}

    return plan


def in_turn(*commands):
    """An agent that runs the next command whenever it starts afresh. None stands for idle talk."""
    waiting = list(commands)

    def agent(request):
        command = waiting.pop(0) if not request.turn else None
        return bash(command) if command else "Done."

    return agent


def totals(*sums):
    return in_turn(*(each and f"cat sales.csv; expr {each} + 0 > total.txt" for each in sums))


def adopting(*sums):
    return cast(totals(*sums), Plan=adopts("starter-script", "retry-failed-step"))


def test_reruns_under_one_harness_do_not_displace_the_reference(play):
    """The reference and the edited harness take turns, and each repeats itself."""
    result, server = play(adopting(1, 2, 1, 2), **WEAK)
    assert [rollout.edits != () for rollout in result.rollouts] == [False, True, False, True]
    assert (result.status, result.basis, result.adopted) == ("kept_reference", "unverified", ())
    [dispute] = result.handover.disputed
    assert (dispute.point, dispute.said["reference"], set(dispute.said.values())) == (
        "total.txt",
        "1",
        {"1", "2"},
    )
    assert not any(request.schema == "ReasonedPreference" for request in server.requests)


def test_rollouts_under_different_prompts_that_agree_do_displace_it(play):
    result, _ = play(adopting(1, 2, 2), **WEAK)
    assert (len(result.rollouts), result.deliverables[0].read_text()) == (3, "2\n")
    assert (result.status, result.basis, result.handover.disputed) == ("better_rerun", "agreed", ())


def test_a_guard_that_only_looks_on_makes_no_independent_witness(play):
    result, _ = play(cast(totals(1, 1), Plan=adopts("retry-failed-step")), **WEAK)
    assert (result.confirmed_by, result.basis) == (("probe-behavior",), "unverified")


def test_with_no_usable_reference_the_result_that_repeats_ships(play):
    result, _ = play(adopting(None, 2, 3, 3, 9), **WEAK)
    assert (len(result.rollouts), result.deliverables[0].read_text()) == (4, "3\n")
    assert (result.status, result.basis) == ("improved", "unverified")
    assert set(result.adopted) == {"starter-script", "retry-failed-step"}, (
        "an idle guard may save a later run"
    )


def test_without_agreement_reruns_are_bounded_and_the_reference_ships(play):
    result, _ = play(adopting(*range(1, 12)), **WEAK)
    assert (len(result.rollouts), result.status) == (7, "kept_reference")


def test_reruns_end_after_two_faulty_ones(play):
    result, _ = play(cast(totals(1, 2, None, None, 1), Plan=adopts("starter-script")), **WEAK)
    assert (len(result.rollouts), result.status) == (4, "kept_reference")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"models": {"openai/scripted": WEAK_MODEL}, "judge": "openai/large"},
        {"models": {"openai/small": WEAK_MODEL}, "editor": "openai/small"},
    ],
)
def test_a_capable_judge_or_agent_needs_no_reruns(play, options):
    editor = writes(edit("start", adopt="starter-script"))
    result, _ = play(cast(totals(1, 2, 3), editor, Plan=adopts("starter-script")), **options)
    assert all(rollout.stage != "final" for rollout in result.rollouts)


def test_the_wrong_columns_are_signalled_and_rewound(play):
    wrong, right = (
        f"cat sales.csv; printf '{top}\\nAnn,5\\n' > big.csv" for top in ("client,sum", "client,tax")
    )
    reading = {"saves": ["big.csv"], "asks": "new file", "columns": ["client", "tax"]}
    plan = adopts("stop-on-delivery", "starter-script")
    script = cast(in_turn(wrong, wrong, right, right), Plan=plan, TaskReading=lambda _: reading)
    result, server = play(script, task=TABLE, **WEAK)
    assert "wrong_form" in [signal.kind for signal in result.reference.signals]
    assert result.status == "improved" and result.deliverables[0].read_text().startswith("client,tax")
    assert any('result[["client", "tax"]].to_csv("big.csv"' in r.prompt for r in server.requests)


@pytest.mark.parametrize(
    ("command", "options", "taken"),
    [
        ("optimize", {}, 2),
        ("optimize", {"max_steps": 7}, 7),
        ("optimize", {"recipe": "paper"}, 6),
        ("run", {}, 6),
    ],
)
def test_only_lean_ends_a_reference_that_keeps_failing(play, command, options, taken):
    def fails(request):
        return steps(request, *(bash(f"cat missing-{number}.csv") for number in range(6)))

    result, _ = play(cast(fails, Plan=adopts(), Order=lambda _: {"order": []}), command, **WEAK, **options)
    assert result.reference.steps == taken
