"""What `harnessopt library` does: the user's case library, with errors fit to show."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from case_library import Case, ExchangeError, Library, LibraryError, TrackRecord
from optimizer.errors import HarnessoptError, UsageError
from optimizer.support.paths import user_path


def list_cases(limit: int | None = None) -> list[Case]:
    """Cases, the latest first."""
    with _library() as library:
        return library.list(limit)


def search_cases(text: str, limit: int = 20) -> list[Case]:
    """Cases, the best match first. The text is plain words, never a query language."""
    with _library() as library:
        return library.search(text, limit)


def show_case(case_id: str) -> tuple[Case, list[TrackRecord]]:
    """A case, and the track record of each of its edits over the whole library."""
    with _library() as library:
        case = _find(library, case_id)
        return case, [library.record(trial.component) for trial in case.edits]


def forget_case(case_id: str) -> None:
    """Erase a case from the library's file. This cannot be undone."""
    with _library() as library:
        if not library.forget(case_id):
            raise _unknown(case_id)


def export_cases(path: str | Path, case_ids: Iterable[str] = ()) -> int:
    """Write the named cases, or all, to a JSON file, and return how many."""
    from optimizer.support.secrets import holds_secret

    with _library() as library:
        cases = [_find(library, case_id) for case_id in dict.fromkeys(case_ids)] or library.list()[::-1]
        for case in cases:
            if holds_secret("\n".join(case.texts)):
                raise UsageError(f"Case {case.id} holds a secret. Forget it, or export other cases by id.")
        return library.export(user_path(path), cases)


def import_cases(path: str | Path) -> int:
    """Add the cases of an export, marked as imported, and return how many were new."""
    with _library() as library:
        return library.import_(user_path(path))


@contextmanager
def _library() -> Iterator[Library]:
    try:
        yield Library()
    except ExchangeError as error:
        raise UsageError(str(error)) from error
    except LibraryError as error:
        raise HarnessoptError(str(error)) from error


def _find(library: Library, case_id: str) -> Case:
    if case := library.get(case_id):
        return case
    raise _unknown(case_id)


def _unknown(case_id: str) -> UsageError:
    return UsageError(f"The library has no case {case_id!r}. `harnessopt library list` shows the ids.")
