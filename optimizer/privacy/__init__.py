"""The two privacy borders: no results in the user's harness, and only method in the library."""

from optimizer.privacy.contents import Contents, read_inputs
from optimizer.privacy.facts import TaskFacts, method_only

__all__ = ["Contents", "TaskFacts", "method_only", "read_inputs"]
