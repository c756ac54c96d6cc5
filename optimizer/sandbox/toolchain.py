"""The user's mounts and virtual environment, which every command of a run gets."""

import os
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from optimizer.sandbox import project_site, python
from optimizer.sandbox.access import Access
from optimizer.sandbox.client import Sandbox
from optimizer.sandbox.launcher.job import Completed
from optimizer.sandbox.overlay import overlay
from optimizer.sandbox.venv import Venv


class Toolchain:
    def __init__(self, mounts: Sequence[Path], venv: Path | None, places: Mapping[Path, str]) -> None:
        """`places` says where each of the user's input folders lies in a workspace."""
        self._mounts = mounts
        self._mounted_path = [folder for mount in mounts if (folder := _programs_in(mount))]
        self._venv = Venv.open(venv) if venv else None
        if venv and self._venv:
            inner = (Path(places[top], venv.relative_to(top)) for top in venv.parents if top in places)
            self._link = str(next(inner, ".venv"))
            self._overlay = overlay(self._venv, places, self._link)

    @property
    def note(self) -> str:
        """What a model is told of it."""
        lines = []
        if self._venv:
            lines.append(
                f"The project's Python environment, {self._link}, is active and read-only. So here, unlike "
                "elsewhere, `python` has only the project's libraries. pandas and the office libraries are "
                f"in `{python.HARNESS_PYTHON}`, which guards, written checks, the harness's scripts and "
                "`python -m documents` use by themselves."
            )
        if self._mounts:
            on_path = " Their programs are on PATH." if self._mounted_path or self._programs else ""
            lines.append(f"Also there to read: {', '.join(map(str, self._mounts))}.{on_path}")
        return "\n".join(lines)

    @property
    def _programs(self) -> list[Path]:
        return [mount for mount in self._mounts if _is_program(mount)]

    def granted(self, access: Access) -> Access:
        access = replace(
            access,
            readable=[*access.readable, *self._mounts],
            programs=[*access.programs, *self._programs],
            path=[python.environment() / "bin", *self._mounted_path] if self._mounted_path else [],
        )
        if not self._venv:
            return access
        top = self._overlay
        env = {
            project_site.OVERLAY: str(top),
            project_site.WORKSPACE: str(access.cwd.resolve()),
            "VIRTUAL_ENV": str(top),
            "UV_PROJECT_ENVIRONMENT": str(top),
            "UV_NO_SYNC": "1",
            # A rule such as `.venv/` matches no link.
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "core.excludesFile",
            "GIT_CONFIG_VALUE_0": str(top / "ignored"),
        }
        return replace(
            access,
            readable=[*access.readable, top, (top / "front" / "uv").resolve(), *self._venv.readable],
            hidden=[*access.hidden, *self._venv.hidden],
            path=[top / "front", top / "bin", *access.path],
            env={**env, **access.env},
        )

    def redirected(self, argv: Sequence[str]) -> list[str]:
        """The real environment's programs would test the user's folder, and not the copy."""
        if not self._venv:
            return list(argv)
        return [word.replace(f"{self._venv.folder}/bin/", f"{self._overlay}/bin/") for word in argv]

    def link_into(self, copy: Path, within: Path) -> None:
        """Put the environment where the project expects it. The link goes when the rollout ends."""
        if self._venv and (link := copy / self._link).parent.resolve().is_relative_to(within.resolve()):
            with suppress(OSError):  # It is there already, or a command has taken its place.
                link.symlink_to(self._overlay)


class EquippedSandbox(Sandbox):
    """A shared sandbox as one run sees it."""

    def __init__(self, shared: Sandbox, toolchain: Toolchain, copies: Sequence[str] = ()) -> None:
        self.name, self.replaces_tmp, self.note = shared.name, shared.replaces_tmp, toolchain.note
        self.shared, self._toolchain, self._copies = shared, toolchain, copies

    def with_copies_in(self, *patterns: str) -> "EquippedSandbox":
        """For a working folder that is no copy of the inputs itself, but holds some."""
        return EquippedSandbox(self.shared, self._toolchain, patterns)

    async def run(
        self, argv: Sequence[str], access: Access, *, stdin: str | socket.socket = "", timeout: float = 120
    ) -> Completed:
        toolchain, cwd = self._toolchain, access.cwd
        for copy in [path for each in self._copies for path in cwd.glob(each)] if self._copies else [cwd]:
            toolchain.link_into(copy, cwd)
        argv, access = toolchain.redirected(argv), toolchain.granted(access)
        return await self.shared.run(argv, access, stdin=stdin, timeout=timeout)


def _programs_in(mount: Path) -> Path | None:
    folders = (mount / "bin", mount / ".bin", mount)
    return next((folder for folder in folders if any(map(_is_program, folder.glob("*")))), None)


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()
