"""Tell a record's format by its shape, and read it."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from optimizer.errors import UsageError
from optimizer.support.paths import user_path
from optimizer.trajectory.formats.anthropic import from_anthropic, from_claude_code
from optimizer.trajectory.formats.atif import from_atif
from optimizer.trajectory.formats.builder import Json, text_of
from optimizer.trajectory.formats.chat import from_chat
from optimizer.trajectory.formats.codex import from_codex_events, from_codex_session
from optimizer.trajectory.formats.opencode import from_opencode_events, from_opencode_export
from optimizer.trajectory.formats.responses import from_nemo_gym, from_responses, request_items
from optimizer.trajectory.types import Rollout, Trajectory

MAX_BYTES = 500_000_000
# JavaScript clients cut long output in the middle of a surrogate pair.
_HALF_A_CHARACTER = re.compile(r"(?i)\\ud(?:[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]..\\ud)[c-f]\w\w)")
_FORMATS = (
    "ATIF, a chat, Responses or Anthropic message list, NeMo Gym lines, "
    "a Claude Code, Codex or OpenCode log, or a rollout folder"
)


def load_trajectories(path: str | Path) -> list[Trajectory]:
    """The runs in a file or rollout folder; `PATH#N` picks the Nth of several, counting from 1."""
    return [_trajectory(run) for run in load_runs(path)]


def load_run(path: str | Path) -> Rollout | Trajectory:
    """As `load_runs`, where exactly one run is wanted."""
    first, *others = load_runs(path)
    if others:
        raise UsageError(f"{path} holds {len(others) + 1} runs; pick one, as in '{path}#1'")
    return first


def load_trajectory(path: str | Path) -> Trajectory:
    return _trajectory(load_run(path))


def load_runs(path: str | Path) -> list[Rollout | Trajectory]:
    """As `load_trajectories`, but our own rollouts keep their files and signals."""
    file, number = user_path(path), None
    if not file.exists() and (picked := re.fullmatch(r"(.+)#(\d+)", str(file))):
        file, number = Path(picked[1]), int(picked[2])
    if rollouts := sorted(file.glob("rollouts/*/rollout.json")):
        example = rollouts[-1].parent
        raise UsageError(f"{file} is the output folder of a run. Name one of its rollouts, such as {example}")
    if file.is_dir():
        file = file / "rollout.json"
    try:
        runs = _runs(_records(file))
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{file}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
    except KeyError as error:
        raise UsageError(f"{file}: a record lacks the field {error}") from error
    except (TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{file}: a record has the wrong shape ({error})") from error
    if not runs:
        raise UsageError(f"{file} holds no agent's run. Expected {_FORMATS}.")
    if number is not None and not 1 <= number <= len(runs):
        raise UsageError(f"{file} has no run #{number}: they count from 1 to {len(runs)}")
    return [_beside(run, file) for run in (runs if number is None else runs[number - 1 : number])]


def _trajectory(run: Rollout | Trajectory) -> Trajectory:
    return run.trajectory if isinstance(run, Rollout) else run


def _records(file: Path) -> list[Any]:
    """The items of a JSON list, or the values of JSON Lines."""
    try:
        if file.stat().st_size > MAX_BYTES:
            raise UsageError(f"{file} is larger than the limit of {MAX_BYTES // 10**6} MB")
        text = _HALF_A_CHARACTER.sub(r"\\ufffd", file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text") from error
    values: list[Any] = []
    position, decoder, blank = 0, json.JSONDecoder(), re.compile(r"\S")
    while start := blank.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # A log that is still being written, or whose writer was killed, ends inside a line.
            if values and "\n" not in text[start.start() :]:
                break
            raise UsageError(f"{file} is not valid JSON: {error}") from error
        values.append(value)
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _runs(records: list[Any]) -> list[Rollout | Trajectory]:
    if all(isinstance(record, list) for record in records):
        return [run for record in records for run in _runs(record)]
    if not all(isinstance(record, dict) for record in records):
        return []
    if log := _log(records):
        return [log] if log.steps or log.task else []
    runs = [run for record in records if (run := _whole_run(record))]
    if runs and len(runs) < len(records):
        raise TypeError(f"only {len(runs)} of {len(records)} records are runs")
    return runs


def _log(records: list[Json]) -> Trajectory | None:
    """The one run whose events or messages these are, if they are such."""
    kinds = {record.get("type") for record in records}
    if kinds & {"response_item", "session_meta"}:
        return from_codex_session(records)
    if kinds & {"thread.started", "item.completed"}:
        return from_codex_events(records)
    if any("part" in record and "sessionID" in record for record in records):
        return from_opencode_events(records)
    if kinds & {"user", "assistant"} and any("message" in record for record in records):
        return from_claude_code(records)
    if not any("role" in record for record in records):
        return None
    contents = [record["content"] for record in records if isinstance(record.get("content"), list)]
    blocks = {block.get("type") for content in contents for block in content if isinstance(block, dict)}
    if blocks & {"tool_use", "tool_result", "thinking"}:
        return from_anthropic(records)
    chat = all("role" in record for record in records) and "output_text" not in blocks
    return from_chat(records) if chat else from_responses(records)


def _whole_run(record: Json) -> Rollout | Trajectory | None:
    if str(record.get("schema_version")).startswith("ATIF"):
        return from_atif(record)
    if "responses_create_params" in record:
        return from_nemo_gym(record)
    if "harness" in record and "trajectory" in record:
        return Rollout.model_validate(record)
    if "task" in record and "steps" in record:
        return Trajectory.model_validate(record)
    if "info" in record and any("parts" in message for message in record.get("messages") or ()):
        return from_opencode_export(record)
    for key in ("messages", "traj", "trajectory", "history", "input"):
        if isinstance(record.get(key), list) or (key in record and isinstance(record.get("output"), list)):
            replies = record["output"] if isinstance(record.get("output"), list) else []
            if run := _log([*request_items(record[key]), *replies]):
                system = run.system or text_of(record.get("system") or record.get("instructions"))
                return run.model_copy(
                    update={"system": system, "model": str(record.get("model") or run.model)}
                )
    return None


def _beside(run: Rollout | Trajectory, file: Path) -> Rollout | Trajectory:
    """A rollout's record names its workspace relative to its own folder."""
    return run.model_copy(update={"files": file.parent / run.files}) if isinstance(run, Rollout) else run
