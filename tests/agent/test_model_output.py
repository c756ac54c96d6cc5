"""Whatever a model writes, its parsers give back what was meant or a fault that the model can be told."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from harness_components.edit import Edit
from harness_components.harness import HarnessError
from optimizer.agents.builtin.dialects import Fenced, Native
from optimizer.agents.builtin.tools import TOOLS
from optimizer.loop.editors.edit_folders import read_edit, write_edit
from optimizer.models.model import Reply, Usage
from optimizer.models.structured import BadAnswerError, parse

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def made_of(*pieces, **size):
    return st.lists(st.sampled_from(pieces), **{"max_size": 12, **size}).map("".join)


def reply(text="", cut_off=False, **message):
    return Reply(message={"role": "assistant", "content": text, **message}, cut_off=cut_off, usage=Usage())


prose = made_of("I will ", "`ls`", "\n", "结果", "{x}", ". ", "\n```json\n{}\n```\n")
code = made_of("x", " ", "\n", "    ", "'```'", "`", "\\", "é", "#").map(lambda text: f"a{text}z")


@seeded
@given(prose, code, st.sampled_from(["bash", "sh", "Python", "py"]), st.integers(0, 4), st.data())
def test_a_fenced_block_is_run_as_written(before, body, language, indent, data):
    lines = [f"````{language}", *body.split("\n"), "````"]
    # The stop sequence takes the closing fence with it.
    lines = lines[:-1] if data.draw(st.booleans()) else [*lines, "```bash", "never run", "```"]
    text = "\n".join([before, *(" " * indent + line for line in lines)])
    said, [call] = Fenced(TOOLS).read(reply(text.replace("\n", data.draw(st.sampled_from(["\n", "\r\n"])))))
    expected = {"command": body} if "sh" in language else {"code": body}
    assert (said, call.arguments, call.failed) == (before.strip(), expected, False)


@seeded
@given(made_of("```", "```bash\n", "```read", "```delegate h\n", "````", "\n", " ", "x", "\r"), st.booleans())
def test_any_fences_give_at_most_one_call_that_can_be_recorded(text, cut_off):
    dialect, written = Fenced(TOOLS), reply(text, cut_off)
    calls = dialect.read(written)[1]
    assert len(calls) <= 1 and all(tuple(call.arguments) == TOOLS[call.tool].arguments for call in calls)
    assert all(message["content"] for message in dialect.record(written, calls))


values = st.recursive(
    st.none() | st.integers() | st.text() | st.just("\ud83d"), lambda inner: st.lists(inner), max_leaves=3
)
objects = st.dictionaries(st.sampled_from(["command", "path", "other"]), values).map(json.dumps)
broken = st.builds(lambda text, end: text[:end], objects, st.integers(0, 30))
arguments = objects | broken | st.sampled_from(['{"command": "a\nb"}', '"ls"', "[" * 20_000])


@seeded
@given(st.sampled_from(["bash", "read", "python", ""]), arguments)
def test_tool_arguments_are_whole_or_refused_and_the_history_stays_json(tool, text):
    asked = reply(tool_calls=[{"id": "1", "function": {"name": tool, "arguments": text}}])
    dialect = Native(TOOLS, {})
    [call] = dialect.read(asked)[1]
    assert json.loads(call.model_dump_json())["id"] == "1"
    assert call.output if call.failed else isinstance(call.arguments[TOOLS[tool].arguments[0]], str)
    sent, result = dialect.record(asked, [call])
    assert isinstance(json.loads(sent["tool_calls"][0]["function"]["arguments"]), dict)
    assert result["tool_call_id"] == "1"


class Answer(BaseModel):
    reason: str = ""
    parts: list[dict[str, int]] = []


tricky = made_of("{", "}", '"', "\\", "\n", "```", "```json\n", "<think>", "</think>", "é", "a")
answers = st.builds(Answer, reason=tricky, parts=st.lists(st.just({"n": 1}), max_size=2))
wrappings = [
    "@",
    "Here it is:\n@\nI hope that helps.",
    "```json\n@\n```",
    "For {each} item:\n```json\n@\n```\nSee {above}.",
    '<think>Perhaps {"reason": "no"}.</think>\n@',
    'It must look like {"reason": ...}, so:\n</think>\n\n@',
    '[THINK]Perhaps {"reason": "no"}.[/THINK]@',
]


@seeded
@given(answers, st.sampled_from(wrappings), st.sampled_from([None, 2]))
def test_a_structured_answer_is_found_in_its_wrapping(answer, wrapping, indent):
    assert parse(reply(wrapping.replace("@", answer.model_dump_json(indent=indent))), Answer) == answer


@seeded
@given(answers, st.data())
def test_part_of_an_answer_is_never_taken_for_the_whole(answer, data):
    text = answer.model_dump_json()
    with pytest.raises(BadAnswerError):
        parse(reply(text[: data.draw(st.integers(0, len(text) - 1))]), Answer)


texts = made_of("a", '"', "'''", "\\", "\n", "\t", "\x1b", "é", "😀", "[x]", min_size=1)
paths = st.sampled_from(["memory.md", "scripts/a.py", "skills/a/SKILL.md", "skills/a/notes/правила 1.md"])
edits = st.builds(
    Edit,
    name=st.just("e"),
    files=st.dictionaries(paths, texts | st.none(), min_size=1),
    removes=st.dictionaries(st.just("tools.md"), texts),
    step=st.integers(0, 99),
    fault=texts,
    prediction=texts,
    description=texts,
)


@seeded
@given(edits)
def test_an_edit_survives_its_folder(tmp_path_factory, edit):
    folder = tmp_path_factory.mktemp("edits") / "e"
    write_edit(edit, folder)
    assert read_edit(folder, {}) == edit


CARD = ['scope = "domain"', "step = 1", 'fault = "f"', 'prediction = "p"']
slips = ["step = 'x'", "delete = 'a'", "adopt = 'none'", "[remove]", "[[edit]]", "fault = ", "```", "\0"]


@seeded
@given(st.permutations(CARD), st.sampled_from(slips), st.integers(0, 4))
def test_a_card_with_a_slip_is_read_rightly_or_sent_back(tmp_path_factory, lines, slip, place):
    folder = tmp_path_factory.mktemp("edit")
    (folder / "edit.toml").write_text("\n".join([*lines[:place], slip, *lines[place:]]), encoding="utf-8")
    if (slip, place) == ("[remove]", len(lines)):
        assert read_edit(folder, {}).fault == "f"
    else:
        with pytest.raises(HarnessError, match=r"edit\.toml|adopt"):
            read_edit(folder, {})
