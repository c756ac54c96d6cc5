"""A repository with a src layout, a failing test, and a real virtual environment in which it is editable."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from harness_components.export.mapping import write_file

FILES = {
    ".gitignore": ".venv/\n__pycache__/\n*.egg-info/\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "src/shop/__init__.py": "def double(n):\n    return n + 2\n",
    "tests/conftest.py": "FIVE = 5\n",
    "tests/test_names.py": "from conftest import FIVE\n",
    "tests/test_shop.py": "import only_here\nimport shop\n\ndef test():\n    assert shop.double(5) == 10\n",
}
FIX = "sed -i.old 's/n + 2/n * 2/' src/shop/__init__.py && rm src/shop/*.old"
FINDER = """
import importlib.util, sys
MAPPING = {{"shop": {place!r}}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
def install():
    sys.meta_path.append(Finder)
"""


def git(folder, *words):
    if not shutil.which("git"):
        pytest.skip("needs git")
    name = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    subprocess.run(["git", "-C", folder, *name, *words], check=True, capture_output=True)


def repository(folder, files=FILES):
    for name, text in files.items():
        write_file(folder / name, text)
    for words in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        git(folder, *words)
    return folder


def environment(folder, project=None, kind="pth"):
    """With pytest and the module `only_here`. Gives its site-packages."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"):
        (packages / name).symlink_to(Path(pytest.__file__).parents[1] / name)
    write_file(packages / "only_here.py", "")
    script = f"#!{folder}/bin/python\nimport sys, pytest\nsys.exit(pytest.console_main())\n"
    write_file(folder / "bin/pytest", script)
    if project and kind == "pth":
        write_file(packages / "__editable__.shop-1.pth", f"{project}/src\n")
    elif project:
        write_file(packages / "shop_finder.py", FINDER.format(place=f"{project}/src/shop"))
        write_file(packages / "__editable__.shop-1.pth", "import shop_finder; shop_finder.install()")
    return packages


def run_python(script, folder, **env):
    """As the user would, with harnessopt installed."""
    done = subprocess.run(
        [sys.executable, *script], cwd=folder, env=os.environ | env, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
