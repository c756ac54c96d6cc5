"""Generates an instance and saves it as an ordinary task folder."""

import importlib
from pathlib import Path
from random import Random

import yaml

from office_tasks.suite import catalog
from office_tasks.suite.instance import Family, Files, Instance, RecurringJob
from office_tasks.task import TaskError

FORMAT_VERSION = 1


def generate(name: str, seed: int) -> Instance:
    entry, rng = catalog.family(name), Random(f"{name}@{seed}")
    module = importlib.import_module(entry.module)
    if entry.suite == "jobs":
        job: RecurringJob = module.generate
        return job(rng, drift(name, seed))
    family: Family = module.generate
    return family(rng)


def drift(name: str, seed: int) -> str | None:
    """How the task's input departs from its usual form, if it does. A job's kinds of drift take turns."""
    if not catalog.TaskName(name, seed).drifts:
        return None
    kinds: tuple[str, ...] = importlib.import_module(catalog.family(name).module).DRIFTS
    return kinds[seed // catalog.DRIFT_EVERY % len(kinds)]


def write_folder(instance: Instance, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TaskError(f"{folder} already exists and is not an empty folder. Name a new one.")
    settings = f"version = {FORMAT_VERSION}\n"
    if instance.max_steps is not None:
        settings += f"max_steps = {instance.max_steps}\n"
    checks = {"version": FORMAT_VERSION, "checks": [dict(check) for check in instance.checks]}
    checks_text = yaml.safe_dump(checks, sort_keys=False, allow_unicode=True)
    write_files({"task.md": instance.instruction.strip() + "\n", "task.toml": settings}, folder)
    write_files(instance.inputs, folder / "inputs")
    write_files(instance.corpus, folder / "corpus")
    write_files({**instance.hidden, "checks.yaml": checks_text}, folder / "grading")


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
