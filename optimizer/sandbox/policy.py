"""What a command may see, the same for every back end."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from optimizer.errors import HarnessoptError
from optimizer.sandbox import python
from optimizer.sandbox.access import Access
from optimizer.sandbox.launcher.job import Job, is_within

PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin", "/opt/homebrew/bin")
SYSTEM = (
    *("/bin", "/sbin", "/lib", "/lib64", "/nix/store", "/var/lib/libreoffice", "/var/spool/libreoffice"),
    *(
        f"{prefix}/{part}"
        for prefix in ("/usr", "/usr/local")
        for part in ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "go")
    ),
    *("/System/Library", "/Library/Developer", "/private/var/select", "/usr/local/Cellar"),
    *("/opt/homebrew/bin", "/opt/homebrew/lib", "/opt/homebrew/opt", "/opt/homebrew/Cellar"),
)
# /etc also holds passwords and keys, so its harmless parts are named one by one.
SETTINGS = (
    *("alternatives", "ld.so.cache", "passwd", "group", "nsswitch.conf", "localtime", "os-release"),
    *("mime.types", "fonts", "libreoffice", "java*", "ssl/openssl.cnf"),
)
NETWORK_SETTINGS = ("hosts", "resolv.conf", "services", "ssl/certs", "ssl/cert.pem", "pki/ca-trust")

VARIABLES = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",  # Keeps output and errors in order, and what was printed before a time-out.
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",  # A buffer for each core would eat the memory limit.
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "agent",
    "GIT_AUTHOR_EMAIL": "agent@localhost",
    "GIT_COMMITTER_NAME": "agent",
    "GIT_COMMITTER_EMAIL": "agent@localhost",
}

Speller = Callable[[Path], tuple[str, str]]


class Policy:
    def __init__(self) -> None:
        environment = python.environment()
        self._search_path = os.pathsep.join([str(environment / "bin"), *PROGRAMS])
        self._hidden = [str(folder) for folder in python.our_folders()]
        self._network = _outermost(_settings(NETWORK_SETTINGS))
        interpreter = [environment, *python.interpreter_paths(), *python.library_folders()]
        self._system = _outermost([*map(Path, SYSTEM), *_settings(SETTINGS), *interpreter])

    def job(self, argv: Sequence[str], access: Access, stdin: str, timeout: float) -> Job:
        cwd, scratch = access.cwd.absolute(), access.scratch.absolute()
        if not cwd.is_dir():
            raise HarnessoptError(f"Cannot run a command in {cwd}: there is no such folder.")
        changeable = [cwd, scratch, *(path.absolute() for path in access.writable)]
        spell = cache(_spellings)  # Cached for this command alone, since links may change.
        writable = _granted([scratch, *access.writable], changeable, spell)
        readable = self._system + (self._network if access.network else [])
        readable += _granted([cwd, *access.readable, *access.programs], changeable, spell)
        readable = [path for path in readable if not any(is_within(path, folder) for folder in writable)]
        roots = readable + writable
        hidden = [
            folder
            for folder in dict.fromkeys([*self._hidden, *map(str, access.hidden)])
            if folder not in roots and any(is_within(folder, root) for root in roots)
        ]
        search = [*access.path, self._search_path, *(path.parent for path in access.programs)]
        env = {
            **VARIABLES,
            "PATH": os.pathsep.join(map(str, search)),
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            **access.env,
        }
        return Job(
            list(argv),
            str(cwd),
            env,
            stdin,
            timeout,
            access.network,
            writable,
            readable,
            hidden,
            os.getpid(),
            access.port,
            str(access.tmp or ""),
        )


def _settings(patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in Path("/etc").glob(pattern)]


def _spellings(path: Path) -> tuple[str, str]:
    """As it is written, and with its links followed."""
    return os.path.normpath(path.absolute()), os.path.realpath(path)


def _outermost(paths: Iterable[Path], spell: Speller = _spellings) -> list[str]:
    names = {name for path in paths if path.exists() for name in spell(path)}
    return sorted(name for name in names if not any(is_within(name, other) for other in names - {name}))


def _granted(paths: Iterable[Path], changeable: list[Path], spell: Speller) -> list[str]:
    """An earlier command may have swapped a granted path for a link that leads out; that grants nothing."""

    def leads_out(path: Path) -> bool:
        written, real = spell(path)
        return any(
            is_within(written, folder) and not is_within(real, real_folder)
            for folder, real_folder in map(spell, changeable)
        )

    return _outermost((path for path in paths if not leads_out(path)), spell)
