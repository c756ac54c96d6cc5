"""The method-only check: one task's facts must never reach another task's run."""

from optimizer.privacy.cases import method_only
from optimizer.privacy.contents import Contents, read_inputs
from optimizer.privacy.facts import TaskFacts

__all__ = ["Contents", "TaskFacts", "method_only", "read_inputs"]
