"""A finished harness in the user's own program."""

import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness_components.harness import HarnessError
from harness_components.load import load
from harness_components.toolkit import Toolkit
from optimizer.agents.python import offer
from optimizer.agents.workdir import fill_mount
from optimizer.errors import UsageError
from optimizer.sandbox import python
from optimizer.support.paths import user_path

_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoadedHarness:
    """It has the fields of an agent's job, so the function that was optimized can be called with it."""

    instruction: str
    workspace: Path
    harness: Path
    system_prompt: str
    tools: list[Callable[..., str]]
    model: str | None
    base_url: str | None
    api_key: str | None

    def __repr__(self) -> str:
        return f"LoadedHarness({str(self.harness)!r})"  # Without the key.


def load_harness(
    harness: str | Path,
    instruction: str = "",
    *,
    workspace: str | Path = ".",
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
) -> LoadedHarness:
    """The system prompt and tools of a harness folder, or of a run's output folder.

    The tools work in `workspace` with your rights. The last three default to the OPENAI_ variables.
    """
    folder, place = user_path(harness).resolve(), user_path(workspace).resolve()
    if (folder / "run.json").is_file():
        folder /= "harness"
    if not place.is_dir():
        raise UsageError(f"The workspace {workspace} is not a folder.")
    try:
        loaded = load(folder)
    except HarnessError as error:
        raise UsageError(str(error)) from error
    if lost := offer.unusable(loaded):
        logger.warning("Guards and helpers do not work in your own program. Left out: %s.", ", ".join(lost))
    tools = []
    if schemas := offer.tool_schemas(loaded):
        mount = Path(tempfile.mkdtemp()).resolve()
        fill_mount(mount, loaded, instruction)
        env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        toolkit = Toolkit(mount, place, str(python.environment() / "bin" / "python"), env)
        weakref.finalize(toolkit, shutil.rmtree, mount, ignore_errors=True)
        tools = [toolkit.function(schema) for schema in schemas]
    return LoadedHarness(
        instruction=instruction,
        workspace=place,
        harness=folder,
        system_prompt=offer.system_prompt(loaded),
        tools=tools,
        model=model or os.environ.get("OPENAI_MODEL"),
        base_url=base_url or os.environ.get("OPENAI_BASE_URL"),
        api_key=api_key or os.environ.get("OPENAI_API_KEY"),
    )
