"""Making a harness fit for a machine that is not our sandbox."""

import ast
import re
import sys
from collections.abc import Iterable
from pathlib import PurePosixPath

from harness_components.export import always_on
from harness_components.harness import ALWAYS_ON, Harness
from harness_components.load import base
from harness_components.syntax import parse_python

_RUNS_READERS = re.compile(r"(?<!scripts )\b(python3? -m documents)\b")
_DISTRIBUTIONS = {
    "oxmsg": "python-oxmsg",
    "docx": "python-docx",
    "pptx": "python-pptx",
    "python_calamine": "python-calamine",
    "yaml": "pyyaml",
    "PIL": "pillow",
    "dateutil": "python-dateutil",
    "spellchecker": "pyspellchecker",
}


def portable(harness: Harness) -> Harness:
    """Without the base harness, which describes the sandbox, and with the way to the exported readers."""
    files = {}
    for path, text in harness.files.items():
        if path in ALWAYS_ON:
            text = always_on.without(text, base().files.get(path, ""))
        if path.endswith(".md"):
            text = _RUNS_READERS.sub(r"PYTHONPATH=.harness/scripts \1", text)
        if text or path not in ALWAYS_ON:
            files[path] = text
    return Harness(files=files)


def needs_readers(harness: Harness) -> bool:
    return "documents" in _imported(harness.files.items()) or any(
        "-m documents" in text for text in harness.files.values()
    )


def libraries(files: dict[str, str]) -> list[str]:
    """What must be installed for the Python files among these, by the names that pip knows."""
    own = {part.removesuffix(".py") for path in files for part in PurePosixPath(path).parts[-2:]}
    missing = _imported(files.items()) - set(sys.stdlib_module_names) - own
    return sorted(_DISTRIBUTIONS.get(name, name) for name in missing)


def _imported(files: Iterable[tuple[str, str]]) -> set[str]:
    names = []
    trees = [parse_python(text) for path, text in files if path.endswith(".py")]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}
