"""The settings of a run: options over `harnessopt.toml` over defaults."""

import difflib
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, IPvAnyNetwork, ValidationError

from office_tasks.formats.source import read_data
from office_tasks.task import TaskError
from optimizer.agents.python.home import PREFIX, AgentHome
from optimizer.agents.python.naming import find_home, name_agent
from optimizer.errors import UsageError
from optimizer.models import provider
from optimizer.models.connect import is_embedded
from optimizer.models.model import ModelSettings
from optimizer.recipes import RECIPES, Recipe

SETTINGS_FILE = "harnessopt.toml"
MANUAL = "manual"
_USUAL_CONCURRENCY = 4
_QUOTE_IT = 'Quote a name that holds a dot, slash or colon, as in [models."openai/gpt-4.1"].'
_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)


def _inside_workspace(name: object) -> str:
    path = PurePosixPath(str(name))
    if path.is_absolute() or ".." in path.parts or not path.name or str(name).startswith("~/"):
        raise ValueError("name a file in the agent's working folder, such as report.docx")
    return str(path)


class Settings(BaseModel, frozen=True, extra="forbid"):
    model: str = "local"
    editor: str | None = None
    judge: str | None = None
    api_base: str | None = None
    editor_api_base: str | None = None
    judge_api_base: str | None = None
    context_window: int | None = Field(default=None, ge=1024)
    tools: bool | None = None
    models: dict[str, ModelSettings] = {}

    agent: str = "builtin"
    agent_home: AgentHome | None = None
    """Worked out from `agent`, if that is a Python agent."""
    harness: Path | None = None
    max_steps: int | None = Field(default=None, ge=1)
    max_seconds: float = Field(default=3600, gt=0)
    seed: int = 0
    budget_tokens: int | None = Field(default=None, ge=1)
    budget_usd: float | None = Field(default=None, gt=0)
    concurrency: int | None = Field(default=None, ge=1, le=64)
    """How many rollouts are under way at once."""

    each: Path | None = None
    """A folder in which each subfolder or file is one instance's input."""
    expected: Path | None = None
    """A folder of right outputs, in a subfolder for each instance."""
    holdout: int | None = Field(default=None, ge=0)
    """How many instances of a set are kept from the editor."""

    sandbox: str = "auto"
    allow_network: bool = False
    search_provider: str | None = None
    allow_addresses: Annotated[tuple[IPvAnyNetwork, ...], _OneOrMore] = ()
    """Networks that `fetch` may reach although they are not public."""
    allow_side_effects: int | None = Field(default=None, ge=1)
    """How many times the task may run with the network open to its shell."""
    mount: Annotated[tuple[Path, ...], _OneOrMore] = ()
    venv: Literal["none"] | Path | None = None
    """By default, the one in the input folder."""
    input_places: dict[Path, str] = {}
    """Worked out with `venv`: where in a workspace each of the user's folders lies."""

    check: Annotated[tuple[Annotated[str, Field(pattern=r"\S")], ...], _OneOrMore] = ()
    """Commands that must exit with 0 in a finished workspace."""
    output: Annotated[tuple[Annotated[str, BeforeValidator(_inside_workspace)], ...], _OneOrMore] = ()
    """Files that the task must make."""
    feedback: Path | None = None
    use_grading: bool = False
    has_metric: bool = False
    """A function cannot be stored, so `resume` must be given it again."""

    recipe: str | Recipe = "lean"
    rounds: int | None = Field(default=None, ge=1, le=100)
    width: int | None = Field(default=None, ge=1, le=32)
    editor_mode: Literal["auto", "agentic", "structured"] = "auto"
    editor_agent: str = "builtin"
    reference: str | None = None
    """A recorded trajectory to show the editor."""
    library: bool | Path | None = None
    """None means on for `optimize` and off for `run`."""
    frozen_library: bool = False

    @property
    def editor_model(self) -> str:
        return self.editor if self.editor and self.editor != MANUAL else self.model

    @property
    def judge_model(self) -> str:
        return self.judge or self.editor_model

    @property
    def plan(self) -> Recipe:
        """The recipe with `rounds` and `width` applied. Rounds that were asked for are not cut short."""
        recipe = RECIPES[self.recipe] if isinstance(self.recipe, str) else self.recipe
        rounds = {"rounds": self.rounds, "stop_when_clean": False} if self.rounds else {}
        kinds = recipe.kinds
        if usable := self.agent_home and self.agent_home.kinds:
            kinds = tuple(kind for kind in kinds or usable if kind in usable)
        return recipe.model_copy(update={**rounds, "width": self.width or recipe.width, "kinds": kinds})

    @property
    def project_venv(self) -> Path | None:
        return self.venv if isinstance(self.venv, Path) else None

    @property
    def set_concurrency(self) -> int:
        """For a set of tasks. An embedded model works on one thing at a time."""
        models = (self.for_model("agent"), self.for_model("editor"), self.for_model("judge"))
        embedded = any(is_embedded(given.name or label) for label, given in models)
        return self.concurrency or (1 if embedded else _USUAL_CONCURRENCY)

    @property
    def withheld(self) -> tuple[Path, ...]:
        """The folders that must not reach an agent by way of an input or a mount."""
        return tuple(filter(None, (self.each, self.expected)))

    @property
    def not_copied(self) -> tuple[Path, ...]:
        """A copy of a virtual environment would not work, so the sandbox shows the real one."""
        return (*self.withheld, *filter(None, [self.project_venv]))

    def for_model(self, role: Literal["agent", "editor", "judge"]) -> tuple[str, ModelSettings]:
        """A role's model, and the settings for it once the options are laid over its table."""
        label = {"agent": self.model, "editor": self.editor_model, "judge": self.judge_model}[role]
        table = self.models.get(label, ModelSettings())
        own_endpoint = self.judge_api_base if role == "judge" else None
        if role != "agent" and label == self.editor_model:
            own_endpoint = own_endpoint or self.editor_api_base
        options: dict[str, Any] = {"api_base": own_endpoint}
        if label == self.model:
            options |= {"context_window": self.context_window, "tools": self.tools}
        if not own_endpoint and self._served_at_api_base(label):
            options |= {"api_base": self.api_base, "context_window": self.context_window}
        return label, table.model_copy(update={name: v for name, v in options.items() if v is not None})

    def _served_at_api_base(self, label: str) -> bool:
        """`api_base` belongs to the first hosted model, and to those of its provider with no endpoint."""
        if not self.api_base:
            return False
        labels = (self.model, self.editor_model, self.judge_model)
        owner = next((each for each in labels if not is_embedded(each)), self.model)
        neighbour = _provider(label) == _provider(owner) and not is_embedded(label)
        has_endpoint = label in self.models and self.models[label].api_base
        return label == owner or (neighbour and not has_endpoint)


def _provider(label: str) -> str:
    return label.partition("/")[0] if "/" in label else provider.provider_of(label) or ""


def load_settings(**options: Any) -> Settings:
    """Options that are None are left to the settings file in the working folder, or to the default."""
    given = {name: value for name, value in options.items() if value is not None}
    stored = _read(Path(SETTINGS_FILE))
    if not isinstance(given.get("agent", ""), str):
        given["agent"], given["agent_home"] = name_agent(given["agent"])
    try:
        settings = Settings(**{**stored, **given})
    except ValidationError as error:
        first = error.errors()[0]
        place = [str(part) for part in first["loc"]]
        unknown = first["type"] == "extra_forbidden"
        problem = f"is unknown. {_hint(place, first['input'])}" if unknown else f"is wrong: {first['msg']}."
        source = "" if place[0] in given else f" in {SETTINGS_FILE}"
        raise UsageError(f"The setting {'.'.join(place)}{source} {problem}".strip()) from None
    if isinstance(settings.recipe, str) and settings.recipe not in RECIPES:
        raise UsageError(f"Unknown recipe {settings.recipe}. The recipes are: {', '.join(RECIPES)}.")
    return with_agent_home(_with_absolute_paths(settings))


def with_agent_home(settings: Settings) -> Settings:
    """A Python agent runs in the environment that the user names, or else in its own."""
    if settings.editor_agent.startswith(PREFIX):
        raise UsageError("A Python agent cannot be the editor's agent.")
    if not settings.agent.startswith(PREFIX):
        return settings
    home = settings.agent_home or find_home(settings.agent)
    home = home.model_copy(update={"venv": settings.project_venv}) if settings.venv else home
    return settings.model_copy(update={"agent_home": home})


def _hint(place: list[str], value: object) -> str:
    in_model, name = place[0] == "models", place[-1]
    if in_model and isinstance(value, dict):
        return _QUOTE_IT
    if in_model and name in Settings.model_fields:
        return "Move it above the first [table]."
    if not in_model and name in ModelSettings.model_fields:
        return "It belongs in a [models.NAME] table."
    near = difflib.get_close_matches(name, [*Settings.model_fields, *ModelSettings.model_fields], n=1)
    return f"Did you mean {near[0]}?" if near and near[0] != name else ""


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        table = read_data(path, dict[str, Any])
    except TaskError as error:
        hint = f". {_QUOTE_IT}" if "table declaration" in str(error) else ""
        raise UsageError(f"{error}{hint}") from None
    stored = underscored(table)
    if isinstance(models := stored.get("models"), dict):
        stored["models"] = {name: underscored(each) for name, each in models.items()}
    return dict(stored)


def underscored(table: Any) -> Any:
    """Options are spelled with hyphens, so people type the keys of files that way too."""
    return {str(k).replace("-", "_"): v for k, v in table.items()} if isinstance(table, dict) else table


def _with_absolute_paths(settings: Settings) -> Settings:
    """A run may be resumed from another folder."""
    mounts = tuple(path.expanduser().resolve() for path in settings.mount)
    if missing := [path for path in mounts if not path.exists()]:
        raise UsageError(f"The mount {missing[0]} does not exist.")
    names = ("harness", "library", "feedback", "each", "expected", "venv")
    named = {name: getattr(settings, name) for name in names}
    paths = {name: path.expanduser().resolve() for name, path in named.items() if isinstance(path, Path)}
    return settings.model_copy(update={"mount": mounts, **paths})
