"""Agents by name."""

from pathlib import Path

from pydantic import BaseModel

from harness_components.harness import Harness
from optimizer.agents.builtin.agent import BuiltinAgent
from optimizer.agents.outside.claude import Claude
from optimizer.agents.outside.codex import Codex
from optimizer.agents.outside.command import CommandAgent
from optimizer.agents.outside.opencode import OpenCode
from optimizer.agents.protocol import Agent
from optimizer.agents.python.agent import PythonAgent
from optimizer.agents.python.home import PREFIX, AgentHome
from optimizer.agents.python.naming import find_home
from optimizer.errors import UsageError

_PACKAGED = {agent.name: agent for agent in (OpenCode, Codex, Claude)}


class Installation(BaseModel, frozen=True):
    agent: str
    program: Path | None = None
    problem: str | None = None
    """Why the agent cannot be used, with the fix."""


def open_agent(name: str, home: AgentHome | None = None) -> Agent:
    if name == "builtin":
        return BuiltinAgent()
    if name in _PACKAGED:
        return _PACKAGED[name]()
    if name.startswith("command:"):
        return CommandAgent(name.removeprefix("command:"))
    if name.startswith(PREFIX):
        return PythonAgent(name, home or find_home(name))
    known = ", ".join(["builtin", *_PACKAGED, "python:FILE:FUNCTION", 'command:"..."'])
    raise UsageError(f"Unknown agent {name}. The agents are: {known}.")


def can_use(agent: Agent, harness: Harness) -> bool:
    return not (isinstance(agent, CommandAgent | PythonAgent) and agent.lacks(harness))


def installed_agents() -> list[Installation]:
    """Looks for each outside agent on PATH, and starts none."""
    found = []
    for name, agent in _PACKAGED.items():
        try:
            found.append(Installation(agent=name, program=agent().program.path))
        except UsageError as error:
            found.append(Installation(agent=name, problem=str(error)))
    return found
