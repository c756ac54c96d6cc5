"""Converting a file with LibreOffice, where that is installed. Macros and links to other files are off."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import Refusal

TIMEOUT = 100
_PROGRAMS = ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice")
_SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">{}</oor:items>"""
_SETTING = '<item oor:path="/org.openoffice.Office.{}"><prop oor:name="{}"><value>{}</value></prop></item>'
# Always recalculate, never follow a link to another file or address, and never run a macro.
_VALUES = (
    ("Calc/Formula/Load", "OOXMLRecalcMode", "0"),
    ("Calc/Content/Update", "Link", "1"),
    ("Writer/Content/Update", "Link", "2"),
    ("Common/Security/Scripting", "BlockUntrustedRefererLinks", "true"),
    ("Common/Security/Scripting", "DisableMacrosExecution", "true"),
)


def find_program() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


@contextmanager
def converted(path: Path, ending: str) -> Iterator[Path]:
    """A temporary copy in the format of this ending, such as `.pdf`."""
    if not (program := find_program()):
        raise Refusal(f"it needs LibreOffice; install that, or save the file as {ending}")
    with tempfile.TemporaryDirectory(prefix="convert-") as name:
        folder = Path(name)
        # A profile of its own lets this run beside other conversions and the user's open documents.
        profile = folder / "profile"
        (profile / "user").mkdir(parents=True)
        settings = _SETTINGS.format("".join(_SETTING.format(*each) for each in _VALUES))
        (profile / "user" / "registrymodifications.xcu").write_text(settings, encoding="utf-8")
        source = shutil.copyfile(path, folder / f"file{path.suffix.lower()}")
        result = folder / "out" / f"file{ending}"
        options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", ending[1:]]
        _run([program, *options, "--outdir", str(result.parent), str(source)], home=folder)
        if not result.is_file():
            raise Refusal(f"LibreOffice cannot open it; save it as {ending}, with no password")
        yield result


def _run(argv: list[str], home: Path) -> None:
    env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "LC_ALL": "C.UTF-8"}
    env["TMPDIR"] = str(home)
    null = subprocess.DEVNULL
    with subprocess.Popen(
        argv, env=env, stdin=null, stdout=null, stderr=null, start_new_session=True
    ) as process:
        try:
            process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            raise Refusal(f"LibreOffice did not finish in {TIMEOUT} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # the launcher's child does the work
