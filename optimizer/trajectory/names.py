"""File names as they stand in prose and commands."""

import re
import unicodedata
from collections.abc import Collection
from os.path import splitext
from typing import NamedTuple

_DOCUMENTS = "docx?|xlsx?|xlsm|pptx?|pdf|od[tsp]|rtf|csv|tsv|txt|md|eml|ics|vcf"
_OTHERS = (
    "jsonl?|ya?ml|toml|xml|html?|css|ini|cfg|tex|rst|log|sql|db|sqlite|parquet|zip|png|jpe?g|svg|gif"
    "|py|ipynb|[jt]sx?|sh|go|rs|java|rb|php|cpp|patch|diff"
)
_SUFFIX = rf"\.(?:{_DOCUMENTS}|{_OTHERS})"
# Chinese and Japanese put no space around a name, so a Latin name ends where those scripts begin.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0dff])"
_NAME = re.compile(
    rf"(?<![A-Za-z0-9])[`\"'“‘«「](?P<quoted>[^\s`\"'“”‘’«»「」][^\n`\"'“”‘’«»「」]{{0,120}}{_SUFFIX})[`\"'”’»」]"
    rf"|(?<!{_LETTER})(?<![-./~$@\\<>{{}}\]%+])(?<!\w:)(?<!_\*)"
    rf"(?P<bare>(?:(?:{_LETTER}|[-./~$]){{1,200}}|(?<= )[\w/-]{{1,60}}){_SUFFIX})"
    rf"(?!{_LETTER}|[(@/]|[.-]{_LETTER})",
    re.IGNORECASE,
)
_NOT_A_FILE = re.compile(
    r"[<>{}*\[\]|=?]|://|@|^[\w.-]+\.[a-z]{2,4}/"
    r"|\s-\w|^(?:python3?|node|bash|sh|cat|pytest)\s|\.\.\.|YYYY|XX|(?:^|[_-])N+\."
    r"|^[A-Z]\w*\.js$|^(?i:(?:node|vue|next|nuxt|react|three|d3|p5|chart|plotly|alpine|express)\.js)$"
    r"|^(?:console|math|np|numpy|self|request|response|os|sys)\.(?:log|json|db|sql|html|diff|patch)$"
    r"|^(?:NAME|ID|DATE)\.|[_/-](?:NAME|ID|DATE)\.|^[-.]\w*$|^[-_]\w*-\.|/\.\w+$"
)


class Mention(NamedTuple):
    name: str
    start: int
    end: int


def mentions(text: str, known: Collection[str] = ()) -> list[Mention]:
    """The file names in a text, in order. Unquoted names with spaces are found only if `known`."""
    plain = folded(text)
    spaced = [name for path in known if " " in (name := base_name(path)) and folded(name) in plain]
    found = []
    for match in _NAME.finditer(text):
        name, start = match["quoted"] or match["bare"], match.start()
        for whole in sorted(spaced, key=len) if match["bare"] else ():
            for length in {len(unicodedata.normalize(form, whole)) for form in ("NFC", "NFD")}:
                if folded(text[max(match.end() - length, 0) : match.end()]) == folded(whole):
                    name, start = whole, match.end() - length
        if not _NOT_A_FILE.search(name):
            found.append(Mention(name.replace("\\", "/"), start, match.end()))
    return found


def folded(text: str) -> str:
    """A Mac stores é as two characters, where a keyboard types one."""
    return unicodedata.normalize("NFC", text).casefold()


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def suffix(path: str) -> str:
    return splitext(path)[1].lower()  # noqa: PTH122 - it is asked of every input, and pathlib is slow


def is_document(path: str) -> bool:
    """Whether people read this kind of file, as against code and configuration."""
    return bool(re.fullmatch(_DOCUMENTS, suffix(path)[1:]))


def is_same_file(one: str, other: str) -> bool:
    """Whether two paths can mean one file: either may lack leading folders."""
    one, other = ("/" + folded(path.removeprefix("./").lstrip("/")) for path in (one, other))
    return one.endswith(other) or other.endswith(one)


def stands_in(name: str, text: str) -> bool:
    """Whether the text holds the whole of this path or word, and not just a part of a longer one."""
    name, text = (unicodedata.normalize("NFC", each) for each in (name.strip(), text))
    if not name or name not in text:
        return False
    before, after = rf"(?<!{_LETTER})(?<![-/\\])(?<![A-Za-z0-9]\.)(?:\./)?", rf"(?![-./]?{_LETTER})"
    return bool(re.search(before + re.escape(name) + after, text))


def is_named_in(path: str, text: str) -> bool:
    name, text = (unicodedata.normalize("NFC", each) for each in (base_name(path), text))
    return name in text and bool(re.search(rf"(?<![A-Za-z0-9_-]){re.escape(name)}(?![A-Za-z0-9_])", text))
