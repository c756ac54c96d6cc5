"""Libraries, exports and harness folders hold copies of stock guards. Old copies become today's."""

import hashlib
from pathlib import Path

# When a stock guard changes, add the `fingerprint` of the text that it had.
EARLIER = {
    "preview-inputs": ("1c8ef9ba77ba0e0c", "783de2b7d3d4879d", "01f2cf141e27edf2"),
    "reopen-output": ("14efe77281d33667", "f81d2aa1f539c8cf"),
    "require-deliverable": ("344c9201bd49b382", "12f7f0574815b1ec", "e3893655a7696e4d"),
    "retry-failed-step": ("3fba9af33fbb2d1c", "ca056221d23b1e29"),
    "search-budget": ("9b6295ec2bd37b21", "947e337500311406"),
    "starter-script": (
        "5748a60050080d19",
        "6de3bf06d1821dae",
        "80f96d4385e64397",
        "42c4ad229ef719ac",
        "4c0e9fd781d9bfad",
        "9934ccbfff8f3ff0",
        "7b63ce1b4d660575",
    ),
    "stop-on-delivery": (
        "e830382e8f5153b9",
        "daf30f0e0d30dca0",
        "a1bc371e90e9ebbc",
        "04182fe3b051d566",
        "6d154b0c8acaef73",
    ),
}
_GUARD_OF = {mark: name for name, marks in EARLIER.items() for mark in marks}


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").strip().encode(errors="replace")).hexdigest()[:16]


def current(text: str) -> str:
    """Today's version of an earlier stock guard. Any other text comes back as it is."""
    if name := _GUARD_OF.get(fingerprint(text)):
        return (Path(__file__).parent / "stock" / name / "guards" / f"{name}.py").read_text(encoding="utf-8")
    return text
