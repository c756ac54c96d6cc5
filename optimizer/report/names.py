"""What a reader calls the things that the records know by ids such as `probe-domain-r2@0003`."""

import re
from collections.abc import Callable

_ID = r"(?P<kind>reference|final(?:-retry)?|probe-(?:behavior|domain))"
_ID += r"(?:-r(?P<round>\d+))?(?:-w(?P<lane>\d+))?(?:@(?P<task>\d+))?"
_KINDS = {
    "reference": "first attempt",
    "probe-behavior": "trial of edits to working habits",
    "probe-domain": "trial of edits to know-how",
    "final": "attempt with the chosen edits",
    "final-retry": "retry with the chosen edits",
}
_BEFORE_AN_ID = ("Against ", "For ", "judge preferred ", "A is ", "B is ", "Only ", "tied with ", "same as ")
"""How the evaluator's own sentences lead up to an id. Elsewhere `reference` and `final` are plain words."""
SCOPES = {"behavior": "working habits", "domain": "know-how"}


def purpose(id: str) -> str:
    """What a rollout was run for. Anything that is not a rollout's id is returned as it is."""
    if not (found := re.fullmatch(_ID, id)):
        return id
    places = [f"{name} {int(found[name])}" for name in ("task", "round", "lane") if found[name]]
    return _KINDS[found["kind"]] + (f" ({', '.join(places)})" if places else "")


def renamed(text: str, name: Callable[[str], str] = lambda id: f"the {purpose(id)}") -> str:
    """Stored evidence, with names in place of the rollouts' ids."""

    def replace(found: re.Match[str]) -> str:
        is_id = not found[0].isalpha() or text.endswith((*_BEFORE_AN_ID, "content of "), 0, found.start())
        return name(found[0]) if is_id else found[0]

    return re.sub(rf"(?<![\w/@-]){_ID}(?![\w/@-]|\.\w)", replace, text)


def aliases(evidence: str) -> list[str]:
    """What a verdict's evidence calls the attempt with the edit, and the one without. Empty if nothing."""
    said = set(re.findall(r"\w+", evidence))
    sides = (("C", "probe"), ("R", "baseline"))
    return [" or ".join(f"“{name}”" for name in names if name in said) for names in sides]
