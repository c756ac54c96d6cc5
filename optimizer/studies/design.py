"""A study as its author states it: in a YAML file, or by a name and options."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator

from harness_components.harness import Kind
from office_tasks.formats.source import read_data, read_text
from optimizer.errors import UsageError, task_errors
from optimizer.models.model import ModelSettings
from optimizer.settings import Settings, load_settings, underscored
from optimizer.studies.methods import CONTROLS, DEFAULT, Method, known_fields, nearest
from optimizer.studies.rewording import WORDINGS

NAMED = ("self-edit", "weak-vs-strong", "ablation", "sensitivity")
UNSEEN = "unseen"


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


_Listed = BeforeValidator(_as_list)
Names = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], _Listed]


class Design(BaseModel, frozen=True, extra="forbid"):
    version: Literal[1] = 1
    name: str
    tasks: Names = Field(default=("starter",), min_length=1)
    seeds: Annotated[tuple[int, ...], _Listed] = Field(default=(0,), min_length=1)
    models: Names = ()
    """Empty for the model of the settings."""
    tables: dict[str, ModelSettings] = {}
    agents: Names = ()
    harnesses: dict[str, Path | None] = {}
    """None is the base harness."""
    methods: tuple[Method, ...] = ()
    skip: Names = ()
    unseen: bool = False
    """Also run each finished harness, and the default, once on an instance that it has not seen."""
    weak: str | None = None
    strong: str | None = None
    library: Path | None = None
    grader: str | None = None
    reuse: Annotated[tuple[Path, ...], _Listed] = ()
    settings: dict[str, Any] = {}

    @field_validator("methods", mode="before")
    @classmethod
    def _spelled_out(cls, methods: Any) -> list[Any]:
        return [_method(each) for each in _as_list(methods)]

    @property
    def all_methods(self) -> list[Method]:
        """The default first and the controls last, less what is skipped."""
        names = [method.name for method in self.methods]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"Two methods are named {twice}. Give one another `name`.")
        methods = {DEFAULT: Method(**_method(DEFAULT))} | {m.name: m for m in self.methods}
        optimizes = any(m.does == "optimize" and not m.orders and self._keeps(m) for m in self.methods)
        for name in CONTROLS:
            if optimizes or name != "best-of-n":
                methods.setdefault(name, Method(**_method(name)))
        skippable = list(dict.fromkeys([*list(methods)[1:], *CONTROLS, UNSEEN]))
        if unknown := next((name for name in self.skip if name not in skippable), None):
            raise UsageError(f"There is no {unknown} to skip. {nearest(unknown, skippable)}")
        return [method for method in methods.values() if self._keeps(method)]

    def _keeps(self, method: Method) -> bool:
        return method.name not in self.skip and not (method.like in CONTROLS and method.like in self.skip)


def _method(given: Any) -> Any:
    given = {"name": given} if isinstance(given, str) else given
    if not isinstance(given, dict) or not isinstance(name := given.get("name"), str):
        raise ValueError("a method is a name, or a table with a `name`")
    # A new name that changes nothing is a mistyped one.
    like = str(given.get("like") or (name if _is_known(name) or len(given) == 1 else "optimized"))
    return {**known_fields(like), **underscored(given), "like": like}


def _is_known(name: str) -> bool:
    try:
        return bool(known_fields(name))
    except ValueError:
        return False


def load_design(source: str | Path, *, add: Any = (), move_to: str | None = None, **options: Any) -> Design:
    """Options override the file. Those that are no field of a Design are settings of every run."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if "model" in given:
        given["models"] = given.pop("model")
    design = _named(str(source), given) if source in NAMED else _read(Path(source).expanduser())
    given = _with_tables(given)
    settings = {name: given.pop(name) for name in list(given) if name not in Design.model_fields}
    added = _as_list(add) + ([{"name": "moved", "to": move_to}] if move_to else [])
    combined = {
        "tables": {**design.tables, **given.get("tables", {})},
        "methods": [*(method.model_dump() for method in design.methods), *added],
        "skip": [*design.skip, *_as_list(given.get("skip", ()))],
        "settings": {**design.settings, **settings},
    }
    return _validated(dict(design) | given | combined, source)


def _with_tables(fields: dict[str, Any]) -> dict[str, Any]:
    """`models` may map each name to its table."""
    if not isinstance(models := fields.get("models"), dict):
        return fields
    tables = {name: underscored(table or {}) for name, table in models.items()}
    return {**fields, "models": list(models), "tables": {**fields.get("tables", {}), **tables}}


def _named(name: str, given: dict[str, Any]) -> Design:
    methods: list[Any]
    if name == "self-edit":
        methods = ["self-edited"]
        if editor := given.get("editor") or load_settings().editor:
            described = f"The loop, with {editor} as the editor."
            methods += [
                {"name": "stronger-editor", "editor": editor, "description": described},
                {"name": "best-of-n-stronger", "like": "best-of-n", "of": "stronger-editor"},
            ]
    elif name == "weak-vs-strong":
        if not {"weak", "strong"} <= given.keys() or "models" in given:
            raise UsageError("weak-vs-strong takes its two models as --weak MODEL and --strong MODEL.")
        methods = ["optimized"]
    elif name == "ablation":
        # With no library to take away, its worth shows in a stream that builds one.
        methods = ["optimized", "no-library" if "library" in given else "stream"]
        methods += ["no-scopes", "no-merge", "no-probe", "no-reference", "width-2", "rounds-1", "rounds-3"]
        methods += ["frozen", "frozen-stock", *(f"without-{kind}" for kind in get_args(Kind))]
    else:
        methods = [*WORDINGS]
    unseen = name in ("self-edit", "weak-vs-strong")
    return _validated({"name": name, "methods": methods, "unseen": unseen}, name)


def _read(path: Path) -> Design:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"{path} is neither a study nor a .yaml file. {nearest(str(path), NAMED)}")
    with task_errors():
        if not read_text(path).strip():
            raise UsageError(f"{path} is empty. A study needs at least `tasks` and `methods`.")
        stated = {"name": path.stem, **underscored(read_data(path, dict[str, Any]))}
    stated["settings"] = underscored(stated.get("settings") or {})
    if isinstance(tables := stated.get("tables"), dict):
        stated["tables"] = {name: underscored(table) for name, table in tables.items()}
    design = _validated(_with_tables(stated), path)

    def beside(name: str | Path) -> Path:
        return path.parent / Path(name).expanduser()

    settings = dict(design.settings)
    if harness := settings.get("harness"):
        settings["harness"] = beside(str(harness))
    if (venv := settings.get("venv")) and venv != "none":
        settings["venv"] = beside(str(venv))
    if mounts := settings.get("mount"):
        settings["mount"] = [beside(str(each)) for each in _as_list(mounts)]
    located = {
        "tasks": tuple(str(beside(t)) if beside(t.partition("#")[0]).exists() else t for t in design.tasks),
        "harnesses": {name: folder and beside(folder) for name, folder in design.harnesses.items()},
        "library": design.library and beside(design.library),
        "reuse": tuple(map(beside, design.reuse)),
        "settings": settings,
    }
    return design.model_copy(update=located)


def _validated(fields: dict[str, Any], source: str | Path) -> Design:
    try:
        return Design.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"] if isinstance(part, str))
        if first["type"] != "extra_forbidden":
            raise UsageError(f"{source}: {place}: {first['msg'].removeprefix('Value error, ')}") from None
        nested = {"methods": Method.model_fields, "tables": ModelSettings.model_fields}
        hint = nearest(str(first["loc"][-1]), nested.get(str(first["loc"][0]), Design.model_fields))
        if first["loc"][0] in Settings.model_fields and first["loc"][0] not in ("model", "seed", "agent"):
            hint = "Put it under `settings`."
        raise UsageError(f"{source}: the key {place} is unknown. {hint}") from None
