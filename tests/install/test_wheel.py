"""The wheel, with no extra, in a new environment outside the checkout."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import WEAK_TOML, cast
from scripted import ScriptedServer, bash

from optimizer.sandbox.python import OUR_PACKAGES

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]
TASK = "starter/column-total@2"
ADD_UP = """awk -F, '/agency/ {sum += $4} END {printf "%.2f", sum}' bookings.csv > sum.txt"""


def sh(*argv, cwd, exits=0):
    env = os.environ | {"XDG_CACHE_HOME": str(cwd / "cache")}
    done = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == exits, done.stdout + done.stderr
    return done


def files_in(folder):
    paths = (path for package in OUR_PACKAGES for path in (folder / package).rglob("*"))
    return {path.relative_to(folder) for path in paths if path.is_file() and path.suffix != ".pyc"}


def test_a_base_installation_does_the_job_and_says_how_to_get_the_rest(tmp_path):
    pip = (tmp_path / "env/bin/pip", "-q")
    sh(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    sh(*pip, "wheel", "--no-deps", CHECKOUT, cwd=tmp_path)
    sh(
        *pip,
        "install",
        "--no-compile",
        "-c",
        CHECKOUT / "constraints.txt",
        *tmp_path.glob("*.whl"),
        cwd=tmp_path,
    )
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    assert files_in(packages) == files_in(CHECKOUT)
    optional = {"xllamacpp", "dask", "playwright", "scipy"}
    assert not optional & {path.name for path in packages.iterdir()}
    check_the_commands(tmp_path)


def check_the_commands(folder):
    def harnessopt(*arguments, exits=0):
        return sh(folder / "env/bin/harnessopt", *arguments, cwd=folder, exits=exits)

    def agent(request):
        guided = "Complete this script" in request.prompt and not request.turn
        return bash(ADD_UP) if guided else "I would add it up."

    def plan(request):
        wanted = ("starter-script", "stop-on-delivery")  # Both import `documents`.
        return {"adopt": [name for name in wanted if f"- {name}:" in request.prompt], "write": "nothing"}

    (folder / "harnessopt.toml").write_text(WEAK_TOML)
    with ScriptedServer(cast(agent, Plan=plan, Capital=lambda _: {"city": "Paris"})) as server:
        model = ("--model", "openai/scripted", "--api-base", server.url)
        result = json.loads(harnessopt("optimize", TASK, *model, "--out", "run", "--json").stdout)
        harnessopt("doctor", *model)
        study = ("study", "self-edit", "--tasks", TASK, *model)
        harnessopt(*study, "--dry-run")
        no_studies = harnessopt(*study, exits=2).stderr
    assert result["status"] == "improved"
    assert "starter-script" in (folder / "run/report.html").read_text(encoding="utf-8")
    assert json.loads(harnessopt("score", TASK, "run/deliverables", "--json").stdout)["score"] == 100
    harnessopt("export", "run", "--to", "opencode", "--into", "project")
    assert (folder / "project/.harness/scripts/documents/form.py").is_file()

    no_model = harnessopt("run", TASK, exits=2).stderr
    for advice, library in ((no_studies, "scipy"), (no_model, "xllamacpp")):
        command = shlex.split(advice.partition("Install it with: ")[2])
        assert command[0].startswith(str(folder / "env/bin/python"))
        assert library in sh(*command, "--dry-run", "--no-deps", cwd=folder).stdout
