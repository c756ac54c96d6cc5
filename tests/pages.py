"""Reading a report as a browser would, and a run that has something for every part of the page."""

from html.parser import HTMLParser

from scenes import ADD_UP, cast, edit, prefers, skill, writes
from scripted import Reply, bash, steps

MARKUP = "<img src=x onerror=alert(1)>"
REDLINE = """python - <<'END'
import docx
from docx.oxml import parse_xml
document = docx.Document()
paragraph = document.add_paragraph("The reply is due within ")._p
for tag, inner, text in (("del", "delText", "30"), ("ins", "t", "DAYS")):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" w:id="1" w:author="A"'
    paragraph.append(parse_xml(f"<w:{tag} {space}><w:r><w:{inner}>{text}</w:{inner}></w:r></w:{tag}>"))
document.save("order.docx")
END"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html = path.read_text(encoding="utf-8")
        self.tags, self.ids, self.links, self._texts = set(), [], [], []
        self.feed(self.html)
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.ids += [attributes["id"]] if "id" in attributes else []
        self.links += [attributes["href"]] if tag == "a" else []
        self._texts += [" "] if tag in ("dt", "dd", "p", "td", "th", "div", "small", "pre") else []

    def handle_endtag(self, tag):
        if tag == "style":
            self._texts.clear()
        if tag == "header":
            self.top = " ".join("".join(self._texts).split())

    def handle_data(self, text):
        self._texts.append(text)

    @property
    def dead_links(self):
        return [link for link in self.links if link.startswith("#") and link[1:] not in self.ids]


def eventful():
    """An edit makes the agent careful. A file name, a tool result and the editor's words hold markup."""

    def agent(request):
        careful = "Check the sum" in request.system
        note = f"echo 'The sum is {'exact' if careful else 'rough'} and in euros.' > '{MARKUP}.txt'"
        return steps(
            request,
            Reply("I will look first.", [("bash", {"command": "cat sales.csv; pwd"})]),
            bash(f"printf '\\033[31m{MARKUP}\\033[0m\\n'; seq 40"),
            *([] if careful else [bash("cat sums.csv")]),
            bash(f"{ADD_UP}; {note}\n{REDLINE.replace('DAYS', '45' if careful else '60')}"),
            "Saved the sum.",
        )

    editor = writes(
        edit(
            "check-sum",
            {"instructions.md": "Check the sum before you finish."},
            step=3,
            fault=f"Guessed {MARKUP}",
        ),
        edit("ledger-rules", skill("ledger-rules", "Keep two decimals."), scope="domain"),
    )
    return cast(agent, editor, judge=prefers("exact"))
