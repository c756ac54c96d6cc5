"""Recorded runs of any agent in, and ATIF out."""

from optimizer.trajectory.formats.atif import to_atif

__all__ = ["to_atif"]
