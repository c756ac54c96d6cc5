"""Guards in an outside agent: the hook that runs them, and what makes the agent call it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from harness_components import guard_host
from harness_components.export.targets import Target
from harness_components.harness import HarnessError

_HERE = Path(__file__).parent
_OUR_IMPORT = re.compile(r"^from harness_components[\w.]*(\.\w+) import", re.MULTILINE)
RUN_HOOK = '"${HARNESS_PYTHON:-python3}" -B -m hook'
_HOOK_SECONDS = 120
IN_PROJECT = (
    'until [ -d .harness ] || [ "$PWD" = / ]; do cd ..; done; '
    f"[ -d .harness/hook ] || exit 0; cd .harness && {RUN_HOOK}"
)
"""The hook's command in a project. The agent may have been started in any of its subfolders."""


def hook_files(expected: Mapping[str, object]) -> dict[str, str]:
    """The hook as a standalone package. It has no model to ask, so it is given the `expected` fields."""
    paths = [*sorted((_HERE / "hook").glob("*.py")), Path(guard_host.__file__)]
    sources = {path.name: path.read_text(encoding="utf-8") for path in paths}
    files = {f"hook/{name}": _OUR_IMPORT.sub(r"from \1 import", text) for name, text in sources.items()}
    return {**files, "hook/expected.json": json.dumps(expected, indent=2) + "\n"}


def plugin_file(target: Target, command: str) -> dict[str, str]:
    source = (_HERE / "plugin.js").read_text(encoding="utf-8").replace('"@COMMAND@"', json.dumps(command))
    return {f"{target.settings}/plugins/harness-guards.js": source}


def with_hooks(target: Target, settings: str, command: str | None) -> str:
    """The settings with our hook registered once, or not at all for None. All else in them stays."""
    if not command and "-m hook" not in settings:
        return settings
    try:
        before, after = (json.loads(settings.strip() or "{}") for _ in range(2))
        events = after.setdefault("hooks", {})
        ours = [{"hooks": [{"type": "command", "command": command, "timeout": _HOOK_SECONDS}]}]
        for event in target.hook_events:
            groups = events.get(event, [])
            if command and ours[0] in groups:
                continue
            events[event] = [group for group in map(_without_ours, groups) if group] + ours * bool(command)
            if not events[event]:
                del events[event]
    except ValueError as error:
        raise HarnessError(f"it is not valid JSON: {error}") from error
    except (AttributeError, TypeError, KeyError) as error:
        raise HarnessError('its "hooks" must map each event to a list of groups of hooks') from error
    if not events:
        del after["hooks"]
    return settings if after == before else as_json_like(settings, after)


def as_json_like(earlier: str, value: object) -> str:
    """Indented as the earlier text was."""
    indent = re.search(r"^[ \t]+", earlier, re.MULTILINE)
    return json.dumps(value, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def _without_ours(group: dict[str, list[dict[str, str]]]) -> dict[str, object] | None:
    others = [hook for hook in group["hooks"] if not hook.get("command", "").endswith(RUN_HOOK)]
    return {**group, "hooks": others} if others or not group["hooks"] else None
