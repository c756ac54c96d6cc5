"""What is refused before any parser sees it."""

import zipfile
from pathlib import Path

from .errors import Refusal

MEGABYTE = 1_000_000
MAX_FILE = 200 * MEGABYTE
MAX_CHARACTERS = 100 * MEGABYTE
MAX_UNPACKED = 500 * MEGABYTE
# A parsed tree takes over ten times the memory of its XML. Worksheets are streamed, so they do not count.
MAX_PARSED_XML = 50 * MEGABYTE

ENCRYPTED = "encrypted; save a copy without the password"
OLE = bytes.fromhex("d0cf11e0a1b11ae1")


def check_size(path: Path) -> None:
    size = path.stat().st_size
    if size == 0:
        raise Refusal("damaged: the file is empty")
    if size > MAX_FILE:
        raise Refusal(f"{size // MEGABYTE:,} MB is past the size limit of {MAX_FILE // MEGABYTE} MB")


def check_package(path: Path) -> None:
    """Check the zip archive that a Word, Excel or PowerPoint file is."""
    with path.open("rb") as file:
        # Office wraps both an encrypted file and one from before 2007 in an OLE container.
        if file.read(len(OLE)) == OLE:
            if "EncryptedPackage".encode("utf-16-le") in file.read():
                raise Refusal(ENCRYPTED)
            raise Refusal(f"a legacy Office file under a new name; open it and save it as {path.suffix}")
    with zipfile.ZipFile(path) as package:
        parts = package.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise Refusal(ENCRYPTED)
    # Declared sizes can be trusted: zipfile never inflates past them.
    parsed = [p for p in parts if p.filename.endswith((".xml", ".rels")) and "worksheets/" not in p.filename]
    for some, limit in ((parts, MAX_UNPACKED), (parsed, MAX_PARSED_XML)):
        size = sum(part.file_size for part in some)
        if size > limit:
            raise Refusal(
                f"unpacks to {size // MEGABYTE:,} MB, past the size limit of {limit // MEGABYTE} MB "
                "(too large, or a zip bomb)"
            )
