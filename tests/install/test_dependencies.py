"""What is imported is declared, and an extra that is missing names itself."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from scripted import ScriptedServer

import optimizer
from optimizer.errors import UsageError
from optimizer.sandbox.python import OUR_PACKAGES

CHECKOUT = Path(__file__).parents[2]


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def project_name(text):
    return re.match(r"[\w-]+", text)[0].lower().replace("_", "-")


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = project["optional-dependencies"]
    extras = [each for name in ("local", "studies", "cluster") for each in optional[name]]
    # pydantic names the one version of its core that it works with.
    declared = {"pydantic-core", *map(project_name, [*project["dependencies"], *extras])}
    files = [file for package in OUR_PACKAGES for file in (CHECKOUT / package).rglob("*.py")]
    imported = {name for file in files for name in imported_by(file)} - set(OUR_PACKAGES)
    providers = packages_distributions()
    libraries = imported & providers.keys()
    assert "litellm" in libraries
    assert not {name for name in libraries if declared.isdisjoint(map(project_name, providers[name]))}


def test_a_study_names_its_extra_before_it_spends_anything(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with ScriptedServer(lambda _: "Done.") as server, pytest.raises(UsageError, match="`studies` extra"):
        optimizer.study("self-edit", tasks="starter/sort-table@1", out=tmp_path / "study", **server.options)
    assert not server.requests and not (tmp_path / "study").exists()
    with pytest.raises(UsageError, match="`studies` extra"):
        optimizer.analyze(tmp_path)
