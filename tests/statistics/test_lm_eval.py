import json

import pytest

from optimizer.api.analyze import analyze
from optimizer.errors import UsageError
from optimizer.studies.lm_eval import read_sample_logs

DATE = "2026-03-01T09-15-02.123456"


def write_log(folder, samples, date=DATE):
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / f"samples_arc_easy_{date}.jsonl"
    lines = [json.dumps({"doc": {"q": "a\u2028b"}, **sample}, ensure_ascii=False) for sample in samples]
    log.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return log


def graded(*marks):
    return [
        {"doc_id": number, "filter": "none", "metrics": ["acc"], "acc": mark}
        for number, mark in enumerate(marks)
    ]


def test_each_folder_is_a_configuration(tmp_path):
    write_log(tmp_path / "letters" / "org__small", graded(1.0, 1.0, 0.0))
    write_log(tmp_path / "letters" / "org__large", graded(1.0, 0.0, 0.0))
    write_log(tmp_path / "shuffled" / "org__small", graded(1.0, 0.0, 0.0))
    write_log(tmp_path / "shuffled" / "org__large", graded(1.0, 1.0, 1.0))
    analysis = analyze(tmp_path)
    assert (analysis.baseline, analysis.reversals) == ("letters", 1)
    assert {found.model: found.fragile for found in analysis.fragility.models} == {
        "org/large": 2,
        "org/small": 1,
    }


def test_further_metrics_and_filters_are_harnesses(tmp_path):
    samples = [
        {"doc_id": 0, "filter": "strict", "acc": 0.0, "acc_norm": 1.0, "perplexity": -3.2, "f1": [1, 0]},
        {"doc_id": 0, "filter": "loose", "acc": True},
    ]
    write_log(tmp_path / "plain" / "gpt2", samples)
    scores = {row.harness: row.score for row in read_sample_logs(tmp_path)}
    assert scores == {"plain": 0, "plain:acc_norm": 100, "plain:loose": 100}


def test_the_default_metric_does_not_depend_on_the_order_of_keys(tmp_path):
    write_log(tmp_path / "one" / "m", [{"doc_id": 0, "acc": 0.0, "acc_norm": 1.0}])
    write_log(tmp_path / "two" / "m", [{"doc_id": 0, "acc_norm": 1.0, "acc": 0.0}])
    scores = {row.harness: row.score for row in read_sample_logs(tmp_path)}
    assert scores == {"one": 0, "one:acc_norm": 100, "two": 0, "two:acc_norm": 100}


def test_the_summary_names_the_model_and_later_logs_are_repeats(tmp_path):
    for date in (DATE, "2026-03-02T10-00-00"):
        write_log(tmp_path / "plain", graded(1.0), date)
        (tmp_path / "plain" / f"out_{date}.json").write_text('{"model_name": "org/m"}', encoding="utf-8")
    (found,) = analyze(tmp_path).cells
    assert (found.model, found.harness, found.runs, found.score.tasks) == ("org/m", "plain", 2, 1)


def test_a_cut_off_log_names_its_line(tmp_path):
    log = write_log(tmp_path / "plain" / "m", graded(1.0, 0.0))
    log.write_bytes(log.read_bytes()[:-9])
    with pytest.raises(UsageError, match="line 2: not valid JSON"):
        analyze(tmp_path)


def test_a_log_without_sample_scores_is_declined(tmp_path):
    write_log(tmp_path / "plain" / "m", [{"doc_id": 0, "word_perplexity": [-10.0, 4]}])
    with pytest.raises(UsageError, match="no sample has a score"):
        analyze(tmp_path)
