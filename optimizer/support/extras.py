"""The optional parts of an installation."""

import shlex
import sys
from importlib.metadata import requires


def install_advice(part: str, extra: str) -> str:
    """The command names this interpreter and the libraries, so it works however harnessopt got here."""
    declared = (requirement.partition(";") for requirement in requires("harnessopt") or ())
    libraries = [library for library, _, marker in declared if f"extra == '{extra}'" in marker]
    command = shlex.join([sys.executable, "-m", "pip", "install", *libraries])
    return f"{part} needs the `{extra}` extra. Install it with: {command}"
