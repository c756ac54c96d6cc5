"""How each kind of study opens. The scores are made up."""

import csv
import re
from itertools import cycle
from pathlib import Path

import pytest
from planned_studies import recorded, usual

from harness_components.harness import Harness
from optimizer import analyze, report, resume
from optimizer.cli.terminal import print_result
from optimizer.studies.analysis_text import render_analysis
from optimizer.studies.conclusion import conclude
from optimizer.studies.folder import StudyFolder

RIVALS = {"weak": "openai/weak", "strong": "openai/strong", "editor": "openai/editor"}
ONE = {"model": "openai/weak"}
KINDS = {
    "weak-vs-strong": ("weak-vs-strong", RIVALS, "openai/weak overtook openai/strong"),
    "self-edit": ("self-edit", {**ONE, "editor": "openai/editor"}, "after openai/editor edited its harness"),
    "ablation": ("ablation", ONE, "mattered most"),
    "sensitivity": ("sensitivity", ONE, "Over 6 wordings"),
    "two harnesses": ("harnesses: {base: null, mine: mine}", ONE, "under default (mine)"),
    "two models": ("models: [openai/weak, openai/strong]", {}, "and openai/weak"),
    "one arm": ("skip: [noise-floor, all-stock]", ONE, "under default"),
    "stream": ("{methods: stream, unseen: true}", ONE, "in a stream"),
    "grid": (
        "{models: [a/weak, b/weak, c/strong], methods: [lean, paper], unseen: true}",
        {},
        "a/weak scored",
    ),
}


@pytest.fixture
def concluded(tmp_path):
    def make(design, outcome=usual, **options):
        if ":" in design:
            Harness(files={"instructions.md": "Be brief."}).write(tmp_path / "mine")
            (tmp_path / "grid.yaml").write_text(design, encoding="utf-8")
            design = tmp_path / "grid.yaml"
        folder = StudyFolder(recorded(tmp_path / "out", design, outcome, **options))
        return conclude(folder, folder.plan(), None)

    return make


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_answers_in_300_words_with_its_money(concluded, capsys, kind):
    design, options, headline = KINDS[kind]
    result = concluded(design, **options)
    print_result(result)
    text = capsys.readouterr().out
    assert len(text.split()) <= 300 and "\n\n\n" not in text
    assert headline in result.opening.headline and "The study cost $" in result.opening.cost
    assert ("Comparison" in text) == (kind != "one arm")
    if "editor" in options:
        assert "openai/editor" in " ".join(result.answer)
    if "optimiz" in text.lower():
        assert not re.search(r"(noise-floor|best-of-n|all-stock) vs", text)


def test_the_markdown_opens_with_the_same_answer_and_table(concluded):
    result = concluded("weak-vs-strong", **RIVALS)
    opening = report(result.out).with_suffix(".md").read_text(encoding="utf-8").partition("\n## ")[0]
    assert all(paragraph in opening for paragraph in result.answer)
    assert "| weak optimized vs strong default " in opening
    assert len(opening.replace("|", " ").split()) <= 300 and resume(result.out) == result


def test_a_loop_that_is_dearer_in_money_is_not_called_cheaper_for_its_tokens(concluded):
    def outcome(arm, luck):
        return {"optimize": (90, 810, 4.3), "reruns": (50, 1000, 1.0)}.get(arm.method.does, (20, 100, 0.1))

    result = concluded("self-edit", outcome, **ONE)
    [claim] = (each for each in result.claims if each.against.harness == "best-of-n")
    assert "4.30 times the money" in claim.sentence and "tokens" not in claim.sentence + result.summary
    assert "plain reruns that cost less" in result.opening.trust
    # Every task gave the same, so each interval has no width.
    assert not re.search(r"(\d[\d.]*) to \+?\1\b", result.summary + render_analysis(result.analysis))


def test_the_largest_of_several_differences_must_stand_out_of_them_all(concluded):
    result = concluded("sensitivity", **ONE)
    assert result.opening.lines[0].verdict == "lower"
    assert result.opening.certainty == "unclear" and "allowing for 5 comparisons" in result.opening.trust


@pytest.mark.parametrize(
    ("design", "steady", "wild", "said"),
    [
        (
            "methods: [optimized, no-merge, no-probe, no-scopes]",
            "no-merge",
            "no-probe",
            "no-merge clearly mattered",
        ),
        ("sensitivity", "polite", "spaced", "moved the score most was spaced"),
    ],
)
def test_a_small_steady_difference_is_told_apart_from_a_large_unsteady_one(
    concluded, design, steady, wild, said
):
    swings = cycle([0, 100, 0])

    def outcome(arm, luck):
        score = next(swings) if arm.name == wild else 48 + luck.random() if arm.name == steady else 50
        return score, 100, 0.1

    assert said in concluded(design, outcome, **ONE).summary.replace("\n", " ")


def test_a_small_grid_shows_no_fragility_and_no_impossible_interval(concluded):
    tasks = ["starter/sort-list@1", "starter/sort-table@1"]
    result = concluded("self-edit", lambda arm, luck: (luck.choice((0, 100)), 9, None), tasks=tasks, **ONE)
    assert "## Fragility" not in render_analysis(analyze(result.out))
    assert {claim.difference.gain.high for claim in result.claims} == {None, 100}
    assert "prices are unknown" in result.opening.cost


def test_embedded_models_go_by_their_weights_and_never_by_a_path(concluded):
    models = {"weak": "local", "strong": "local:/opt/weights/big.gguf"}
    result = concluded("weak-vs-strong", lambda arm, luck: (50, 9, 0.0), tasks="starter/sort-list", **models)
    assert result.opening.headline.startswith("SmolLM2-1.7B-Instruct did not start behind big.gguf")
    assert "cost no money" in result.opening.cost and "/opt" not in result.model_dump_json()
    with Path(result.out, "results.csv").open(encoding="utf-8", newline="") as file:
        assert {row["model"] for row in csv.DictReader(file)} == {"local", "local:big.gguf"}
