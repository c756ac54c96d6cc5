"""What a tool call does, whichever agent named the tool."""

import json
import re
from typing import Any

from optimizer.trajectory.types import Step, ToolCall

_PATH_KEYS = ("path", "file_path", "filePath", "filename", "file", "notebook_path", "output_path")
_CONTENT_KEYS = ("content", "contents", "file_text", "markdown", "text")
_SHELLS = re.compile(r"bash|shell|exec|terminal|python|(?:^|_)run(?:_|$)|^sh$", re.IGNORECASE)
_WRITERS = re.compile(r"write|edit|create|patch|replace|insert|save|append", re.IGNORECASE)
_READERS = re.compile(
    r"read|view|open|search|fetch|grep|glob|find|list|brows|look|query|^get|^ls$", re.IGNORECASE
)
_BOOKKEEPING = re.compile(
    r"todo|(?:^|_)plan$|planmode|^(?:think|finish|submit|skill)$|stdin|^task(?:create|update)", re.IGNORECASE
)
_LOOKING_PROGRAMS = re.compile(
    r"cat|head|tail|less|ls|tree|find|fd|grep|egrep|rg|wc|sed|awk|sort|uniq|cut|nl|file|stat|pwd|cd|echo"
    r"|xargs|which|du|curl|jq|git (?:log|show|diff|status|grep|blame|ls-files)"
)
_QUOTED = re.compile(r"'[^']*'|\"(?:[^\"\\]|\\.)*\"", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"(<<-?\s*['\"]?(\w+)['\"]?[^\n]*)\n.*?(?:\n\2\b|\Z)", re.DOTALL)
_OPTIONS = r"[^\n;|&]{0,300}"
_TARGET = r"""("[^"\n]+"|'[^'\n]+'|[^\s;|&<>()'"]+)"""
_SHELL_WRITES = re.compile(
    rf"(?:(?<![-=<>\d])>>?(?![=&])\s*|\btee\s+(?:-a\s+)?|\b(?:pandoc|curl|sort)\b{_OPTIONS}\s-o\s+){_TARGET}"
    rf"|\b(?:cp|mv|sed\s+(?:-\w+\s+)*-i\S*)\s{_OPTIONS}\s{_TARGET}(?=\s*(?:$|[\n;|&]))"
)
_CODE_WRITES = re.compile(
    r"""open\(\s*['"]([^'"\n]+)['"]\s*,\s*(?:mode=)?['"][wax]"""
    r"""|(?:\.save|\.savefig|\.to_(?:csv|excel|json)|ExcelWriter|writeFileSync)\(\s*['"]([^'"\n]+)['"]"""
    r"""|['"]([^'"\n]+)['"]\)\.write_(?:text|bytes)"""
    r"|^\*\*\* (?:Add|Update|Delete) File: (.+)$",
    re.MULTILINE,
)


def typed_text(call: ToolCall) -> str:
    """Everything that the model typed into the call."""
    return "\n".join(_strings(call.arguments))


def script(call: ToolCall) -> str:
    """The command or code that the call ran; empty for other tools."""
    if _SHELLS.search(_kind(call)):
        for key in ("command", "cmd", "code", "script", "input"):
            if value := call.arguments.get(key):
                return re.sub(r"^\S*sh -l?c ", "", " ".join(_strings(value)))
    return ""


def path_of(call: ToolCall) -> str:
    return next((str(call.arguments[key]) for key in _PATH_KEYS if call.arguments.get(key)), "")


def whole_content(call: ToolCall) -> str | None:
    """The text that a writing tool was given as the file's whole content."""
    return next((value for key in _CONTENT_KEYS if isinstance(value := call.arguments.get(key), str)), None)


def new_content(call: ToolCall) -> str:
    """What a writing tool was given to put in, as the whole file or as a replacement."""
    replacements = [value for key, value in call.arguments.items() if key.startswith("new")]
    return whole_content(call) or "\n".join(_strings(replacements))


def is_bookkeeping(call: ToolCall) -> bool:
    return bool(_BOOKKEEPING.search(_kind(call)))


def is_file_writer(call: ToolCall) -> bool:
    """Whether the tool's own job is to put typed text in a file."""
    viewing = call.arguments.get("command") == "view"
    return bool(_WRITERS.search(_kind(call))) and not viewing and not is_bookkeeping(call)


def targets(call: ToolCall) -> tuple[str, ...]:
    """The files that the call set out to write, as far as its text shows."""
    if is_file_writer(call) and path_of(call):
        return (path_of(call),)
    code = typed_text(call) if is_file_writer(call) else script(call)
    matches = list(_CODE_WRITES.finditer(code))
    if script(call) and "python" not in call.tool:
        matches += _SHELL_WRITES.finditer(_shell_outline(code))
    names = (match[match.lastindex or 0].strip("'\" ") for match in matches)
    return tuple(dict.fromkeys(name for name in names if name and not name.startswith("/dev/")))


def written(call: ToolCall) -> tuple[str, ...]:
    """The files that the call wrote: as recorded, or else as its text shows."""
    if call.wrote is not None:
        return call.wrote
    return () if call.failed else targets(call)


def programs(call: ToolCall) -> list[str]:
    """The program of each command in a shell call."""
    if not script(call):
        return []
    if "python" in call.tool:
        return ["python"]
    commands = re.split(r"\|\|?|&&|(?<!\\);|\n", _shell_outline(script(call)))
    found = (re.match(r"\s*(?:\w+=\S*\s+)*(?:\S*/)?(git \w[\w-]*|[\w.-]+)", command) for command in commands)
    return [re.sub(r"^python[\d.]+$", "python", match[1]) for match in found if match]


def only_looks(program: str) -> bool:
    return bool(_LOOKING_PROGRAMS.fullmatch(program))


def is_lookup(call: ToolCall) -> bool:
    """Whether the call only reads, lists or searches."""
    if written(call) or targets(call) or is_bookkeeping(call):
        return False
    if script(call):
        return all(map(only_looks, programs(call)))
    return bool(_READERS.search(_kind(call))) or call.arguments.get("command") == "view"


def is_listing(call: ToolCall) -> bool:
    """Whether the call shows files' names and nothing of their content."""
    if code := script(call):
        return set(programs(call)) <= {"ls", "find", "tree", "cd", "pwd", "stat"} and "-exec" not in code
    return bool(re.search(r"glob|^ls$|^list(?:_?(?:dir|files).*)?$", _kind(call), re.IGNORECASE))


def fingerprint(call: ToolCall) -> str:
    """Equal for calls that do the same thing."""
    what = script(call).strip() or json.dumps(call.arguments, sort_keys=True, default=str)
    return f"{call.tool} {what}"


def result(call: ToolCall) -> str:
    """The output without the tags that some agents wrap it in."""
    return re.sub(r"<returncode>.*?</returncode>|</?(?:output|tool_use_error)>", "", call.output).strip()


def spoken(step: Step) -> str:
    """A step's text without the model's private reasoning."""
    return re.sub(r"<think>.*?(?:</think>|\Z)", "", step.text, flags=re.DOTALL).strip()


def _kind(call: ToolCall) -> str:
    """A typed tool's name says nothing of what it does."""
    return "" if call.own else call.tool


def _shell_outline(command: str) -> str:
    """The command without here-documents, and without quoted text that is more than a file name."""
    command = _HERE_DOCUMENT.sub(r"\1", command)
    return _QUOTED.sub(lambda text: text[0] if re.fullmatch(r".[\w ./$-]+.", text[0]) else "''", command)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [text for item in value for text in _strings(item)]
    return [str(value)]
