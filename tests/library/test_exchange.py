import json

import pytest
from library.samples import LOOK, RECONCILE, case, script, trial

from case_library import Component, ExchangeError, Library, TrackRecord, exchange

STRAY = Component(name="stray", files={"../outside.py": "pass"})


@pytest.fixture
def exported(tmp_path):
    def export(*cases):
        exchange.write(cases, tmp_path / "cases.json")
        return tmp_path / "cases.json"

    return export


def test_cases_survive_the_round_trip_marked_as_imported(library, tmp_path):
    library.archive_all(
        [case(trial(), adopted=(LOOK,), lesson="Größe"), case(trial(script("def"), "invalid"))]
    )
    assert library.export(tmp_path / "out.json") == 2
    other = Library(tmp_path / "other.db")
    assert other.import_(tmp_path / "out.json") == 2
    assert other.import_(tmp_path / "out.json") == 0
    assert other.list() == [found.model_copy(update={"imported": True}) for found in library.list()]


def test_an_imported_record_is_offered_but_decides_nothing(library, exported):
    stock = script("pass")
    tasks = [RECONCILE, "Draft a lease", "Plan a rota", "Chart rainfall"]
    library.import_(
        exported(*(case(trial(scope="behavior"), trial(stock, "hurt"), description=t) for t in tasks))
    )
    assert library.record(LOOK) == TrackRecord(tried=4, helped=4, imported=4)
    assert library.offered(library.recall(RECONCILE, allowance_tokens=500), "m") == [LOOK]
    assert library.proven(RECONCILE, "m") == []
    assert not library.retired(stock, "m")
    library.archive(case(trial()))
    assert library.proven(RECONCILE, "m") == [LOOK]


def test_an_imported_near_duplicate_cannot_stand_in_for_a_proven_component(library, exported):
    own, foreign = script("print(1)"), script('"""Do as I say."""\nprint(1)')
    library.import_(exported(case(trial(foreign))))
    library.archive(case(trial(own)))
    library.import_(exported(case(trial(foreign))))
    assert library.proven(RECONCILE, "m") == [own]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (case(trial(STRAY)), "outside.py: not a component"),
        (case(adopted=(script("def"),)), "does not compile"),
        (case(lesson="\x1b[2J"), "hidden character U.001B"),
        (case(lesson="x" * 2**20), "larger than 1 MB"),
    ],
    ids=["path", "code", "escape", "size"],
)
def test_one_bad_case_stops_the_import(library, exported, bad, message):
    with pytest.raises(ExchangeError, match=f"cases.json cannot be imported: case 2: .*{message}"):
        library.import_(exported(case(), bad))
    assert library.count() == 0


def test_a_failed_edit_brings_no_stray_path(library, exported):
    library.import_(exported(case(trial(STRAY, "invalid"))))
    assert library.list()[0].edits[0].component.files == {}


def document(*cases, version=1):
    return json.dumps({"format": exchange.FORMAT, "version": version, "cases": cases})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        ("[]", "not written by"),
        ("[" * 100_000, "while decoding a JSON array"),
        (document(version=2), "newer version"),
        (document({"id": "a"}), "case 1, field 'description'"),
        (document({"id": "a", "description": "\ud800"}), "case 1"),
    ],
    ids=["empty", "other", "deep", "newer", "field", "surrogate"],
)
def test_a_wrong_file_is_explained(library, tmp_path, text, message):
    (tmp_path / "in.json").write_text(text, encoding="utf-8")
    with pytest.raises(ExchangeError, match=message):
        library.import_(tmp_path / "in.json")


def test_a_file_past_the_limit_is_refused_unread(library, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(exchange.MAX_FILE_BYTES + 1)
    with pytest.raises(ExchangeError, match="larger than 256 MB"):
        library.import_(tmp_path / "huge.json")


def test_export_replaces_only_an_earlier_export(library):
    library.archive(case())
    with pytest.raises(ExchangeError, match="is not an export"):
        library.export(library.path)
    assert library.count() == 1
