import json

import atif
import pytest
from click.testing import CliRunner
from trajectory.runs import bash, run, save

from optimizer.api.diagnose import diagnose
from optimizer.cli.commands.diagnose import command
from optimizer.errors import UsageError
from optimizer.trajectory.formats import to_atif
from optimizer.trajectory.formats.atif import from_atif
from optimizer.trajectory.formats.chat import from_chat
from optimizer.trajectory.load import load_trajectories
from optimizer.trajectory.types import Rollout

# One run in every format: the user says "Go", `ls` fails, and the agent says "Done."
GO, DONE = {"role": "user", "content": "Go"}, {"role": "assistant", "content": "Done."}
LS, ERROR = {"command": "ls"}, "Exit code: 2\nno such file"
CHAT = [
    GO,
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c", "function": {"name": "bash", "arguments": json.dumps(LS)}}],
    },
    {"role": "tool", "tool_call_id": "c", "content": ERROR},
    DONE,
]
FENCED = [GO, {"role": "assistant", "content": "```bash\nls\n```"}, {"role": "user", "content": ERROR}, DONE]
RESPONSES = [
    {
        "role": "user",
        "content": [{"type": "input_text", "text": "<environment_context>x</environment_context>"}],
    },
    GO,
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
    {"type": "function_call", "call_id": "c", "name": "shell", "arguments": json.dumps(LS)},
    {"type": "function_call_output", "call_id": "c", "output": ERROR},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
]
USE = {"type": "tool_use", "id": "c", "name": "Bash", "input": LS}
RESULT = {
    "role": "user",
    "content": [{"type": "tool_result", "tool_use_id": "c", "content": ERROR, "is_error": True}],
}
ANTHROPIC = [GO, {"role": "assistant", "content": [USE]}, RESULT, DONE]
CLAUDE = [
    {"type": "summary", "summary": "x"},
    {"type": "user", "isMeta": True, "message": {"role": "user", "content": "Caveat"}},
    {"type": "user", "message": GO},
    {
        "type": "assistant",
        "message": {"id": "1", "role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}]},
    },
    {"type": "assistant", "message": {"id": "1", "role": "assistant", "content": [USE]}},
    {"type": "user", "message": RESULT},
    {"type": "assistant", "message": {"id": "2", **DONE}},
]
CODEX = [
    {"type": "session_meta", "payload": {}},
    *({"type": "response_item", "payload": item} for item in RESPONSES),
]
CODEX_EVENTS = [
    {"type": "thread.started", "thread_id": "t"},
    {
        "type": "item.completed",
        "item": {
            "id": "1",
            "type": "command_execution",
            "command": "bash -lc ls",
            "aggregated_output": ERROR,
            "exit_code": 2,
        },
    },
    {"type": "item.completed", "item": {"id": "2", "type": "agent_message", "text": "Done."}},
]
STATE = {"status": "completed", "input": LS, "output": ERROR, "metadata": {"exit": 2}}
PARTS = [
    {"type": "step-start"},
    {"type": "tool", "tool": "bash", "callID": "c", "state": STATE},
    {
        "type": "step-finish",
        "reason": "tool-calls",
        "tokens": {"input": 5, "output": 2, "cache": {"read": 1}},
    },
    {"type": "step-start"},
    {"type": "text", "text": "Done."},
]
OPENCODE = {
    "info": {},
    "messages": [
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": "Go"}]},
        {"info": {"role": "assistant"}, "parts": PARTS[:3]},
        {"info": {"role": "assistant"}, "parts": PARTS[3:]},
    ],
}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


RECORDS = {
    "chat": json.dumps(CHAT),
    "chat as Windows saves it": "\ufeff" + json.dumps({"messages": CHAT}, indent=1).replace("\n", "\r\n"),
    "fenced": json.dumps(FENCED),
    "responses": json.dumps(RESPONSES),
    "anthropic": json.dumps(ANTHROPIC),
    "claude": lines(CLAUDE),
    "claude, killed": lines(CLAUDE) + '{"type": "assis',
    "codex": lines(CODEX),
    "codex events": lines(CODEX_EVENTS),
    "opencode": json.dumps(OPENCODE),
    "opencode events": lines({"sessionID": "s", "part": part} for part in PARTS),
    "ours": from_chat(CHAT).model_dump_json(),
    "atif": json.dumps(to_atif(from_chat(CHAT))),
}


def file_of(folder, content):
    return save(folder, {"run.json": content}) / "run.json"


@pytest.mark.parametrize("name", RECORDS)
def test_every_format_gives_the_same_run(tmp_path, name):
    (trajectory,) = load_trajectories(file_of(tmp_path, RECORDS[name]))
    assert trajectory.task == ("" if "events" in name else "Go")
    assert [[(c.arguments, c.output, c.failed) for c in step.calls] for step in trajectory.steps] == [
        [(LS, ERROR, True)],
        [],
    ]
    assert trajectory.final_message == "Done."


def test_claude_code_helpers_compaction_and_limits(tmp_path):
    helper = {"type": "assistant", "parent_tool_use_id": "c", "message": {"id": "h", **DONE}}
    compact = {"type": "system", "subtype": "compact_boundary"}
    log = [
        *CLAUDE[:5],
        helper,
        CLAUDE[5],
        compact,
        CLAUDE[6],
        {"type": "result", "subtype": "error_max_turns"},
    ]
    (trajectory,) = load_trajectories(file_of(tmp_path, lines(log)))
    assert [(step.helper, step.compacted) for step in trajectory.steps] == [
        (None, False),
        ("subagent", False),
        (None, True),
    ]
    assert (trajectory.steps[0].calls[0].output, trajectory.stop) == (ERROR, "step_limit")


def test_code_shown_to_a_user_is_no_call():
    (step, _) = from_chat([*FENCED[:2], {"role": "user", "content": "Thanks"}, DONE]).steps
    assert (step.calls, step.user_reply) == ((), "Thanks")


def test_atif_is_valid_and_loses_nothing():
    note = {"guard": "g", "event": "start", "action": "note", "text": "Hi"}
    original = run(
        {
            "calls": [bash("x", "Error: but fine", id="a", wrote=["o"])],
            "guards": [note],
            "reasoning": "Hm",
            "input_tokens": 3,
        },
        {
            "calls": [bash("y", id="b", failed=True, own=True)],
            "rewound": True,
            "helper": "h",
            "cut_off": True,
        },
        {"text": "Which?", "user_reply": "That.", "compacted": True},
        system="Be good.",
        agent="builtin",
        opening=[note],
        stop="budget",
    )
    record = json.loads(json.dumps(to_atif(original)))
    atif.Trajectory.model_validate(record)
    assert from_atif(record) == original


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no agent's run"),
        ("[1, 2]", "holds no agent's run"),
        ('{"a": 1}', "holds no agent's run"),
        ("Hello", "not valid JSON"),
        (lines(CHAT[:1]) + "{oops\n" + lines(CHAT[1:]), "line 2"),
        (b"\xff\xfe{\0", "not UTF-8"),
        ('{"schema_version": "ATIF-v1.8"}', "lacks the field 'agent'"),
        ('[{"role": "assistant", "tool_calls": [3]}]', "wrong shape"),
        ('{"version": 2, "task": "", "steps": []}', "version"),
    ],
)
def test_a_bad_record_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(UsageError, match=rf"run\.json.*{message}"):
        load_trajectories(file_of(tmp_path, content))


def test_one_run_of_several(tmp_path):
    path = file_of(tmp_path, lines({"messages": [{"role": "user", "content": task}, DONE]} for task in "ab"))
    assert [run.task for run in load_trajectories(f"{path}#2")] == ["b"]
    with pytest.raises(UsageError, match="from 1 to 2"):
        load_trajectories(f"{path}#0")
    with pytest.raises(UsageError, match="holds 2 runs; pick one"):
        diagnose(path, f"{path}#1")


def test_two_rollout_folders_are_compared_by_their_files(tmp_path):
    record = Rollout(
        id="r", stage="s", harness="h", seed=0, trajectory=run("Done."), files="files", deliverables=["o.txt"]
    )
    one, other = (
        save(tmp_path / n, {"rollout.json": record.model_dump_json(), "files/o.txt": n}) for n in "ab"
    )
    result = CliRunner().invoke(command, [str(one), str(other), "--json"])
    assert json.loads(result.output)["contrast"]["files"][0]["diff"].endswith("-a\n+b")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_control_code_reaches_the_terminal(tmp_path, options):
    text = "Error: \x1b[31mred\x1b]0;title\x07\x9b2J \ud83d"
    path = str(
        file_of(
            tmp_path, json.dumps([{"role": "user", "content": text}, CHAT[1], CHAT[2] | {"content": text}])
        )
    )
    output = CliRunner().invoke(command, [path, path, *options], color=True).output
    assert "red" in output
    assert all(line.isprintable() for line in output.split("\n"))


def test_the_command_writes_atif(tmp_path):
    output = CliRunner().invoke(command, [str(file_of(tmp_path, json.dumps(CHAT))), "--atif"]).output
    atif.Trajectory.model_validate_json(output)
    assert from_atif(json.loads(output)).steps == from_chat(CHAT).steps


def test_the_output_folder_of_a_run_points_to_its_rollouts(tmp_path):
    with pytest.raises(UsageError, match=r"Name one of its rollouts, such as .*rollouts/reference"):
        diagnose(save(tmp_path, {"rollouts/reference/rollout.json": "{}"}))


def test_a_role_is_read_in_any_case_and_an_unknown_one_is_named(caplog):
    read = from_chat([GO, {"role": "narrator", "content": "Later."}, DONE | {"role": "Assistant"}])
    assert read.final_message == "Done." and "narrator" in caplog.text
