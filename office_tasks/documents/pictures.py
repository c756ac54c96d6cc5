"""An image, or a page of a PDF or an Office file, as a picture for a model with vision."""

import io
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from . import libreoffice, limits
from .errors import DocumentError, Refusal, naming
from .imports import IMPORT_LOCK
from .reader import IMAGES, PACKAGES

PRINTED = (*PACKAGES, ".xls", ".xlsb", ".ods", ".doc", ".odt", ".rtf", ".ppt", ".odp")
"""The files whose pages LibreOffice can draw."""
_LONGEST_SIDE = 1400


def can_be_seen(name: str) -> bool:
    ending = Path(name).suffix.lower()
    return ending in (*IMAGES, ".pdf") or (ending in PRINTED and bool(libreoffice.find_program()))


def is_pictorial(path: Path) -> bool:
    """Whether it is an image, or a PDF with a scanned page."""
    if path.suffix.lower() != ".pdf":
        return path.suffix.lower() in IMAGES
    from .pdf_marks import has_scans

    with suppress(DocumentError), naming(path):
        return has_scans(path)
    return False


def picture(path: Path, page: int = 1) -> tuple[bytes, int]:
    """The page as a JPEG, and how many pages the file has."""
    ending = path.suffix.lower()
    with naming(path), ExitStack() as stack:
        limits.check_size(path)
        if ending in IMAGES:
            image, pages = _frame(path, page)
        elif ending in (".pdf", *PRINTED):
            image, pages = _page(
                path if ending == ".pdf" else stack.enter_context(libreoffice.converted(path, ".pdf")), page
            )
        else:
            raise Refusal("not an image, a PDF or an Office file")
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        image.save(content := io.BytesIO(), "JPEG", quality=85)
        return content.getvalue(), pages


def _frame(path: Path, page: int) -> tuple[Any, int]:
    with IMPORT_LOCK:
        from PIL import Image, ImageOps

    with Image.open(path) as file:
        file.seek(_index(page, pages := getattr(file, "n_frames", 1)))
        upright = ImageOps.exif_transpose(file).convert("RGBA")
    # Black on a clear ground would become black on black.
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB"), pages


def _page(path: Path, page: int) -> tuple[Any, int]:
    from .pdf_marks import opened

    with opened(path) as document:
        document.init_forms()
        drawn = document[_index(page, len(document))]
        image = drawn.render(scale=_LONGEST_SIDE / max(drawn.get_size())).to_pil()
        return image.convert("RGB"), len(document)


def _index(page: int, pages: int) -> int:
    if not 1 <= page <= pages:
        raise Refusal(f"it has no page {page}; the last is {pages}")
    return page - 1
