"""The Python API. Each name is imported at first use, so that the command line starts quickly."""

import importlib
from typing import TYPE_CHECKING, Any

# `report` is also a package's name. Importing both now leaves the name bound to the function.
from optimizer.api.report import report as report

if TYPE_CHECKING:
    from optimizer.api.analyze import analyze as analyze
    from optimizer.api.diagnose import adiagnose as adiagnose
    from optimizer.api.diagnose import diagnose as diagnose
    from optimizer.api.diff import diff as diff
    from optimizer.api.doctor import adoctor as adoctor
    from optimizer.api.doctor import doctor as doctor
    from optimizer.api.export import export as export
    from optimizer.api.library import export_cases as export_cases
    from optimizer.api.library import forget_case as forget_case
    from optimizer.api.library import import_cases as import_cases
    from optimizer.api.library import list_cases as list_cases
    from optimizer.api.library import search_cases as search_cases
    from optimizer.api.library import show_case as show_case
    from optimizer.api.load_harness import load_harness as load_harness
    from optimizer.api.optimize import aoptimize as aoptimize
    from optimizer.api.optimize import arun as arun
    from optimizer.api.optimize import optimize as optimize
    from optimizer.api.optimize import run as run
    from optimizer.api.read import read as read
    from optimizer.api.resume import aresume as aresume
    from optimizer.api.resume import resume as resume
    from optimizer.api.score import ascore as ascore
    from optimizer.api.score import score as score
    from optimizer.api.study import astudy as astudy
    from optimizer.api.study import study as study
    from optimizer.api.tasks import list_tasks as list_tasks
    from optimizer.api.tasks import write_task as write_task

_NAMES = {
    "api.optimize": "optimize aoptimize run arun",
    "api.doctor": "doctor adoctor",
    "api.diagnose": "diagnose adiagnose",
    "api.diff": "diff",
    "api.export": "export",
    "api.library": "list_cases search_cases show_case forget_case export_cases import_cases",
    "api.load_harness": "load_harness",
    "api.read": "read",
    "api.resume": "resume aresume",
    "api.score": "score ascore",
    "api.analyze": "analyze",
    "api.study": "study astudy",
    "api.tasks": "list_tasks write_task",
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = [*_MODULE_OF, "report"]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
