"""What we know of particular embedded models. The user's settings win over all of it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Known:
    temperature: float = 0.5
    context_window: int = 8192
    agentic: bool | None = None
    judges: bool | None = None
    steps: int | None = None
    template: Path | None = None
    """A chat template to use in place of the one in the weights. It must obey `enable_thinking`."""


_SMOLLM2 = Known(agentic=False, judges=False)
_KNOWN = {
    **{f"huggingfacetb/smollm2-{size}-instruct": _SMOLLM2 for size in ("135m", "360m", "1.7b")},
    # Its makers advise this temperature with top-p 0.95, which is llama.cpp's default.
    "huggingfacetb/smollm3-3b": Known(
        temperature=0.6,
        context_window=16_384,
        agentic=False,
        judges=False,
        steps=10,
        template=Path(__file__).with_name("smollm3.jinja"),
    ),
}


def known(source: str) -> Known:
    return _KNOWN.get(source.lower(), Known())
