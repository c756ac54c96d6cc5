"""A page of any kind as text."""

from pathlib import Path
from urllib.parse import urljoin

from office_tasks.documents import DocumentError, read_text
from optimizer.web.protocol import WebError

MAX_CHARACTERS = 1_000_000
MAX_HTML_BYTES = 5_000_000
HTML_SUFFIXES = (".html", ".htm", ".xhtml")


def of_file(path: Path, url: str) -> str:
    if path.suffix.lower() in HTML_SUFFIXES:
        return of_html(path.read_bytes(), url)
    try:
        return read_text(path, limit=MAX_CHARACTERS)
    except DocumentError as error:
        raise WebError(str(error).replace(str(path), url)) from error


def of_html(html: bytes, url: str, charset: str | None = None) -> str:
    """Markdown that keeps headings, tables and links; the links are made fit to fetch."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    if len(html) > MAX_HTML_BYTES:
        raise WebError(f"{url} is past the limit of {MAX_HTML_BYTES:,} bytes for a web page.")
    page = BeautifulSoup(html, "lxml", from_encoding=charset)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for unseen in page(["head", "script", "style", "template", "svg"]):
        unseen.decompose()
    for image in page("img"):
        image.replace_with(str(image.get("alt", "")))
    for link in page("a", href=True):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    converter = MarkdownConverter(
        heading_style="atx", escape_asterisks=False, escape_underscores=False, table_infer_header=True
    )
    try:
        body = converter.convert_soup(page)
    except RecursionError:
        body = page.get_text("\n", strip=True)
    return f"{title}\n\n{body.strip()}".strip()[:MAX_CHARACTERS]
