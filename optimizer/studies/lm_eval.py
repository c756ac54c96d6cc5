"""The sample logs of lm-evaluation-harness (`--log_samples`) as result rows, one folder a configuration."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from optimizer.errors import UsageError
from optimizer.studies.results import ResultRow

_LOG_NAME = re.compile(r"samples_(?P<benchmark>.+?)(_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+))?\.jsonl")
# Metrics that grade one sample from 0 to 1. Perplexity, BLEU and the like exist only for a whole corpus.
_ACCURACY = re.compile(r"(^|_)(acc|accuracy|exact_match|em|f1|math_verify|pass)($|[_@])")


def read_sample_logs(root: Path) -> list[ResultRow]:
    """Every log under `root`. A log's further scoring methods become harnesses such as `plain:acc_norm`."""
    return [row for log in sorted(root.rglob("samples_*.jsonl")) for row in _rows(root, log)]


def _rows(root: Path, log: Path) -> Iterator[ResultRow]:
    name = _LOG_NAME.fullmatch(log.name)
    if name is None:
        raise UsageError(f"{log}: the name should be samples_TASK_DATE.jsonl.")
    model, configuration = _origin(root, log, name["date"])
    methods = _scores_by_method(log)
    first = next(iter(methods))
    for method, scores in methods.items():
        differences = [part for part, usual in zip(method, first, strict=True) if part != usual]
        for document, score in scores.items():
            yield ResultRow(
                model=model,
                harness=":".join([configuration, *differences]),
                task=f"{name['benchmark']}/{document}",
                score=100 * score,
                run=name["date"] or "",
            )


def _origin(root: Path, log: Path, date: str | None) -> tuple[str, str]:
    """The model and the configuration. Logs lie in a folder named for the model, unless the output path
    was a .json file; then only the summary of the same date names the model."""
    folder = log.parent
    summary = next(folder.glob(f"*_{date}.json"), None)
    model = str(_object(summary.read_bytes(), str(summary)).get("model_name") or "") if summary else ""
    if model:
        in_model_folder = folder.name == re.sub(r'["<>:/|\\?*\[\]]+', "__", model)
    else:
        in_model_folder = len(folder.relative_to(root).parts) > 1 or "__" in folder.name
    if in_model_folder:
        model = folder.name
        folder = folder if folder == root else folder.parent
    configuration = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
    return model.replace("__", "/").strip("/") or "unnamed model", configuration


def _scores_by_method(log: Path) -> dict[tuple[str, str], dict[str, float]]:
    methods: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    with log.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            place = f"{log}, line {number}"
            sample = _object(line, place)
            if "doc_id" not in sample:
                raise UsageError(f"{place}: no doc_id, so this is not an lm-evaluation-harness sample.")
            for metric, value in sample.items():
                if isinstance(value, int | float) and _ACCURACY.search(metric):
                    if not 0 <= value <= 1:
                        raise UsageError(f"{place}: {metric} is {value}, not between 0 and 1.")
                    methods[metric, str(sample.get("filter", "none"))][str(sample["doc_id"])] = value
    if not methods:
        raise UsageError(f"{log}: no sample has a score such as acc or exact_match. Move this log away.")
    # Metrics go by name, since the order of keys is an accident. Filters keep the task's own order.
    return dict(sorted(methods.items(), key=lambda item: item[0][0]))


def _object(data: bytes, place: str) -> dict[str, Any]:
    try:
        value = json.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"{place}: not valid JSON ({getattr(error, 'msg', error)}).") from None
    if not isinstance(value, dict):
        raise UsageError(f"{place}: expected a JSON object.")
    return value
