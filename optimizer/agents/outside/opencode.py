"""OpenCode."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness_components.export.mapping import write_file
from harness_components.export.targets import OPENCODE
from optimizer.agents.outside.agent_run import AgentRun
from optimizer.agents.outside.packaged import LIMITATIONS, PackagedAgent
from optimizer.agents.outside.program import locate
from optimizer.sandbox import Completed
from optimizer.support.json_files import json_object

_OFF = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
OFFLINE = {f"OPENCODE_DISABLE_{feature}": "1" for feature in _OFF}
# The meter answers only when the whole reply is there. After five minutes OpenCode would ask, and pay, again.
_PATIENT = {"timeout": False, "headerTimeout": False}
_ITS_OWN = ("node_modules", "package-lock.json", "package.json", ".gitignore")


class OpenCode(PackagedAgent):
    name = "opencode"
    limitations = (
        f"The agent is OpenCode. {LIMITATIONS} No `after_tool` follows a failed read, edit or typed tool."
    )
    package = "opencode-ai"
    target = OPENCODE

    def __init__(self) -> None:
        super().__init__()
        ripgrep = locate("rg", "OpenCode needs it for skills: apt install ripgrep")
        self.program = replace(self.program, tools=(*self.program.tools, ripgrep))

    async def work(self, run: AgentRun) -> Completed:
        pretend_installed(run.home / OPENCODE.home_settings)
        env = {**OFFLINE, "OPENCODE_CONFIG_CONTENT": json.dumps(_settings(run))}
        argv = [str(self.program.path), "run", "--format", "json", "--title", "task"]
        with _left_as_found(run.job.workdir.files / OPENCODE.settings):
            done = await run.execute(argv, env, run.job.instruction)
            while run.seen.has_answer and not done.timed_out and (reason := await _refusal_to_finish(run)):
                done = await run.execute([*argv, "--continue"], env, reason)
        # It exits with 1 after any error, even an overflow that it got past.
        return done._replace(exit_code=0) if run.seen.has_answer else done


def pretend_installed(folder: Path) -> None:
    """Offline, OpenCode would wait over a minute for a package that our plugin does not use."""
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    if not (folder / "package-lock.json").exists():
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        write_file(folder / "package-lock.json", json.dumps(lock))


@contextmanager
def _left_as_found(folder: Path) -> Iterator[None]:
    """OpenCode installs into a project's own settings folder too. Those files are no deliverables."""
    added = [folder / name for name in _ITS_OWN if folder.is_dir() and not (folder / name).exists()]
    place = folder.resolve()
    if added:
        pretend_installed(folder)
    try:
        yield
    finally:
        for path in added if folder.resolve() == place else ():  # It may have become a link that leads out.
            shutil.rmtree(path, ignore_errors=True)
            if not path.is_dir():
                path.unlink(missing_ok=True)


async def _refusal_to_finish(run: AgentRun) -> str | None:
    """A plugin cannot refuse a stop, so the guards are asked once OpenCode has exited."""
    if not run.job.harness.of_kind("guard"):
        return None
    asked = await run.execute(["sh", "-c", run.guards.command], {}, '{"hook_event_name": "Stop"}')
    answer = json_object(asked.output.strip().rpartition("\n")[2]) or {}
    return answer.get("reason")


def _settings(run: AgentRun) -> dict[str, object]:
    model, name = run.job.model, run.model_name
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{run.meter.url}/v1", "apiKey": run.meter.token, **_PATIENT},
        "models": {name: {"limit": {"context": model.context_window, "output": model.max_output_tokens}}},
    }
    return {
        "model": f"meter/{name}",
        "small_model": f"meter/{name}",
        "enabled_providers": ["meter"],
        "provider": {"meter": provider},
        "permission": {
            "external_directory": "allow",
            "doom_loop": "allow",
            "webfetch": "deny",
            "websearch": "deny",
        },
        "share": "disabled",
        "snapshot": False,
    }
