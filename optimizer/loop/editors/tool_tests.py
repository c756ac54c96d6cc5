"""Trying the calls that an editor says its tool is made for, before a probe is paid for."""

import shlex
from collections.abc import Mapping

from harness_components.edit import Edit, apply
from harness_components.tools import typed_tools
from optimizer.evaluate.sources.programs import IntendedCall, record_name
from optimizer.evaluate.tool_runs import run_tool
from optimizer.loop.editors.brief import Brief, Example
from optimizer.loop.vetting import Objection
from optimizer.rollouts.run import Run


def example_folders(brief: Brief) -> dict[str, Example]:
    """Where each example lies in the workshop."""
    first, *others = brief.examples
    return {".": first} | {f"others/{each.instance.name}": each for each in others}


async def try_calls(run: Run, brief: Brief, edit: Edit, calls: Mapping[str, str]) -> Objection | None:
    """What each call makes is recorded, so that a probe shows whether the agent called the tool rightly."""
    harness, examples = apply(brief.harness, [edit]), example_folders(brief)
    tools = typed_tools(harness)
    for folder, call in calls.items():
        try:
            words = shlex.split(call)
        except ValueError as error:
            return Objection(f"the call for {folder} cannot be read: {error}")
        if folder not in examples:
            return Objection(f"`calls` names {folder}, and the examples are {', '.join(examples)}")
        if not words or words[0] not in tools:
            return Objection(f"the call for {folder} must start with the name of a typed tool")
        instance, script = examples[folder].instance, harness.of_kind("script")[words[0]]
        done = await run_tool(run, instance, harness.files, words)
        if done.error:
            return Objection(f"`{call}` fails on {folder}: {done.error}")
        run.folder.save(record_name(script, instance), IntendedCall(call=call, gist=done.gist))
    return None
