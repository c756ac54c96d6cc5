"""Which files a task asks for, read off its wording. A doubtful name is left out."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from optimizer.trajectory.names import DOCUMENTS, Mention, is_same_file, mentions


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MAKE = (
    "write|save|create|produce|generate|output|export|make|prepare|draft|store|put|deliver|build|compile"
    "|draw (?:it )?up|compose|send|return|submit|provide|record|give me|add|implement"
    "|(?:i|we) (?:need|want)|i['’]d like"
    "|be (?:saved|written|stored|exported|delivered|named|called|placed|recorded)"
    "|(?:should|must|results) go|goes"
)
_TRANSFORM = (
    "convert|merge|combine|turn|transform|extract|summari[sz]e|list|copy|rename|move|translate|collect"
    "|consolidate|append|report|answer|place|dump|name|call|plot|join|sort|filter|clean|split|fill"
)
_CHANGE = "update|edit|modify|revise|correct|amend|rewrite|overwrite|change"
# The result of these is as often a new file as the old one changed.
_WORK_ON = "fill in|fill out|complete|redline"
_LINK = "from|using|use|with|of|on|about|for|in|to|into|by|per|than|that|which|and|or|see|against|like|sure"
_LINK += "|under|at|inside|within|via"
_FILLER = rf"(?:(?!(?:{_LINK}|no)\b)[\w'’-]+,?\s+){{0,5}}"
_FILE = (
    r"(?:(?:the|a|an|one)\s+)?(?:(?:new|single|existing|same)\s+)?"
    r"(?:(?:\w+\s+)?(?:file|document|workbook|spreadsheet|sheet|deck|table|list)\s*[,:(]?\s*)?"
)

_MADE = _words(
    rf"\b(?:{_MAKE})\s+{_FILLER}(?:[:(]\s*)?$"
    rf"|\b(?:{_MAKE})\s+{_FILLER}\w+:\s*$|\b(?:{_MAKE}):\s*$"
    rf"|\b(?:{_MAKE}|{_TRANSFORM})\b.*(?<!according)(?<!similar)(?<!refer)(?<!compared)(?<!same)(?<!link)"
    rf"\s(?:to|into|as|in|called|named|titled|(?:it|them) under|(?:name|call) it):?\s+{_FILE}$"
    r"|\b(?:name|call) (?:it|the \w+)\s+$"
    r"|^\W*(?:(?:expected|required|final) )?(?:outputs?|deliverables?)(?: files?)?\W*(?::|is|are)\W*$"
    # Saving verbs of other languages that put the verb first.
    r"|\b(?:speichere|erstelle|schreibe|enregistre[zr]?|crée[zr]?|guard[ae]|crea|escribe|salv[ae]"
    r"|сохрани(?:те)?|создай(?:те)?|запиши(?:те)?)\s+"
    r"(?:(?:\w+\s+){0,4}(?:als|in|unter|sous|dans|como|en|в|как)\s+)?$"
    r"|(?:保存[到为至]|写入|输出到|生成|创建)\s*$"
)
# Elsewhere in a clause these verbs are nouns and adjectives: "the change in", "the correct data.csv".
_HEAD = r"(?:^\W*|[,:.)–—-]\s+|\b(?:please|and|then|also|now|just|first|to|must|should|you)\s+)"
_CHANGED = _words(
    rf"{_HEAD}(?:(?:{_CHANGE}|fix|reformat)\s+"
    r"|(?:add(?! up)|append|insert)\b[^,;]*(?<!according)(?<!link)(?<!reference)\s(?:to|into)\s+"
    rf"|(?:{_CHANGE}|replace)\s+(?:(?!(?:from|using|to|on|and|per|as|with|each)\b)\S+\s+){{1,6}}in\s+)"
    rf"{_FILE}$"
)
# In "save it as Board memo.docx", the words before the last belong to the name.
_START_OF_NAME = _words(
    r"\b(?:as|called|named|titled|(?:name|call) it|(?:to|into|create)(?= (?-i:[^a-z])))\s"
    rf"((?:(?!(?:{_LINK}|an?|the|one|as|called|named|titled|new|plain|file|document|workbook|spreadsheet|deck"
    r"|word|excel|pdf|csv|json|text|markdown|python|utf-?8|folder|(?-i:[a-z]+ing))\s)\w[\w'’&-]* ){1,5})$"
)
# Other words there say what kind of file it is: "as tab-separated totals.tsv", "as PNG chart.png".
_TITLE = re.compile(r"(?:[^\W\da-z_][^\WA-Z]+|\d+) ")
_CONDITION = _words(
    r"^\W*(?:if|unless|when|whenever|should|optionally|how|why)\b|\byou (?:may|might|can|could)\b"
)
_ABOUT_A_PROGRAM = _words(
    r"\b(?:script|function|program|tool|command|code|app)\b.*"
    r"\b(?:to|that|which|should|must|will) (?:\w+ )?"
    r"(?:read|load|take|write|save|create|generate|export|convert)"
)
_NEW_CLAUSE = _words(rf"(?:,|\band|\bthen)\s+(?=(?:{_MAKE})\b)")
_DOUBTFUL = _words(
    r"\b(?:unless|may|might|optional(?:ly)?|e\.g\.|for (?:example|instance)|such as|either"
    r"|how to|tried)(?!\w)"
    r"|\b(?:described|defined|listed|given|shown|stated|found|specified|mentioned|used|as|are|is|kept|lives)"
    r" in\s+$"
    r"|\b(?:reads|loads|opens|uses|imports|writes|saves|creates|produces|generates|exports)\b[^,]{0,40}$"
    r"|\b(?:that|which) (?:returns|uploads|downloads|logs|stores|outputs|sends|serves|caches)\b[^,]{0,40}$"
    r"|\b(?:add|implement)\b[^,]*\b(?:(?:logging|exporting|saving|writing) (?:to|as)|stored in)\s+$"
    r"|\b(?:I|we)(?:['’]ve| have| had) (?:\w+ )?put\b[^,]*$"
)
_PLAIN_VERB = "write|save|create|produce|generate|export|put|store|add|fix|update|change|edit|modify|convert"
# A verb is an order at the head of a clause or after these words, and not in "telling Bob to save".
_ORDERING = _words(
    r"\b(?:you (?:\w+ ){0,2}(?:to|must|should|will)|(?:task|job|goal) is to|(?:sure|remember|forget) to"
    r"|(?:I|we)(?: need| want| would like|['’]d like) to|need to|use [^,]{1,40} to)\s+"
)
_SOMEONE_ELSE = _words(
    rf"\b(?:to|I|we|they|must|should|could|would|will|can|make (?:it|the \w+))\s+(?:{_PLAIN_VERB})\s"
)
_NEGATED = _words(
    r"(?:\b(?:(?:do|must|should|need) not|never|no need to)|\b(?:do|must|should|need)n['’]t)"
    rf"\s+(?:\w+\s+){{0,2}}(?:{_MAKE}|{_TRANSFORM}|{_CHANGE}|{_WORK_ON}|fix|touch|delete|remove)"
    r"\b[^;]*$"
    r"|\b(?:not|without|instead of|rather than)\s+(?:\w+ing\s+(?:\w+\s+){0,3})?(?:(?:in|to|as)\s+)?$"
)
_NEEDS = _words(r"\s+needs (?:an?|one|another|two|to be (?:updated|fixed|changed|corrected))\b")
_IN_PLACE = _words(
    rf"\b(?:{_CHANGE}|{_WORK_ON}|fix|(?:re)?format|sort|filter|clean|convert|translate|replace|remove|delete"
    r"|add|redact|dedup\w+|normali[sz]e|save|do (?:it|this)|work)\b"
    r"(?:(?!\b(?:have|has|is|are|was|were|keep\w*|leav\w+|put\w*|stays?|remains?)\b|\.\s).){0,80}"
    r"\bin[ -]place\b(?! of| since)|\b(?:fix|correct|change|update)\b[^.]{0,80}\bin (?:that|the same) file"
)
_NEXT_IN_LIST = _words(r"\0\s*(?:\([^()]*\)\s*)?(?:,\s*(?:and\s+)?|and\s+|&\s*)$")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+$")
_WITHDRAWN = _words(
    r"(?: accordingly| too)?\s*(?:,\s*)?(?:or\b|\(?(?:optional|(?:only )?if\b|unless\b"
    r"|(?:as|where|when) (?:needed|necessary|appropriate|relevant)))"
    r"| (?:parser|checker|validator|generator|loader|reader)\b"
)
_BUG_REPORT = _words(r"\b(?:to reproduce|reproduction|repro steps)\W*\n")
_ELSEWHERE = _words(r"\b(?:a copy|new (?:file|version|document|workbook)|save (?:it |them )?as)\b")

_FORMAT = (
    r"(?:files?(?! ?names?| list)|(?-i:Word)|excel|powerpoint|pdf|csv|docx|xlsx|pptx|ics|spreadsheet|workbook"
    r"|(?:\d+-)?slide deck|slides|presentation)"
    r"(?=\s*(?:$|[^\w\s'’])|\s+(?:file|doc|memo|report|table|workbook|spreadsheet|sheet|deck|slide|letter"
    rf"|version|summary|presentation|invoice|format|named|called|\w+ing\b|(?:{_LINK})\b))"
)
_ASKS_FOR_FORMAT = _words(
    rf"\b(?:write|save|create|produce|generate|export|make|prepare|draft|build)\s+{_FILLER}\.?{_FORMAT}\b"
    rf"|\b(?:{_MAKE}|convert|turn|merge|combine)\b[^.?!\n]{{0,200}}\s(?:as|to|into|in)\s+"
    rf"(?:an?\s+(?:\w+\s+)?|new\s+|separate\s+)\.?{_FORMAT}\b"
    rf"|\b(?:convert|export|save)\b[^.?!\n]{{0,200}}\s(?:to|into|as)\s+{_FORMAT}\b"
    rf"|\bsave\b[^.?!\n]{{0,200}}\s(?:to|as)\s[^.?!\n]{{0,80}}\S\.(?:{DOCUMENTS})\b"
)
_ORDER = r"(?:^|[.!?:]\s+|\b(?:please|and|then|can you|could you)\s+)"
_ASKS_FOR_CHANGE = _words(
    rf"{_ORDER}(?:fix|implement|refactor|patch|redline|edit|modify|update(?! me| us)|amend|rename)\s+\S"
)
_ASKS_TO_ALTER_INPUTS = _words(
    rf"{_ORDER}(?:(?:delete|remove|replace|change|correct|insert|append|fill in|fill out)\s+(?!no|of )\S"
    r"|add (?!up\b)[^.]{0,80}\bto (?:the|my|our|\w+['’]s) |make (?:the|all) (?:\w+ )?(?:code|tests?)\b)"
)
_ABOUT_PASTED_TEXT = _words(r"```|\b(?:this|these|following|below)\b|:\s")
_IN_THE_REPLY = _words(r"\b(?:reply with|in your (?:reply|answer|response))\b")
_WANTS_A_REPLY = _words(
    r"\b(?:tell me|reply|answer|how many|how much)\b|\b(?:what|which|who)\b[^.]{0,200}\?"
    rf"|{_ORDER}(?:summari[sz]e|analy[sz]e|compare|compute|calculate|explain|describe|report)\b"
)


def requested_files(instruction: str, inputs: Collection[str]) -> tuple[str, ...]:
    """The files that the task asks to have made or changed, as relative paths."""
    made: list[str] = []
    changed: list[str] = []
    named: set[str] = set()
    for mention, lead in _leads(instruction, inputs):
        known = [path for path in inputs if is_same_file(mention.name, path)]
        known = [mention.name] if mention.name in known else known
        named.update(known)
        if not _is_firm(lead) or _WITHDRAWN.match(instruction, mention.end):
            continue
        if _BUG_REPORT.search(instruction, max(mention.start - 400, 0), mention.start):
            continue
        is_bare = instruction[mention.start].isalnum() and "/" not in mention.name
        start = found[1] if is_bare and (found := _START_OF_NAME.search(lead)) else ""
        if not known and _MADE.search(lead.removesuffix(start)):
            made.append(_relative((start if _TITLE.match(start) else "") + mention.name))
        elif len(known) == 1 and (_CHANGED.search(lead) or _NEEDS.match(instruction, mention.end)):
            changed += known
    in_place = any(_is_firm(_sentence(instruction[: m.end()])) for m in _IN_PLACE.finditer(instruction))
    if in_place and len(named) == 1:
        changed = list(named)
    elif not in_place and (made or _ELSEWHERE.search(instruction)):
        changed = []  # "Correct a.docx and save it as b.docx" leaves a.docx alone.
    return tuple(dict.fromkeys([path for path in changed if not _is_test(path)] + made))


def asks_for_file(instruction: str, inputs: Collection[str]) -> bool:
    """Whether the result is a file, named or not, and not just a reply."""
    if requested_files(instruction, inputs):
        return True
    if _IN_THE_REPLY.search(instruction):
        return False
    patterns = [_ASKS_FOR_FORMAT]
    if inputs or not _ABOUT_PASTED_TEXT.search(instruction):
        patterns.append(_ASKS_FOR_CHANGE)
    if inputs and not _WANTS_A_REPLY.search(instruction):
        patterns.append(_ASKS_TO_ALTER_INPUTS)
    return any(
        _is_firm(_sentence(line[max(match.end() - 600, 0) : match.end()]))
        for line in instruction.splitlines()
        for pattern in patterns
        for match in pattern.finditer(line)
    )


def _is_firm(lead: str) -> bool:
    """Whether these words give an order, and not a condition, an example, a ban or a program's job."""
    if _CONDITION.search(lead) or _ABOUT_A_PROGRAM.search(lead) or _NEGATED.search(lead):
        return False
    clause = _NEW_CLAUSE.split(lead)[-1]
    return not _DOUBTFUL.search(clause) and not _SOMEONE_ELSE.search(_ORDERING.sub("", clause))


def _leads(instruction: str, inputs: Collection[str]) -> Iterator[tuple[Mention, str]]:
    """Each file name with the words that govern it; names in a list share those of the first."""
    masked, position, lead = "", 0, ""
    for mention in mentions(instruction, inputs):
        masked = (masked + instruction[position : mention.start].replace("**", ""))[-2000:]
        position = mention.end
        if instruction.count("```", 0, mention.start) % 2 == 0:
            lines = masked.split("\n")
            if _BULLET.fullmatch(lines[-1]) or not lines[-1].strip():
                above = [line for line in lines[:-1] if line.strip() and not _is_item(line)]
                lead = _sentence(above[-1].rstrip()) + " " if above else ""
            elif not _NEXT_IN_LIST.search(masked):
                lead = _sentence(masked)
            yield mention, lead
        masked += "\0"


def _is_item(line: str) -> bool:
    return "\0" in line and bool(re.match(r"\s*(?:[-*•\0]|\d+[.)])", line))


def _sentence(text: str) -> str:
    """The unfinished sentence at the end of the text, on one line."""
    ends = r"(?<!e\.g)(?<!i\.e)[.!?]\s|[。;]|\n\s*\n|\n(?=\s*(?:[-*•#A-Z]|\d+[.)]))"
    last = re.split(ends, text[-2000:])[-1]
    return re.sub(r"\s+", " ", last)[-300:]


def _relative(name: str) -> str:
    path = PurePosixPath(name)
    return path.name if name.startswith(("/", "~", "$", "..")) else str(path)


def _is_test(path: str) -> bool:
    """A failing test is usually mended in another file."""
    return bool(re.search(r"(?:^|[/_.])(?:tests?|spec)[/_.].*\b(?:py|[jt]sx?|go|rs|rb|java)$", path))
