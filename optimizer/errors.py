"""Errors that users see as one line, each with its exit code."""

from collections.abc import Iterator
from contextlib import contextmanager


class HarnessoptError(Exception):
    """Something outside the call failed; the message names the cause and the fix."""

    exit_code = 1


class UsageError(HarnessoptError):
    """A wrong call or input."""

    exit_code = 2


class ModelError(HarnessoptError):
    """A model could not be reached, or refused the request."""


class ContextOverflowError(ModelError):
    """The request was longer than the model's context."""


class BudgetSpentError(HarnessoptError):
    """The next call would pass the budget."""


@contextmanager
def task_errors() -> Iterator[None]:
    """Report a task that cannot be found, read or written as a wrong call."""
    from office_tasks.task import TaskError  # Imported late, because pydantic slows the start.

    try:
        yield
    except (TaskError, OSError) as error:
        raise UsageError(str(error)) from error
