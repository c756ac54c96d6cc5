"""Office's equations on one line, so that a half reads (1)/(2) and not 12."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

_FORMS = {
    "f": "({num})/({den})",
    "sSup": "{e}^({sup})",
    "sSub": "{e}_({sub})",
    "sSubSup": "{e}_({sub})^({sup})",
    "sPre": "_({sub})^({sup}){e}",
    "rad": "root({deg})({e})",
    "func": "{fName}({e})",
    "limLow": "{e}_({lim})",
    "limUpp": "{e}^({lim})",
    "bar": "bar({e})",
}
_BETWEEN = {"m": "; ", "mr": ", ", "eqArr": "; ", "oMathPara": "; "}


def linear(element: Any, is_shown: Callable[[Any], bool] = lambda child: True) -> str:
    """`is_shown` leaves out what a tracked change hides."""
    name = _name(element)
    if name in ("t", "delText"):
        return element.text or ""
    children = [child for child in element if not _name(child).endswith("Pr") and is_shown(child)]
    texts = [linear(child, is_shown) for child in children]
    parts = defaultdict(str, zip(map(_name, children), texts, strict=True))

    def sign(key: str, usual: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{key}")
        return usual if found is None else next(iter(found.attrib.values()), "")

    if name == "d":
        return sign("begChr", "(") + sign("sepChr", "|").join(texts) + sign("endChr", ")")
    if name == "nary":
        bounds = "".join(f"{mark}({parts[key]})" for mark, key in (("_", "sub"), ("^", "sup")) if parts[key])
        return f"{sign('chr', '∫')}{bounds} ({parts['e']})"
    if name == "acc":
        return parts["e"] + sign("chr", "\u0302")
    if name == "rad" and not parts["deg"]:
        return f"√({parts['e']})"
    return _FORMS[name].format_map(parts) if name in _FORMS else _BETWEEN.get(name, "").join(texts)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
