import asyncio
import io
import itertools

import openpyxl
import pytest
import yaml

from office_tasks import grade, load_task
from office_tasks.suite.writer import write_files


@pytest.fixture
def folder(tmp_path):
    """Makes a new folder that holds the given files."""
    numbers = itertools.count()

    def make(files=None):
        path = tmp_path / f"folder-{next(numbers)}"
        path.mkdir()
        write_files(files or {}, path)
        return path

    return make


@pytest.fixture
def task_folder(folder):
    def make(checks, inputs=None, hidden=None):
        text = checks if isinstance(checks, str) else yaml.safe_dump({"version": 1, "checks": checks})
        path = folder({"task.md": "Do the job.", "grading/checks.yaml": text})
        write_files(inputs or {}, path / "inputs")
        write_files(hidden or {}, path / "grading")
        return path

    return make


@pytest.fixture
def graded(folder, tmp_path):
    """Grades files, given as a folder or by content, against a task's spec."""

    def run(spec, files, **services):
        handed_in = folder(files) if isinstance(files, dict) else files
        return asyncio.run(grade(load_task(str(spec), tmp_path / "scratch"), handed_in, **services))

    return run


@pytest.fixture
def points(task_folder, graded):
    """The score that one check gives to one file's content."""

    def run(check, content, **task):
        return graded(task_folder([check], **task), {check.get("file", "answer.md"): content}).score

    return run


@pytest.fixture
def workbook():
    def make(**sheets):
        book, saved = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(saved)
        return saved.getvalue()

    return make


@pytest.fixture
def no_libreoffice(monkeypatch):
    monkeypatch.setattr("office_tasks.documents.libreoffice._PROGRAMS", ())
