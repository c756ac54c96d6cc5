"""The parts of harnessopt that guards and scripts need where it is not installed."""

from optimizer.sandbox.python import READERS


def reader_files() -> dict[str, str]:
    """Beside the scripts, where they and the guards find `documents`."""
    paths = sorted(READERS.glob("*.py"))
    return {f"scripts/documents/{path.name}": path.read_text(encoding="utf-8") for path in paths}
