"""A harness as a system prompt and tool schemas. A rollout and the user's own program get the same."""

from typing import Any

from harness_components import skills
from harness_components.export.always_on import without
from harness_components.harness import ALWAYS_ON, Harness
from harness_components.load import base
from harness_components.toolkit import SCRIPT, SKILL
from harness_components.tools import own_first, typed_tools
from optimizer.models.model import function_tool


def unusable(harness: Harness) -> list[str]:
    """The components that need a say in the agent's loop."""
    return [*harness.of_kind("guard"), *harness.of_kind("helper")]


def system_prompt(harness: Harness) -> str:
    texts = {path: harness.files.get(path, "").strip() for path in ALWAYS_ON}
    # Our own text describes the built-in agent's shell.
    texts["tools.md"] = without(texts["tools.md"], base().files["tools.md"])
    described = {name: skills.parse(text).description for name, text in harness.of_kind("skill").items()}
    first = " or ".join(own_first(harness))
    parts = [
        *texts.values(),
        _listed(f"Skills. When one fits the work, load it first with the tool {SKILL}:", described),
        _listed(f"Scripts that you can run with the tool {SCRIPT}:", _plain_scripts(harness)),
        first and f"Where {first} fits the task, call it before any other tool.",
    ]
    return "\n\n".join(filter(None, parts))


def tool_schemas(harness: Harness) -> list[dict[str, Any]]:
    tools = [
        function_tool(t.name, t.description or t.name, t.schema()) for t in typed_tools(harness).values()
    ]
    if names := list(harness.of_kind("skill")):
        file = {"type": "string", "description": "Another file of the skill, if its instructions name one."}
        tools.append(function_tool(SKILL, "Load a skill's instructions.", _one_of(names, file=file)))
    if names := list(_plain_scripts(harness)):
        words = {"type": "array", "items": {"type": "string"}, "description": "Its command line."}
        tools.append(function_tool(SCRIPT, "Run a script.", _one_of(names, arguments=words)))
    return tools


def _plain_scripts(harness: Harness) -> dict[str, str]:
    typed = typed_tools(harness)
    scripts = harness.of_kind("script").items()
    return {name: skills.script_summary(code) for name, code in scripts if name not in typed}


def _one_of(names: list[str], **optional: dict[str, Any]) -> dict[str, Any]:
    properties = {"name": {"type": "string", "enum": names}, **optional}
    return {"type": "object", "properties": properties, "required": ["name"]}


def _listed(heading: str, items: dict[str, str]) -> str:
    return "\n".join([heading, *(f"- {name}: {text}" for name, text in items.items())]) if items else ""
