"""Search and fetch over a task's own documents."""

import asyncio
import re

import docx
import pytest
from scripted import ScriptedServer, call, steps

from optimizer import run
from optimizer.web.choice import open_web
from optimizer.web.protocol import WebError


@pytest.fixture
def web(tmp_path):
    pages = {
        "doc-1.md": "# Alder pricing\nThe Growth plan costs $18 a seat.\n",
        "doc-2.md": "\ufeff# Birch review\r\nBirch is slow, and priced like Alder. Café.\r\n",
        "news/doc-3.html": "<title>Cedar news</title><script>hidden()</script><p>Cedar opens in Oslo.</p>",
        "news/doc-3.txt": "A second copy.",
        "scan.png": "\0",
    }
    for name, text in pages.items():
        (tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "corpus" / name).write_bytes(text.encode())
    document = docx.Document()
    document.add_paragraph("Dogwood charter")
    document.save(tmp_path / "corpus" / "charter.docx")
    (tmp_path / "answers.md").write_text("Alder", encoding="utf-8")
    (tmp_path / "corpus" / "link.md").symlink_to(tmp_path / "answers.md")
    return open_web(tmp_path / "corpus", tmp_path, online=True)


def found(web, query):
    return re.findall(r"url: (\S+)", asyncio.run(web.search(query)))


def test_there_is_no_web_by_default(tmp_path):
    assert open_web(None, tmp_path, online=False) is None


def test_search_ranks_and_reads_every_kind_of_page(web):
    assert found(web, "alder prices") == ["doc-1.md", "doc-2.md"]
    assert [found(web, word) for word in ("cafe", "oslo", "dogwood", "hidden")] == [
        ["doc-2.md"],
        ["news/doc-3.html"],
        ["charter.docx"],
        [],
    ]
    listing = asyncio.run(web.search("slow"))
    assert listing.startswith("1. Birch review\n") and "Birch is slow" in listing and "scan.png" in listing


@pytest.mark.parametrize("query", ['"oslo', "NOT oslo", "body:oslo*", "NEAR(oslo", "-oslo';--\0"])
def test_a_query_is_never_syntax(web, query):
    assert found(web, query) == ["news/doc-3.html"]


@pytest.mark.parametrize("url", ["doc-1.md", "doc-1", " DOC-1.md#top", "corpus://site/doc-1"])
def test_fetch_takes_any_address_that_can_mean_only_one_page(web, url):
    assert "$18" in asyncio.run(web.fetch(url))


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("../answers.md", "no page"),
        ("link.md", "no page"),
        ("news/doc-3", "any of"),
        ("scan.png", "^scan.png: "),
    ],
)
def test_fetch_says_why_it_cannot(web, url, message):
    with pytest.raises(WebError, match=message):
        asyncio.run(web.fetch(url))


def test_an_agent_researches_a_built_in_task(tmp_path):
    def agent(request):
        company = re.search(r"company number (\w+)", request.text)[1]
        url = re.search(r"url: (\S+)", request.text)
        return steps(request, call("search", query=company), call("fetch", url=url and url[1]), "Done.")

    with ScriptedServer(agent) as server:
        run("office/ownership-research@1", out=tmp_path / "out", **server.options)
    assert "Page reference: doc-" in server.requests[2].last
