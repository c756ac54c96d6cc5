"""Every Python name that a released manual showed."""

import pkgutil
import subprocess
import sys

import pytest

FUNCTIONS = """
    optimize aoptimize run arun resume aresume study astudy score ascore diagnose adiagnose doctor adoctor
    analyze report read export list_tasks write_task
    list_cases search_cases show_case forget_case export_cases import_cases
"""
NAMES = [
    *(f"optimizer:{name}" for name in FUNCTIONS.split()),
    "optimizer.disclosure:disclosure_card",
    "optimizer.errors:HarnessoptError",
    "optimizer.errors:UsageError",
    "optimizer.privacy:TaskFacts",
    "optimizer.recipes:Recipe",
    "optimizer.runs.events:Event",
    "optimizer.runs.result:RunFailedError",
    "optimizer.studies.results:read_results",
    "optimizer.studies.statistics.paired:paired_difference",
    "optimizer.trajectory.formats:to_atif",
    "optimizer.trajectory.metrics:recovery",
    "case_library:LibraryError",
    "office_tasks.documents:has_revisions",
    "office_tasks.documents:preview",
    "office_tasks.documents:read_text",
    "office_tasks.suite:write_instance",
    "office_tasks.suite.content:lines_text",
    "office_tasks.suite.content:office_bytes",
    "office_tasks.suite.instance:Instance",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_documented_name_can_be_imported_and_called(name):
    assert callable(pkgutil.resolve_name(name))


def test_report_is_the_function_even_after_the_package_of_that_name_is_imported():
    program = "import optimizer, optimizer.report.wording; assert callable(optimizer.report)"
    subprocess.run([sys.executable, "-c", program], check=True)
