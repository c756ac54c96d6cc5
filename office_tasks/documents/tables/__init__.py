"""Everyday exports as tidy pandas tables, so that a tool needs only the logic of its job."""

from .outline import outline, require
from .reading import load
from .saving import save

__all__ = ["load", "outline", "require", "save"]
