"""What the library takes of a case, given what its reviewer says."""

import asyncio
import re

import pytest
from privacy.gathering import facts_of, write

from case_library import Case, Component, Trial
from optimizer.privacy.review import PrivacyReview, reviewed

SCRIPT = Component(name="sums", files={"scripts/sums.py": 'print(sum(row["net_amt"] for row in rows))'})
NAMED = Component(name="rule", files={"memory.md": "Bill Halvorsen Freight last."})


@pytest.fixture
def review(tmp_path):
    """Reviews a case in which these components helped. Gives the case and the prompts sent."""
    facts = facts_of(
        "Sum.",
        write(tmp_path, {"a.csv": "client,net_amt\nHalvorsen Freight,31200.5\nSubtotal,31200.5\n"}),
        [],
    )

    def review(components, known=(), evidence="", **answer):
        prompts = []

        async def reviewer(prompt):
            prompts.append(prompt)
            return PrivacyReview(**{"method_only": re.findall(r' item="(\d+)"', prompt)} | answer)

        helped = {"scope": "domain", "verdict": "helped", "contrasted": True, "evidence": evidence}
        edits = [Trial(component=component, **helped) for component in components]
        case = Case(id="1", description="", edits=edits, adopted=components)
        return asyncio.run(reviewed(case, facts, "Sum.", known, reviewer)), prompts

    return review


def rewrite(**files):
    listed = [{"path": f"{name}.md", "text": text} for name, text in files.items()]
    return [{"item": 0, "name": "general", "description": "", "files": listed}]


def test_a_script_that_names_a_column_stays_as_it_is(review):
    case, prompts = review([SCRIPT], evidence="It gave 31200.50.", lesson="Use code for Halvorsen Freight.")
    assert case.adopted == (SCRIPT,) and case.edits[0].helped and len(prompts) == 1
    assert (case.edits[0].evidence, case.lesson) == ("It gave [redacted].", "Use code for [redacted].")


def test_only_what_the_reviewer_clears_gets_in(review):
    case, _ = review([SCRIPT], evidence="As the chairman's nephew wanted.", method_only=[1])
    assert [(trial.component, trial.evidence) for trial in case.edits] == [(SCRIPT, "")]
    assert review([SCRIPT], method_only=[])[0].components == ()


def test_the_reviewer_cannot_clear_what_code_found(review):
    assert review([NAMED])[0].components == ()
    assert review([NAMED], rewrites=rewrite())[0].components == ()
    assert review([NAMED], rewrites=rewrite(memory="Bill halvorsen freight first."))[0].components == ()


def test_a_one_word_cell_passes_only_if_the_reviewer_calls_it_ordinary(review):
    skips = Component(name="skip", files={"memory.md": "Skip the Subtotal row."})
    assert review([skips])[0].adopted == ()
    assert review([skips, NAMED], ordinary_words=["Subtotal", "Halvorsen Freight"])[0].adopted == (skips,)


def test_a_rewrite_that_is_no_component_is_left_out(review):
    assert review([NAMED], rewrites=rewrite(nowhere="Bill the largest client last."))[0].components == ()


def test_a_new_name_alone_keeps_the_verdict(review):
    case, _ = review([SCRIPT], method_only=[], rewrites=rewrite())
    assert [(t.component.name, t.component.files, t.helped) for t in case.edits] == [
        ("general", SCRIPT.files, True)
    ]


def test_known_components_need_no_call_and_a_secret_is_never_sent(review):
    keyed = Component(name="keyed", files={"memory.md": "Use sk-" + "a1B2" * 8})
    case, prompts = review([SCRIPT, keyed], known=[SCRIPT])
    assert (case.adopted, prompts) == ((SCRIPT,), [])
