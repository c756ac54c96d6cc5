"""Whether a set-up can run, and the fix for each part that cannot."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Awaitable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from case_library import Library, LibraryError
from harness_components.harness import HarnessError
from harness_components.load import load
from harness_components.validate import problems
from office_tasks.documents.libreoffice import find_program
from optimizer.agents.choice import installed_agents, open_agent
from optimizer.api.blocking import blocking
from optimizer.errors import HarnessoptError, UsageError
from optimizer.models import provider, trials
from optimizer.models.checks import try_schema, try_tools
from optimizer.models.connect import Models, is_embedded, look_up
from optimizer.models.embedded import launch
from optimizer.models.failures import TransientError
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag, Ledger, Tokens
from optimizer.models.model import ModelSettings, Usage
from optimizer.models.profile import Ability, profile_of
from optimizer.rollouts.profiles import NEEDS
from optimizer.sandbox import Access, open_sandbox
from optimizer.settings import SETTINGS_FILE, Settings, load_settings
from optimizer.support.text import counted
from optimizer.web.internet import choose_provider
from optimizer.web.protocol import WebError

State = Literal["ok", "note", "failed"]
"""Only `failed` keeps the chosen set-up from running."""

_MODEL_SECONDS = 180
_LIBRARIES = "docx, openpyxl, pandas, documents"


class Diagnostic(BaseModel, frozen=True):
    name: str
    state: State
    detail: str
    fix: str | None = None
    """None where nothing is amiss, or where `detail` is an error that names its own fix."""


class Checkup(BaseModel, frozen=True):
    version: Literal[1] = 1
    status: Literal["ready", "failed"]
    checks: tuple[Diagnostic, ...]
    tokens: Tokens
    usd: float | None

    @property
    def exit_code(self) -> int:
        return 0 if self.status == "ready" else 1


class _Found(NamedTuple):
    state: State
    detail: str
    fix: str | None = None


async def adoctor(**options: Any) -> Checkup:
    """Check the set-up that `optimize` would have with these options. A hosted model gets a few calls."""
    found = [("settings", _settings(options))]

    async def check(name: str, looking: Awaitable[_Found]) -> None:
        try:
            found.append((name, await looking))
        except (HarnessoptError, HarnessError, OSError) as error:
            found.append((name, _Found("failed", str(error))))

    def failed() -> bool:
        return any(each.state == "failed" for _, each in found)

    with tempfile.TemporaryDirectory() as scratch, closing(Ledger(Path(scratch, "ledger.db"))) as ledger:
        if not failed():
            settings, seen = load_settings(**options), set()
            for role in NEEDS:
                if (model := settings.for_model(role)) not in seen:
                    seen.add(model)
                    tag = CallTag(role, role, "doctor")
                    await check(f"{role} model", _model(*model, settings, Gateway(ledger), tag))
            if not failed():
                for role, ability in NEEDS.items():
                    await check(f"{role} profile", _profile(*settings.for_model(role), ability))
            await check("sandbox", _sandbox(settings))
            for name in dict.fromkeys((settings.agent, settings.editor_agent)):
                await check("agent", _agent(name))
            if settings.harness:
                await check("harness", _harness(settings.harness))
            await check("library", _library(settings))
            if settings.allow_network:
                await check("search", _search(settings))
        tokens, usd = ledger.bill()
    checks = tuple(Diagnostic(name=name, **each._asdict()) for name, each in (*found, *_optional_programs()))
    return Checkup(status="failed" if failed() else "ready", checks=checks, tokens=tokens, usd=usd)


doctor = blocking(adoctor)


def _settings(options: dict[str, Any]) -> _Found:
    file = Path(SETTINGS_FILE).resolve()
    try:
        load_settings(**options)
    except UsageError as error:
        if SETTINGS_FILE not in str(error):
            raise  # A wrong call, which is no fault of the set-up.
        return _Found("failed", str(error), f"Correct {file}; the model and sandbox are checked after that.")
    return _Found("ok", str(file) if file.is_file() else f"No {SETTINGS_FILE} here, so the defaults hold.")


async def _model(
    label: str, given: ModelSettings, settings: Settings, gateway: Gateway, tag: CallTag
) -> _Found:
    if is_embedded(given.name or label) and not given.api_base:
        return _embedded(label, given)
    async with Models() as models:
        model = await models.connect(label, given)
    try:
        async with asyncio.timeout(_MODEL_SECONDS):
            tools = await try_tools(gateway, model, tag.under("tools"))
            schema = await try_schema(gateway, model, tag.under("schema"))
    except (TransientError, TimeoutError) as error:
        cause = str(error) or f"{label} did not answer within {_MODEL_SECONDS} s."
        return _Found("failed", cause, "Check that the server is up, and that --api-base names it.")
    assumed = not (given.context_window or provider.known_facts(model.name).get("max_input_tokens"))
    priced = provider.price(model, Usage()) is not None
    window = f"context window {model.context_window:,}{' (assumed)' * assumed}"
    fixes = [
        *filter(None, [tools.fix, schema.fix]),
        *["Give its real window with --context-window."] * assumed,
        *[f'For dollars, set input_price and output_price under [models."{label}"] in {SETTINGS_FILE}.']
        * (not priced),
    ]
    return _Found(
        "failed" if settings.budget_usd and not priced else "note" if fixes else "ok",
        f"{label} answers; {window}; {tools.detail}; {schema.detail}; "
        f"price {'known' if priced else 'unknown'}.",
        " ".join(fixes) or None,
    )


def _embedded(label: str, given: ModelSettings) -> _Found:
    if not launch.installed():
        return _Found("failed", f"{label} is not installed.", launch.advice())
    from optimizer.models.embedded import weights

    model = look_up(label, given)
    source, window = str(model.weights), f"context window {model.context_window:,}"
    if (file := weights.place(source)).is_file():
        return _Found("ok", f"{label} has its weights in {file}; {window}; free. It was not started.")
    return _Found(
        "note", f"{label} is installed, but has no weights yet.", f"The first run downloads {source}."
    )


async def _profile(label: str, given: ModelSettings, ability: Ability) -> _Found:
    model = look_up(label, given)
    passed = trials.cached(model, ability)
    profile = profile_of(model, None if passed is None else {ability: passed})
    if (source := profile.sources[ability]) == "assumed":
        return _Found("ok", f"{label} has no value for {ability} yet; the first `optimize` measures it.")
    able = profile.agentic if ability == "agentic" else profile.judges
    found = f"{label} has {ability} = {str(able).lower()} ({source})."
    if able or source == "declared":
        return _Found("ok", found)
    return _Found("note", found, f'To overrule its trial, set {ability} = true under [models."{label}"].')


async def _sandbox(settings: Settings) -> _Found:
    outside = {settings.agent, settings.editor_agent} != {"builtin"}
    sandbox = open_sandbox(settings.sandbox, with_port=outside)
    with tempfile.TemporaryDirectory() as folder:
        access = Access(cwd=Path(folder), scratch=Path(folder))
        done = await sandbox.run(["bash", "-c", f"python -c 'import {_LIBRARIES}'"], access)
    if done.exit_code or done.timed_out:
        cause = done.output.strip().rpartition("\n")[2]
        fix = "Install bash, and reinstall harnessopt with its dependencies."
        return _Found("failed", f"The agent's Python does not work in {sandbox.name}: {cause}", fix)
    python = f"the agent's Python imports {_LIBRARIES}"
    if sandbox.name == "none":
        return _Found(
            "note", f"None: model-written code has all your rights; {python}.", "Use --sandbox auto."
        )
    return _Found("ok", f"{sandbox.name}; {python}.")


async def _agent(name: str) -> _Found:
    built_in = open_agent(name).name == "builtin"
    return _Found("ok", name if built_in else f"{name} was found. It was not started.")


async def _harness(folder: Path) -> _Found:
    faults = problems(load(folder))
    return _Found("failed", "; ".join(faults)) if faults else _Found("ok", str(folder))


async def _library(settings: Settings) -> _Found:
    """A run goes on without its library, so no fault here is a failure."""
    if settings.library is False:
        return _Found("ok", "Switched off.")
    library = Library(settings.library if isinstance(settings.library, Path) else None)
    fix = "Set HARNESSOPT_HOME to a folder that you can write to."
    try:
        count = library.count()
    except LibraryError as error:
        return _Found("note", f"{error} Runs go on without it.")
    nearest = next(path for path in (library.path, *library.path.absolute().parents) if path.exists())
    writable = os.access(nearest, os.W_OK) and (nearest == library.path or nearest.is_dir())
    if not writable and not settings.frozen_library:
        return _Found("note", f"{library.path} cannot be written, so nothing would be learned.", fix)
    return _Found("ok", f"{counted(count, 'case')} in {library.path}")


async def _search(settings: Settings) -> _Found:
    try:
        return _Found("ok", f"Through {choose_provider(settings.search_provider)}. No search was made.")
    except WebError as error:
        return _Found("note", str(error))


def _optional_programs() -> Iterator[tuple[str, _Found]]:
    """They are looked for, and never run."""
    for name, path, use in (
        ("LibreOffice", find_program(), "rare formulas, .doc files and pictures of Office pages"),
        ("git", shutil.which("git"), "tasks in a repository"),
    ):
        absent = _Found("note", f"Not found. It is needed only for {use}.", f"Install {name}.")
        yield name, _Found("ok", path) if path else absent
    for each in installed_agents():
        absent = _Found("note", f"Only for --agent {each.agent}. {each.problem}")
        yield each.agent, _Found("ok", str(each.program)) if each.program else absent
