"""Taking the finished runs of an earlier study, where this one would make the same experiment."""

import shutil
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from optimizer.disclosure import Setup
from optimizer.errors import UsageError
from optimizer.rollouts.folder import Manifest, RunFolder
from optimizer.runs.result import Result
from optimizer.sandbox.links import link_record
from optimizer.settings import Settings
from optimizer.studies.arms import Arm
from optimizer.studies.folder import StudyFolder
from optimizer.studies.instances import digest
from optimizer.studies.plan import RunGroup
from optimizer.support.json_files import read_json, write_json

_REUSED = "reused"
"""Marks a run folder that was copied from another study."""
_IN_THE_ROLES = {"model", "editor", "judge", "models"}
_FOR_EDITING = {"recipe", "rounds", "width", "editor_mode", "editor_agent"}


class EarlierRuns:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._runs: dict[int, list[tuple[StudyFolder, RunGroup, Arm]]] = {}
        # A study must resume even if one that it took runs from is gone.
        for folder in (each for each in map(StudyFolder, paths) if each.plan_file.is_file()):
            for group in folder.plan().groups():
                for arm in group.arms:
                    self._runs.setdefault(group.seed_for(arm), []).append((folder, group, arm))

    def _scored(self, seed: int) -> Iterator[RunFolder]:
        for folder, group, arm in self._runs.get(seed, ()):
            if not folder.record(group, arm).failure:
                yield folder.run(group, arm.id)

    def replace(self, run: RunFolder) -> None:
        """Put a finished run in the place of one that has not begun, if there is an identical one."""
        wanted = run.manifest()
        for earlier in filter(is_reusable, self._scored(wanted.settings.seed)):
            if _is_same(earlier.manifest(), wanted):
                _copy(earlier, run)
                return


def require_studies(paths: Sequence[Path]) -> None:
    if wrong := next((path for path in paths if not StudyFolder(path).plan_file.is_file()), None):
        raise UsageError(f"--reuse takes the folder of an earlier study, and {wrong} has no study.json.")


def was_reused(run: RunFolder) -> bool:
    return (run.path / _REUSED).exists()


def is_reusable(run: RunFolder) -> bool:
    """Whether this version made the run, and its folder holds all that it used.

    What lies outside the folder may have changed since, and there is no copy to compare it with.
    """
    if not (run.result.exists() and run.manifest_file.exists()):
        return False
    manifest = run.manifest()
    settings = manifest.settings
    agents = {settings.agent, *([settings.editor_agent] if manifest.command == "optimize" else [])}
    outside = settings.library, settings.use_grading, settings.mount, settings.project_venv
    is_current = run.load(Setup, "setup").versions["harnessopt"] == version("harnessopt")
    return is_current and agents == {"builtin"} and not any(outside)


def in_effect(settings: Settings, *, editing: bool) -> dict[str, Any]:
    """The settings that bear on a run. Other models' tables do not, nor does a plain run's editor."""
    roles: list[Literal["agent", "editor", "judge"]] = ["agent", "editor", "judge"] if editing else ["agent"]
    ignored = _IN_THE_ROLES | {"concurrency"} | (set() if editing else _FOR_EDITING)
    return settings.model_dump(exclude=ignored) | {"models": [settings.for_model(role) for role in roles]}


def _is_same(made: Manifest, wanted: Manifest) -> bool:
    def setup(manifest: Manifest) -> tuple[object, ...]:
        settings = in_effect(manifest.settings, editing=manifest.command == "optimize")
        return manifest.command, settings, manifest.harness, manifest.feedback, manifest.recorded

    return setup(made) == setup(wanted) and digest(made.task) == digest(wanted.task)


def _copy(earlier: RunFolder, run: RunFolder) -> None:
    partial = RunFolder(run.path.with_name(f".{run.path.name}.part"))
    shutil.rmtree(partial.path, ignore_errors=True)
    link_record(earlier.path, partial.path)
    (partial.path / _REUSED).touch()
    if earlier.manifest().command == "run":
        # Finishing it again calls no model, and shares its rollout with this study's other arms.
        partial.result.unlink()
    else:
        write_json(partial.result, read_json(earlier.result, Result).moved_to(run.path))
    shutil.rmtree(run.path)
    partial.path.replace(run.path)
