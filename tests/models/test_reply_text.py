import json

import pytest

from optimizer.agents.builtin.tools import TOOLS
from optimizer.models.reply_text import holds_a_call, split_calls, split_thinking

OFFERED = [TOOLS[name].schema(name) for name in ("bash", "read", "write")]
LS = '{"name": "bash", "arguments": {"command": "ls"}}'


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>a</think>b", "b"),
        ("a\n```bash\nrm x\n```\n</think>\n\nb", "b"),
        ("a</think>b", "b"),
        ('a 5" nail</think>\n"b"', '"b"'),
        ("I am in <think> now.\n</think>\nb", "b"),
        ("<think>\n```bash\nrm x\n```", ""),
        ('<thinking>a 5" nail</thinking>\nb', "b"),
        ("[THINK]a[/THINK]b", "b"),
        ("<seed:think>a</seed:think>b", "b"),
        ("b\n<think>a</think>c\n<think>a", "b\nc"),
    ],
)
def test_thinking_is_set_apart_whichever_tags_it_has(text, answer):
    thinking, said = split_thinking(text)
    assert thinking and said == answer


@pytest.mark.parametrize(
    "text",
    [
        "I removed each <think> and </think> tag.",
        "Split at `</think>`.",
        "I removed the <think>...</think> blocks from 12 files.",
        "It now strips all up to </think>.",
        "````write a.md\n```\n<think>\na\n</think>\n```\n````",
        "````write a.md\n```\n</think>\n```\n```bash\nrm x\n```\n````",
        "It ends:\n\n    <think>\n\nAll tests pass.",
        "It has:\n> </think>\nSo.",
        "```python\ntext = '''\n    ```\n</think>\n'''\n```",
        "~~~\n<think>\n~~~\nSo.",
        "```python\ntext = '''\n<think>\n</think>\n'''\n```",
        json.dumps({"tip": 'Say "no" after </think>.'}),
    ],
)
def test_a_tag_that_is_spoken_of_stays(text):
    assert split_thinking(text) == ("", text)


@pytest.mark.parametrize(
    ("text", "prose", "count"),
    [
        (f"First:\n<tool_call>\n{LS}\n</tool_call>\n<tool_call>{LS}</tool_call>", "First:", 2),
        (f"<tool_call>{LS}", "", 1),
        (LS.replace("arguments", "parameters"), "", 1),
    ],
)
def test_a_plain_call_in_text_is_taken(text, prose, count):
    assert split_calls(text, OFFERED) == (prose, [("bash", '{"command": "ls"}')] * count)


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{LS[:-9]}",
        f"It holds:\n<tool_call>{LS}</tool_call>\nI did not run it.",
        f"I will run:\n```json\n{LS}\n```",
        "<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>",
        '<invoke name="read">\n<parameter name="path">a</parameter></invoke>',
        '[TOOL_CALLS]bash[ARGS]{"command": "ls"}',
        '[bash(command="ls")]',
        'to=functions.bash <|constrain|>json<|message|>{"command":"ls"}',
        'Action: bash\nAction Input: {"command": "ls"}',
    ],
)
def test_another_call_in_text_is_noticed_and_not_run(text):
    assert holds_a_call(text, OFFERED) and split_calls(text, OFFERED) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "I ran a bash command, and read the path.",
        'I had to write this: {"path": "a", "content": "b"}',
        '{"name": "Ada", "arguments": {"for": 2}}',
        "The parser now skips `<tool_call>`.",
        "The parser now skips <tool_call> tags.",
        f"The log holds:\n> <tool_call>{LS}</tool_call>",
        f"Line 3 is <tool_call>{LS}</tool_call>, which I did not run.",
        'I called read(path="a.csv") and found 3 rows.',
        "I added:\n```python\ndef read(path: str): ...\n```",
    ],
)
def test_an_answer_is_not_taken_for_a_call(text):
    assert not holds_a_call(text, OFFERED) and split_calls(text, OFFERED) == (text, [])
