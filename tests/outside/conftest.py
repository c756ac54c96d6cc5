import os
import shutil
from pathlib import Path

import pytest
from outside.parts import lay_out

from harness_components.export.mapping import write_file
from optimizer import export
from optimizer.agents.choice import open_agent
from optimizer.sandbox.python import INTERPRETER, library_folders

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = CACHE / "harnessopt" / "test-agents" / "node_modules" / ".bin"


@pytest.fixture
def pinned(monkeypatch):
    """Puts the copies from .ci/install-agents first on PATH, so that no client of the user's is ever run."""
    if not all((INSTALLED / name).exists() for name in ("opencode", "codex", "claude")):
        pytest.fail("The pinned agents are missing. Run .ci/install-agents.")
    monkeypatch.setenv("PATH", f"{INSTALLED}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(params=["opencode", "codex", "claude"])
def agent(request, pinned):
    assert open_agent(request.param).program.path.is_relative_to(INSTALLED.parent.resolve())
    return request.param


@pytest.fixture(params=["nono", "bubblewrap"])
def backend(request):
    if request.param == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return request.param


@pytest.fixture
def put(tmp_path_factory, tmp_path):
    """Exports these harness files into tmp_path."""

    def put(files, to="claude", **options):
        return export(lay_out(tmp_path_factory.mktemp("harness"), files), to=to, into=tmp_path, **options)

    return put


@pytest.fixture
def users_python(tmp_path):
    """A `python` and `python3` with the libraries, but with neither harnessopt nor its readers."""
    libraries = ":".join(map(str, library_folders()))
    script = (
        f'#!/bin/sh\nPYTHONPATH="{libraries}${{PYTHONPATH:+:$PYTHONPATH}}" exec "{INTERPRETER}" -S "$@"\n'
    )
    for name in ("python3", "python"):
        write_file(tmp_path / "bin" / name, script)
    return tmp_path / "bin" / name
