"""Word documents as text."""

from .document import has_revisions, lines

__all__ = ["has_revisions", "lines"]
