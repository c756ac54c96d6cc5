"""The optional parts of an installation."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from optimizer.errors import UsageError


def install_advice(part: str, extra: str) -> str:
    """The command names this interpreter and the libraries, so it works however harnessopt got here."""
    declared = (requirement.partition(";") for requirement in requires("harnessopt") or ())
    libraries = [library for library, _, marker in declared if f"extra == '{extra}'" in marker]
    command = shlex.join([sys.executable, "-m", "pip", "install", *libraries])
    return f"{part} needs the `{extra}` extra. Install it with: {command}"


def require_studies_extra(part: str) -> None:
    if not find_spec("scipy"):
        raise UsageError(install_advice(part, "studies"))
