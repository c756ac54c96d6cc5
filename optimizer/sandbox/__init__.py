"""Runs model-written code with no network, no keys and no sight of anything but its workspace."""

from optimizer.sandbox.access import Access
from optimizer.sandbox.choice import open_sandbox
from optimizer.sandbox.client import Sandbox
from optimizer.sandbox.launcher.job import Completed

__all__ = ["Access", "Completed", "Sandbox", "open_sandbox"]
