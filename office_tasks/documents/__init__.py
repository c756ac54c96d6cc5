"""Office files as plain text. A sandbox gets this package as `documents`, so its imports are relative."""

from .errors import DocumentError
from .layout import Revisions
from .reader import has_revisions, preview, read_text

__all__ = ["DocumentError", "Revisions", "has_revisions", "preview", "read_text"]
