"""A rollout's changes as a patch for `git apply`."""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import IO

from optimizer.sandbox.repository import git
from optimizer.sandbox.tree import link_target, open_regular
from optimizer.sandbox.workspace import Side, same_content, sides, too_large

LINK, PROGRAM, FILE = b"120000", b"100755", b"100644"


def make_patch(inputs: Path | None, workspace: Path, withheld: Collection[str] = ()) -> bytes:
    """Covers deletions, renames, binary files, links and the executable bit; empty if nothing changed.

    Git never sees the workspace, whose hooks, filters and settings a model may have written. It gets the
    changed files' bytes, as two commits in a repository of our own.

    `withheld` are the user's files that the agent never saw. Its own file of such a name would not apply.
    """
    before, after = sides(inputs, workspace)
    same = {name for name in before.entries.keys() & after.entries if _is_same(before, after, name)}
    left_out = same | set(withheld) | too_large(after, after.entries.keys() - same)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as stream:
        for branch, side in (("before", before), ("after", after)):
            _write_commit(stream, branch, side, sorted(side.entries.keys() - left_out))
        stream.seek(0)
        store = Path(folder)
        git(store, "init", "--bare", "--template=", isolated=True)
        git(store, "fast-import", "--quiet", stdin=stream, isolated=True)
        return git(store, "diff-tree", "-p", "--binary", "--find-renames", "before", "after", isolated=True)


def _mode(side: Side, name: str) -> bytes:
    mode = side.entries[name].st_mode
    if stat.S_ISLNK(mode):
        return LINK
    return PROGRAM if mode & stat.S_IXUSR else FILE


def _is_same(before: Side, after: Side, name: str) -> bool:
    if _mode(before, name) != _mode(after, name):
        return False
    if _mode(before, name) == LINK:
        return link_target(before.root, name) == link_target(after.root, name)
    return same_content(before, after, name)


def _write_commit(stream: IO[bytes], branch: str, side: Side, names: list[str]) -> None:
    stream.write(f"commit refs/heads/{branch}\ncommitter <> 0 +0000\ndata 0\n".encode("ascii"))
    for name in names:
        quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(name))
        stream.write(b'M %s inline "%s"\n' % (_mode(side, name), quoted))
        if _mode(side, name) == LINK:
            target = os.fsencode(str(link_target(side.root, name)))
            stream.write(b"data %d\n%s\n" % (len(target), target))
        else:
            stream.write(b"data %d\n" % side.entries[name].st_size)
            with open_regular(side.root / name) as file:
                shutil.copyfileobj(file, stream)
            stream.write(b"\n")
