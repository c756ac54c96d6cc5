"""How a harness and a task become the first two messages."""

from harness_components import skills
from harness_components.export.always_on import without
from harness_components.harness import ALWAYS_ON, Harness
from harness_components.load import base
from harness_components.tools import MORE_TOOLS
from optimizer.agents.builtin.own_tools import OwnTools
from optimizer.agents.builtin.tools import own_tmp
from optimizer.agents.protocol import Job
from optimizer.agents.workdir import HARNESS_LINK
from optimizer.support.templates import render

_FILES_LISTED = 60


def system_prompt(
    harness: Harness, own: OwnTools, tools: list[str], *, fenced: bool, helper: str | None
) -> str:
    texts = {path: harness.files.get(path, "") for path in ALWAYS_ON}
    if helper:
        texts["instructions.md"] = skills.parse(harness.of_kind("helper")[helper]).body
    if set(tools) <= {*own.tools, MORE_TOOLS}:
        # Our own advice on working with files would be half of such a prompt, and of no use in it.
        texts |= {path: without(texts[path], base().files[path]) for path in ("instructions.md", "tools.md")}
    scripts = {
        f"python {HARNESS_LINK}/scripts/{name}.py": skills.script_summary(source)
        for name, source in harness.of_kind("script").items()
        if name not in own.tools or own.tools[name].has_command_line
    }
    return render(
        "agents/builtin/system",
        always_on=[text.strip() for text in texts.values() if text.strip()],
        skills={name: skills.parse(text).description for name, text in harness.of_kind("skill").items()},
        helpers={name: skills.parse(text).description for name, text in harness.of_kind("helper").items()},
        scripts=scripts | (own.as_commands() if fenced else {}),
        forms=[own.in_words(name) for name in tools if fenced and name in own.tools],
        more_tools=MORE_TOOLS,
        tools=tools,
        fenced=fenced,
    )


def task_prompt(job: Job, instruction: str, notes: str = "") -> str:
    names = list(job.workdir.input_names if job.lists_files else ())
    if len(names) > _FILES_LISTED:
        names = sorted({"".join(name.partition("/")[:2]) for name in names})
    return render(
        "agents/builtin/task",
        instruction=instruction,
        files=names[:_FILES_LISTED],
        more=len(names) > _FILES_LISTED,
        notes=notes,
        toolchain=job.sandbox.note,
        has_tmp=bool(own_tmp(job)),
    )
