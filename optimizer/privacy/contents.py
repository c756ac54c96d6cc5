"""What one body of material holds. Working that out is slow, so a run does it once for its inputs."""

from dataclasses import dataclass
from pathlib import Path

from optimizer.privacy.material import Material, of_files
from optimizer.privacy.names import Sightings
from optimizer.privacy.passages import fingerprints
from optimizer.privacy.values import keys_of


@dataclass(frozen=True, repr=False)
class Contents:
    material: Material
    lines: set[str]
    values: set[str]
    passages: set[int]
    code_passages: set[int]
    sightings: Sightings

    @classmethod
    def of(cls, material: Material) -> "Contents":
        texts = set(material.texts)
        lines = {line for text in texts for line in text.splitlines()}
        return cls(
            material=material,
            lines=lines,
            values=keys_of("\n".join(lines)),
            passages=fingerprints(texts),
            code_passages=fingerprints((), material.code),
            sightings=Sightings.of(texts, material.paths),
        )


def read_inputs(inputs: Path | None) -> Contents:
    """Of a file or a folder."""
    return Contents.of(of_files([inputs] if inputs else []))
