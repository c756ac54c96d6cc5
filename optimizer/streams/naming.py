"""From a command's arguments to the tasks that they stand for, none of which is read or generated yet."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from office_tasks import Task, names_task, task_names
from office_tasks.suite.catalog import is_builtin
from optimizer.errors import UsageError, task_errors
from optimizer.streams.entries import natural

Given = str | Path | Task


def expand(given: Sequence[Given], has_inputs: bool, natural_order: bool = False) -> list[Given]:
    """Each task once, in order. A lone instruction or task comes back as it was given.

    With `natural_order`, a folder's week-2 comes before its week-10.
    """
    if not given:
        raise UsageError("Name a task, or give an instruction.")
    if len(given) == 1:
        [only] = given
        is_instruction = has_inputs or (isinstance(only, str) and not names_task(only))
        return [only] if is_instruction or len(named := _named(only, natural_order)) == 1 else named
    tasks: list[Given] = []
    errors: dict[Given, UsageError] = {}
    for each in given:
        try:
            tasks += _named(each, natural_order)
        except UsageError as error:
            errors[each] = error
    if errors:
        raise _explained(given, errors)
    if has_inputs:
        raise UsageError("Tasks have their own inputs. --input goes with one instruction.")
    return list(dict.fromkeys(tasks))


def _named(given: Given, natural_order: bool) -> list[Given]:
    if isinstance(given, Task):
        return [given]
    with task_errors():
        names = task_names(str(given))
    return [*(sorted(names, key=natural) if natural_order and not is_builtin(str(given)) else names)]


def _explained(given: Sequence[Given], errors: dict[Given, UsageError]) -> UsageError:
    first = next(iter(errors.values()))
    words = [each for each in given if isinstance(each, str)]
    if any(word in errors and " " in word and not names_task(word) for word in words):
        return UsageError(
            "An instruction goes alone, as one quoted argument, with --input before each of its files."
        )
    plain = [word for word in words if word in errors and not {"/", "@", "#"} & set(word)]
    if plain and 2 * sum(word in errors for word in words) >= len(given):
        hint = f"If this is an instruction, quote it: {shlex.quote(' '.join(words))}"
        return UsageError(hint if len(plain) > 1 and given[0] in errors else f"{first} {hint}")
    return first
