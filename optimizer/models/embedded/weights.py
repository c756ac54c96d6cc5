"""Finding a model's weights: a GGUF file on disk, a publisher's GGUF, or one converted here."""

import sys
from pathlib import Path

import huggingface_hub
import platformdirs
from filelock import FileLock

from optimizer.errors import ModelError, UsageError

_PREFERRED = ("q4_0", "q4_k_m", "q8_0")


def cached(source: str) -> Path:
    return platformdirs.user_cache_path("harnessopt") / "models" / (source.replace("/", "--") + ".gguf")


def place(source: str) -> Path:
    """Where the weights are, or will be. `source` is a GGUF file, or OWNER/REPO[/FILE.gguf] on the Hub."""
    if (file := Path(source).expanduser()).is_file():
        return file
    parts = source.split("/", 2)
    if len(parts) < 2 or source.startswith((".", "/", "~")) or (len(parts) == 2 and source.endswith(".gguf")):
        raise UsageError(f"{source} is neither a GGUF file nor a Hugging Face repository (OWNER/REPO)")
    return cached(source)


def fetch(source: str) -> Path:
    if (target := place(source)).is_file():
        return target
    parts = source.split("/", 2)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            print(f"Downloading {source}, once, for {target.parent}", file=sys.stderr)
            try:
                _download("/".join(parts[:2]), parts[2:], target)
            except (OSError, ValueError) as error:
                raise ModelError(f"Could not download {source}: {error}") from error
    return target


def _download(repository: str, named: list[str], target: Path) -> None:
    # Publishers keep their GGUF builds in the repository itself or in a sibling named for it.
    for place in (repository, f"{repository}-GGUF"):
        if files := named or _gguf_files(place):
            best = next((file for kind in _PREFERRED for file in files if kind in file.lower()), files[0])
            target.unlink(missing_ok=True)
            target.symlink_to(huggingface_hub.hf_hub_download(place, best))
            return
    from optimizer.models.embedded.convert import FILES, convert

    folder = huggingface_hub.snapshot_download(repository, allow_patterns=FILES)
    print("No GGUF build can be had; converting the weights to Q4_0", file=sys.stderr)
    convert(Path(folder), partial := target.with_suffix(".part"))
    partial.replace(target)


def _gguf_files(repository: str) -> list[str]:
    try:
        files = huggingface_hub.list_repo_files(repository)
    except OSError:
        return []
    return sorted(
        file for file in files if file.endswith(".gguf") and "-of-" not in file and "mmproj" not in file
    )
