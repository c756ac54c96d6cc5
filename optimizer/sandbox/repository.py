"""Read the user's git repository, and give a copy of it a history of its own."""

import codecs
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from optimizer.errors import HarnessoptError, UsageError
from optimizer.sandbox.copying import copy_input
from optimizer.sandbox.tree import walk

SHARED_HISTORY = ("objects", "refs", "reftable", "packed-refs", "shallow", "info")
OWN_HISTORY = ("HEAD", "index")
KEPT_SETTINGS = (
    r"^(core\.(repositoryformatversion|filemode|autocrlf|eol|ignorecase|symlinks|precomposeunicode)"
    r"|extensions\.(objectformat|refstorage))$"
)
_FILE_IN_COMMIT = re.compile(rb"^M \d{6} [0-9a-f]{40,64} (.+)\n", re.MULTILINE)


def is_repository(folder: Path | None) -> bool:
    """Whether `folder` is the top of a git checkout or worktree."""
    return folder is not None and ((folder / ".git").is_file() or (folder / ".git" / "HEAD").is_file())


def git(folder: Path, *arguments: str, stdin: IO[bytes] | None = None, isolated: bool = False) -> bytes:
    """Never call this on a workspace: git obeys the settings that it finds there."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    if isolated:
        env = {"PATH": env.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    # Inputs mounted into a container often belong to another user.
    options = ["--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"safe.directory={folder.resolve()}"]
    command = ["git", "-C", str(folder), *options, *arguments]
    try:
        done = subprocess.run(command, stdin=stdin or subprocess.DEVNULL, capture_output=True, env=env)
    except FileNotFoundError as error:
        raise HarnessoptError("Working on a repository needs git; install it.") from error
    if done.returncode:
        raise UsageError(f"git cannot read {folder}: {done.stderr.decode('utf-8', 'replace').strip()}")
    return done.stdout


def unignored_names(checkout: Path, under: str = ".") -> set[str]:
    """Tracked files, untracked ones that no rule ignores, and the folders that hold them."""
    names: set[str] = set()
    options = ("-z", "--cached", "--others", "--exclude-standard")
    for listed in git(checkout, "--literal-pathspecs", "ls-files", *options, "--", under).split(b"\0"):
        name = os.fsdecode(listed).rstrip("/")
        while name and name not in names:
            names.add(name)
            name = name.rpartition("/")[0]
    return names


def history_files(checkout: Path) -> dict[str, Path]:
    """What a self-contained .git needs, by name inside it. Hooks and remotes, with their tokens, stay out."""
    own, shared = (checkout / line for line in _lines(checkout, "rev-parse", "--git-dir", "--git-common-dir"))
    stores = [(shared / name, name) for name in SHARED_HISTORY]
    stores += [(own / name, name) for name in OWN_HISTORY]
    stores += [(path, path.name) for path in own.glob("sharedindex.*")]
    if (shared / "objects/info/alternates").is_file():
        lines = _lines(checkout, "-c", "core.quotepath=false", "count-objects", "-v")
        borrowed = [line.removeprefix("alternate: ") for line in lines if line.startswith("alternate: ")]
        stores += [(checkout / folder, "objects") for folder in borrowed]
    found = {name: store for store, name in stores}
    for store, top in stores:
        found |= {f"{top}/{name}": store / name for name, _ in walk(store)}
    return {
        name: path
        for name, path in found.items()
        if path.is_file() and not path.is_symlink() and not name.startswith("objects/info/")
    }


def copy_history(checkout: Path, files: dict[str, Path], copy: Path) -> None:
    """Give `copy` the checkout's `history_files` and its harmless settings."""
    git_folder = copy / ".git"
    for name in ("objects", "refs"):  # Git needs them even when they are empty.
        (git_folder / name).mkdir(parents=True)
    for name, path in files.items():
        (git_folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy_input(str(path), str(git_folder / name), path.stat())
    settings = []
    for line in _lines(checkout, "config", "--get-regexp", KEPT_SETTINGS):
        key, _, value = line.partition(" ")
        section, _, name = key.partition(".")
        settings.append(f"[{section}]\n\t{name} = {value or 'true'}\n")
    (git_folder / "config").write_text("".join(settings), encoding="utf-8")


def forget(copy: Path, is_secret: Callable[[str], bool]) -> None:
    """Rewrite a fresh copy's commits and index as if these files had never been added."""

    def run(*arguments: str, stdin: bytes = b"") -> bytes:
        with tempfile.TemporaryFile() as file:
            file.write(stdin)
            file.seek(0)
            return git(copy, *arguments, stdin=file, isolated=True)

    def unless_secret(change: re.Match[bytes]) -> bytes:
        name = codecs.escape_decode(change[1][1:-1])[0] if change[1].startswith(b'"') else change[1]
        return b"" if name in secret else change[0]

    names = run("log", "--all", "-m", "--no-renames", "--name-only", "--format=", "-z") + run(
        "ls-files", "-z"
    )
    secret = {name for name in set(names.split(b"\0")) if is_secret(os.fsdecode(name))}
    if not secret:
        return
    commits = run("fast-export", "--all", "--no-data", "--signed-tags=strip", "--mark-tags", "--reencode=no")
    run("fast-import", "--force", "--quiet", stdin=_FILE_IN_COMMIT.sub(unless_secret, commits))
    run("update-index", "--force-remove", "-z", "--stdin", stdin=b"\0".join(secret))
    run("reflog", "expire", "--expire=all", "--all")
    run("gc", "--quiet", "--prune=now")


def _lines(checkout: Path, *arguments: str) -> list[str]:
    return [os.fsdecode(line) for line in git(checkout, *arguments).splitlines()]
