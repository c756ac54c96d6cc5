import csv
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from pages import Page
from scripted import Failure, ScriptedServer

from optimizer import report, study
from optimizer.rollouts.folder import locked
from optimizer.studies.folder import StudyFolder


def read(path):
    return path.read_text(encoding="utf-8")


def test_charts_and_tables_are_files_that_stand_alone(studied):
    for svg in map(read, studied.out.glob("charts/*.svg")):
        assert ElementTree.fromstring(svg).tag.endswith("svg") and "var(--" not in svg
    assert (studied.out / "charts/weak-against-strong.pdf").read_bytes().startswith(b"%PDF")
    assert not re.search(
        r"var\(--[\w-]+\)", "".join(re.findall("<svg.*?</svg>", read(studied.out / "report.html"), re.S))
    )
    rows = list(csv.DictReader(read(studied.out / "tables/differences.csv").splitlines()))
    assert len(rows) == len(studied.claims)
    assert (rows[0]["model"], rows[0]["arm"], rows[0]["difference"]) == (
        "'@weak<img src=x>$a$",
        "optimized",
        "100.0",
    )
    assert r"\$a\$" in read(studied.out / "tables/scores.tex")
    assert r"(95\% interval)" in read(studied.out / "tables/differences.tex")


def test_report_waits_for_a_study_that_is_writing_but_not_for_one_that_is_running(studied):
    with ThreadPoolExecutor() as pool, locked(studied.out):
        with StudyFolder(studied.out).publishing():
            reporting = pool.submit(report, studied.out)
            assert wait([reporting], timeout=3).not_done
        assert reporting.result().is_file()


def test_the_answer_comes_first_and_the_charts_follow(studied):
    page = Page(studied.out / "report.html")
    assert page.text.index(studied.answer[0]) < page.text.index("Runs scored")
    assert not page.dead_links
    assert len(page.ids) == len(set(page.ids))
    for chart in ("Score", "Points gained", "Score against tokens", "Score on unseen instances"):
        assert f'<svg role="img" aria-label="{chart}"' in page.html
    assert page.html.count('aria-label="Weak against strong') == 2


def test_each_score_of_a_moved_study_links_to_its_run(studied, tmp_path):
    moved = shutil.copytree(studied.out, tmp_path / "moved")
    page = Page(report(moved))
    files = [moved / unquote(link) for link in page.links if not link.startswith("#")]
    assert all(file.is_file() for file in files)
    runs = {file for file in files if file.name == "report.html"}
    assert len(runs) == studied.analysis.rows + studied.unseen_analysis.rows
    assert {file.suffix for file in files} == {".html", ".md", ".csv", ".tex", ".svg", ".pdf"}
    assert "first/sums" in page.text and "second/sums" in page.text


def test_names_stay_text_and_paths_stay_out(studied):
    page, markdown = (
        Page(studied.out / "report.html"),
        (studied.out / "report.md").read_text(encoding="utf-8"),
    )
    assert "img" not in page.tags
    assert "@weak&lt;img src=x&gt;$a$</text>" in page.html
    assert "weak\\<img" in markdown and "weak<img" not in markdown
    others = [*studied.out.glob("*.csv"), *studied.out.glob("tables/*"), *studied.out.glob("charts/*.svg")]
    assert str(studied.out.parent) not in page.html + markdown + "".join(map(read, others))
    with (studied.out / "results.csv").open(encoding="utf-8", newline="") as file:
        assert {row["model"] for row in csv.DictReader(file)} == {"'@weak<img src=x>$a$", "openai/strong"}


@pytest.mark.parametrize("blocked", [False, True])
def test_a_study_with_no_score_has_a_page_or_says_why_not(tmp_path, blocked):
    def refuses(request):
        if blocked:
            (tmp_path / "report.html").mkdir(exist_ok=True)
        return Failure(401)

    with ScriptedServer(refuses) as server:
        result = study("sensitivity", tasks="starter/sort-list", out=tmp_path, **server.options)
    stored = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    assert ("report.html could not be written" in stored["summary"]) == blocked
    if not blocked:
        assert f"Runs scored 0 of {len(result.missing)}" in Page(tmp_path / "report.html").text
