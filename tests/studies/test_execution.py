"""Failures, resuming, grading and libraries."""

import pytest
from scenes import ADD_UP, INSTRUCTION, cast, is_editor, sales, works
from scripted import Failure, ScriptedServer, bash

from case_library import Library
from optimizer import optimize, resume, study
from optimizer.disclosure import disclosure_card
from optimizer.errors import UsageError
from optimizer.rollouts.folder import RunFolder
from optimizer.studies.methods import CONTROLS
from optimizer.studies.results import read_results


@pytest.fixture
def grid(tmp_path):
    def run(server, text="methods: []", **options):
        (tmp_path / "grid.yaml").write_text(text, encoding="utf-8")
        defaults = {"skip": CONTROLS, "out": tmp_path / "out", **server.options}
        return study(tmp_path / "grid.yaml", **defaults | options)

    return run


def test_an_outage_is_missing_not_zero_and_resuming_fills_it(grid, tasks, tmp_path):
    down = True

    def agent(request):
        return (
            Failure(503, headers={"Retry-After": 0}) if down and "note-1" in request.text else works(request)
        )

    with ScriptedServer(cast(agent)) as server:
        result = grid(server, "methods: [optimized, frozen]", tasks=tasks())
        assert result.exit_code == 1 and result.opening.trust.startswith("The study is incomplete: 3 of 6")
        assert {cell.score.mean for cell in result.analysis.cells} == {100}
        assert [row.score for row in read_results(result.out / "results.csv")] == [100, None] * 3

        down, before = False, len(server.requests)
        assert resume(result.out).exit_code == 0
        assert not any("note-0" in request.text for request in server.requests[before:])
        with pytest.raises(UsageError, match="other settings"):
            grid(server, "methods: [paper]", tasks=str(tmp_path / "tasks"))


def test_a_model_that_always_fails_stops_the_study_early(grid, tasks):
    with ScriptedServer(lambda request: Failure(401)) as server:
        result = grid(server, tasks=tasks(8), concurrency=1)
    assert len(server.requests) == 5 and len(result.missing) == 8
    assert "stopped early" in result.opening.trust and "API key" in result.opening.trust


def test_an_agent_that_runs_out_of_steps_is_scored_on_what_it_left(grid, tasks):
    with ScriptedServer(lambda request: bash(ADD_UP if request.turn else "false")) as server:
        result = grid(server, tasks=tasks(1), max_steps=2, tables={"openai/scripted": {"temperature": 0.3}})
    [row] = read_results(result.out / "results.csv")
    card = disclosure_card(result.out / row.folder)
    assert row.score == 100 and "At most 2 steps" in card.layers["scheduling"]
    assert card.decoding["agent"]["temperature"] == "0.3" and card.recovery.errors == 1


def test_the_grader_is_billed_apart_and_seen_by_no_other_role(grid, tasks, script):
    def with_grader(request):
        return {"reason": "It is there.", "verdict": "pass"} if request.model == "grader" else script(request)

    folder = tasks(1, checks="[{kind: rubric, criterion: The walrus is counted.}]")
    with ScriptedServer(with_grader) as server:
        result = grid(server, "methods: optimized", tasks=folder, grader="openai/grader")
    assert result.exit_code == 0, result.summary
    assert {request.model for request in server.requests if "walrus" in request.text} == {"grader"}
    assert 0 < result.grading_tokens == server.tokens - result.spent_tokens
    assert "grader" not in result.tokens.by_role


def test_a_stream_learns_in_each_order_and_a_plain_arm_does_not(grid, tasks, server, library_home):
    text = "methods: [optimized, {name: stream, orders: 2}, revise-only]"
    result = grid(server, text, tasks=tasks())
    warm = [(row.harness, row.run) for row in read_results(result.out / "results.csv") if row.reference_score]
    assert warm == [("stream", "0-order-1"), ("stream", "0-order-2")]
    assert not any(library_home.glob("library*"))


def test_a_stream_is_proved_under_its_final_harness_on_a_task_that_it_never_saw(grid, tasks, server):
    result = grid(server, "{methods: [{name: stream, orders: 1}], unseen: true}", tasks=tasks(3))
    assert result.exit_code == 0, result.summary
    seen, unseen = (
        [row for row in read_results(result.out / name) if row.harness == "stream"]
        for name in ("results.csv", "unseen.csv")
    )
    assert {row.task for row in seen} == {"client-0/sums", "client-1/sums"}
    assert [(row.task, row.score) for row in unseen] == [("client-2/sums", 100)]
    assert "Act now." in RunFolder(result.out / unseen[0].folder).manifest().harness.files["tools.md"]
    assert "(client-2/sums), a single run under the stream's final harness" in result.opening.found
    assert any(note.endswith("having seen none of them: client-2/sums.") for note in result.notes)


@pytest.mark.parametrize(("price", "unit"), [(1, "usd"), (0, "tokens")])
def test_reruns_match_the_loop_in_money_unless_they_are_free(grid, tasks, server, price, unit):
    prices = {"openai/scripted": price, "openai/strong": 3}
    tables = {name: {"input_price": each, "output_price": each} for name, each in prices.items()}
    options = {"tables": tables, "editor": "openai/strong", "judge": "openai/scripted"}
    result = grid(server, "methods: optimized", tasks=tasks(1), skip=["noise-floor", "all-stock"], **options)
    default, loop, reruns = (getattr(row, unit) for row in read_results(result.out / "results.csv"))
    assert loop <= reruns < loop + 2 * default


def test_a_given_library_is_read_and_never_written(grid, tasks, server, tmp_path):
    optimize(INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "first", **server.options)
    library = Library().path
    before = library.read_bytes()
    result = grid(server, "methods: [optimized, no-library, stream]", tasks=tasks(1), library=library)
    references = {row.harness: row.reference_score for row in read_results(result.out / "results.csv")}
    assert references == {"default": None, "optimized": 100, "no-library": 0, "stream": 100}
    assert library.read_bytes() == before and len(Library(result.out / "libraries/frozen.db").list()) == 1


def test_memory_only_may_write_nothing_but_memory(grid, tasks, server):
    result = grid(server, "methods: {name: memory-only, orders: 1}", tasks=tasks(1))
    assert any(map(is_editor, server.requests))
    assert [row.score for row in read_results(result.out / "results.csv")] == [0, 0]


def test_a_study_that_optimizes_on_its_own_grading_says_so(grid, tasks, server):
    assert (
        "own grading" in grid(server, "methods: [optimized]", tasks=tasks(1), use_grading=True).opening.trust
    )


def test_a_shared_rollout_counts_against_the_budget_of_each_arm(grid, tasks, server):
    events = []
    grid(server, "methods: [optimized]", tasks=tasks(1), progress=events.append)
    default, both = (e.tokens for e in events if e.subject.endswith("reference") and e.state == "done")
    [before] = (e.tokens for e in events if e.subject.endswith("expect"))
    assert both - before == default > 0
