"""The advice to deploy, where a mean score would hide evidence against the learned harness."""

import pytest
from months import ACT, LOOK, helped_in, month_of, on_months, right_totals
from scenes import ADD_UP, CAPABLE, WEAK, cast, prefers, writes
from scripted import bash, steps

from harness_components.load import base, load


def test_good_form_elsewhere_does_not_outweigh_a_wrong_result_where_the_right_one_is_known(tmp_path):
    def agent(request):
        if "Act now" in request.system and month_of(request) == 4:
            return steps(request, LOOK, bash("echo 7 > total.txt"), "Saved the sum.")
        return helped_in(1, 2, 3)(request)

    expected = right_totals(tmp_path / "right", 4)
    batch, _ = on_months(tmp_path, cast(agent, writes(ACT)), holdout=2, expected=expected, **CAPABLE)
    held = batch.holdout
    assert (held.before, held.after, held.deploy, load(batch.harness)) == (0, 50, False, base())
    assert "where the right output is known" in held.reason


def test_a_cheaper_harness_that_passes_the_check_is_not_deployed_against_the_judge(tmp_path):
    def agent(request):
        learned = "Act now" in request.system
        right = learned != (month_of(request) == 4)
        dawdling = [] if learned else [bash("ls"), bash("wc sales.csv")]
        return steps(
            request, LOOK, *dawdling, bash(f"echo {'sound' if right else 'off'} > total.txt"), "Done."
        )

    script = cast(agent, writes(ACT), judge=prefers("sound"))
    batch, _ = on_months(tmp_path, script, check="test -s total.txt", **CAPABLE)
    held = batch.holdout
    assert (held.before, held.after) == (100, 100) and held.tokens_after < held.tokens_before
    assert not held.deploy and "the judge preferred" in held.reason


@pytest.mark.parametrize(("at_first", "told"), [("echo 7 > total.txt", True), (ADD_UP, False)])
def test_a_tie_in_form_between_different_results_is_said_to_be_unsettled(tmp_path, at_first, told):
    def agent(request):
        if "Brightwater" in request.prompt:
            return steps(request, bash(ADD_UP), "Saved the sum.")
        if month_of(request) in (None, 4):
            return steps(request, LOOK, bash("ls"), bash("wc sales.csv"), bash(at_first), "Saved the sum.")
        return "I would add them up."

    script = cast(agent, Plan=lambda request: {"adopt": ["preview-inputs"], "write": "nothing"})
    held = on_months(tmp_path, script, **WEAK)[0].holdout
    assert (held.before, held.after, held.deploy) == (100, 100, True)
    assert ("nothing shows which is right" in held.reason) == told
