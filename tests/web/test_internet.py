"""The web tools against a loopback server, which is the only thing that these tests connect to."""

import asyncio
import gzip
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas
from scenes import cast
from scripted import bash, call, steps

from optimizer.settings import Settings
from optimizer.web import download, internet
from optimizer.web.addresses import may_reach
from optimizer.web.choice import open_web
from optimizer.web.protocol import WebError

HTML = {"Content-Type": "text/html"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        if page == "stall":
            self.server.ended.wait()
            return
        status, headers, body = page
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.server.posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    for variable in internet._VARIABLES.values():
        monkeypatch.delenv(variable, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked, server.ended = {"/": (200, HTML, b"<p>Home</p>")}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.ended.set()
        server.shutdown()


@pytest.fixture
def web(tmp_path):
    def make(**settings):
        settings = Settings(**{"allow_network": True, "allow_addresses": ["127.0.0.1"], **settings})
        return open_web(None, tmp_path / "cache", True, settings.search_provider, settings.allow_addresses)

    return make


def test_html_becomes_text_with_links_that_can_be_fetched(site, web):
    page = """<title>Prices</title><style>p {}</style><h1>Café</h1><a href="more">More</a><script>x()</script>
    <table><tr><td>Plan</td><td>Cost</td></tr><tr><td>Core</td><td>9</td></tr></table>"""
    site.pages["/a/b"] = 200, {"Content-Type": "text/html; charset=latin-1"}, page.encode("latin-1")
    site.pages["/old"] = 301, {"Location": "/a/b"}, b""
    text = asyncio.run(web().fetch(f"{site.url}/old"))
    assert text.startswith("Prices\n\n# Café") and "x()" not in text and "p {}" not in text
    assert f"[More]({site.url}/a/more)" in text and "| Core | 9 |" in text


def test_documents_are_read_by_their_type_or_else_their_name(site, web):
    pdf, word, document = io.BytesIO(), io.BytesIO(), docx.Document()
    canvas = Canvas(pdf)
    canvas.drawString(50, 700, "Café terms")
    canvas.save()
    document.add_paragraph("Café terms")
    document.save(word)
    site.pages = {
        "/report": (200, {"Content-Type": "application/pdf; charset=utf-8"}, pdf.getvalue()),
        "/terms.docx": (200, {}, word.getvalue()),
        "/TERMS.DOCX": (200, {"Content-Type": "application/octet-stream; charset=utf-8"}, word.getvalue()),
        "/get": (200, {"Content-Disposition": 'attachment; filename="t.docx"'}, word.getvalue()),
        "/plain": (200, {"Content-Type": "text/plain; charset=utf-16"}, "Café terms".encode("utf-16")),
    }
    for path in site.pages:
        assert "Café terms" in asyncio.run(web().fetch(site.url + path))


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ((404, {}, b""), "answered 404"),
        ((302, {"Location": "/"}, b""), "redirects 10 times"),
        ((302, {"Location": "about:blank"}, b""), "not http or https"),
        ((200, {"Content-Type": "image/png"}, b"\x89PNG\0"), "a picture"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 2000)), "past the limit"),
        ("stall", "did not answer"),
    ],
)
def test_a_failed_fetch_names_its_cause(site, web, monkeypatch, page, message):
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    monkeypatch.setattr(download, "MAX_SECONDS", 0.2 if page == "stall" else 30)
    site.pages["/"] = page
    with pytest.raises(WebError, match=message):
        asyncio.run(web().fetch(site.url))


def test_only_http_and_https_are_fetched(web, tmp_path):
    (tmp_path / "own.txt").write_text("text", encoding="utf-8")
    with pytest.raises(WebError, match="starts with http"):
        asyncio.run(web().fetch((tmp_path / "own.txt").as_uri()))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_by_default(site, web, host):
    with pytest.raises(WebError, match="not a public address"):
        asyncio.run(web(allow_addresses=()).fetch(f"http://{host}:{site.server_port}/"))
    assert not site.asked


def test_the_address_is_checked_again_after_a_redirect(site):
    site.pages["/out"] = 302, {"Location": "/"}, b""
    with pytest.raises(WebError, match="not a public address"):
        asyncio.run(download.fetch_text(f"{site.url}/out", lambda address: not site.asked))
    assert site.asked == ["/out"]


def test_which_addresses_are_public():
    """Strings only: nothing is connected to."""
    refused = """127.0.0.2 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1
    :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"""
    assert not list(filter(may_reach, refused.split()))
    assert all(map(may_reach, ["11.1.2.3", "2a00:1::1", "::ffff:11.1.2.3", "64:ff9b::b01:203"]))


def test_a_page_is_asked_for_once_but_a_failure_is_tried_again(site, web):
    async def at_once(tools):
        return await asyncio.gather(tools.fetch(f"{site.url}/new"), tools.fetch(f"{site.url}/new#part"))

    with pytest.raises(WebError):
        asyncio.run(web().fetch(f"{site.url}/new"))
    site.pages["/new"] = site.pages["/"]
    assert asyncio.run(at_once(web())) == asyncio.run(at_once(web())) == ["Home", "Home"]
    assert len(site.asked) == 2


def test_the_rollouts_of_a_run_share_one_request(site, play):
    def agent(request):
        return steps(request, call("fetch", url=site.url), bash("echo 3 > total.txt"), "Done.")

    _, server = play(cast(agent), width=2, allow_network=True, allow_addresses=["127.0.0.1"])
    assert sum(request.last == "Home" for request in server.requests) == 2 and site.asked == ["/"]


def test_search_goes_to_the_provider_whose_key_is_set(site, web, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "made-up-key")
    monkeypatch.setenv("TAVILY_API_BASE", site.url)
    hit = {"title": "Alder", "url": f"{site.url}/alder", "content": "It costs 9."}
    site.pages["/search"] = 200, {}, json.dumps({"results": [hit]}).encode()
    assert asyncio.run(web().search("alder  cost")) == f"1. Alder\n   url: {site.url}/alder\n   It costs 9."
    assert site.posted["query"] == "alder cost"

    site.pages["/search"] = 401, {}, b"made-up-key is wrong"
    with pytest.raises(WebError, match=r"through tavily failed.*\[key\] is wrong"):
        asyncio.run(web(search_provider="tavily").search("birch"))


@pytest.mark.parametrize(("provider", "message"), [(None, "TAVILY_API_KEY"), ("tavly", "Unknown.*tavily")])
def test_without_a_provider_search_says_what_to_set(site, web, provider, message):
    with pytest.raises(WebError, match=message):
        asyncio.run(web(search_provider=provider).search("alder"))
