"""A page gets forwarded, so keys and this machine's folders are taken out of its text."""

import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from optimizer.report.wording import harmless
from optimizer.settings import Settings
from optimizer.support.secrets import without_secrets

_HOMES = r"/(?:home|Users)/[\w.-]+"


class Scrubber:
    def __init__(self, folders: Iterable[Path], settings: Sequence[Settings], tasks: Iterable[str]) -> None:
        """`folders` are where the run or study lies and where it was made."""
        own = [str(folder) for folder in folders]
        # Only what the tasks' paths share is taken out, or two tasks could come to have one name.
        paths = [task for task in tasks if Path(task).is_absolute()]
        named = [
            os.path.commonpath(paths) if paths else "",
            *(path for each in settings for path in _named_in(each)),
        ]
        around = [Path(path).parent for path in (*own, *named) if Path(path).is_absolute()]
        installed = (Path(sys.prefix), Path(sysconfig.get_path("stdlib")), Path(__file__).parents[2])
        # A folder as shallow as /usr or /tmp says nothing about anybody, and scripts need it.
        ours = (*around, *installed, Path.cwd(), Path(tempfile.gettempdir()))
        private = [str(path) for path in ours if len(path.parts) > 2]
        self._labels = {
            **dict.fromkeys(private, "…"),
            str(Path.home()): "~",
            **dict.fromkeys(own, "[folder]"),
        }
        self._labels.pop("/", None)
        roots = "|".join(map(re.escape, sorted(self._labels, key=len, reverse=True)))
        workspace = rf"(?:{roots})?(?:/[\w.@-]+)*/rollouts/[\w@-]+/files"
        self._paths = re.compile(rf"(?=/)(?<![\w.])(?:(?P<workspace>{workspace})|{roots}|{_HOMES})(?![\w-])")
        self._keys = [key for each in settings for key in named_keys(each)]
        self._done: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if text not in self._done:
            self._done[text] = self._paths.sub(self._label, self.keys_only(text))
        return self._done[text]

    def keys_only(self, text: str) -> str:
        """For the text of a harness, whose paths are part of what it says."""
        return without_secrets(harmless(text), self._keys)

    def _label(self, found: re.Match[str]) -> str:
        return "." if found["workspace"] else self._labels.get(found[0], "~")


def named_keys(settings: Settings) -> list[str]:
    return [os.environ.get(model.api_key_env or "", "") for model in settings.models.values()]


def _named_in(settings: Settings) -> list[str]:
    models = (settings.model, settings.editor_model, settings.judge_model)
    paths = (*settings.mount, settings.harness, settings.library, settings.reference, *settings.not_copied)
    paths += settings.agent_home.roots if settings.agent_home else ()
    return [*map(str, paths), *(label.removeprefix("local:") for label in models)]
