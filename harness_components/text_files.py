"""Reading a file that a person may have saved."""

from pathlib import Path

from harness_components.harness import HarnessError

_MAX_MEGABYTES = 20


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_MEGABYTES * 10**6:
            raise HarnessError(f"{path} is larger than {_MAX_MEGABYTES} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise HarnessError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except PermissionError as error:
        raise HarnessError(f"{path} cannot be read: permission denied") from error
