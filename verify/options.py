"""What a check can be told."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from ..brdf.formulas import FORMULAS
from ..engines import DEFAULT_TARGET, TARGETS
from ..errors import BrdfError
from ..options import Assignments, Choice, Codes, Names, Positive
from .explain.codes import CODES
from .result import Scope

DEFAULT_TOLERANCE = 3.0
"""The largest export loss that passes. docs/measurement.md gives its calibration."""

IGNORE_PROPERTY = "gltf_brdf_ignore"
"""A custom property of a material or a scene: the comma-separated finding codes to ignore."""


def ignored_on(block: Any) -> set[str]:
    """The finding codes that the user has accepted on a material or a scene."""
    return set(str(block.get(IGNORE_PROPERTY, "")).replace(",", " ").split())


def require_names(names: tuple[str, ...] | None, known: Collection[str], kind: str) -> None:
    if names and (unknown := set(names) - set(known)):
        raise BrdfError(f'the file has no {kind} named "{min(unknown)}"')


@dataclass(frozen=True)
class VerifyOptions:
    against: Path | None = None
    """An existing export to check, in place of a fresh one."""
    just_exported: bool = False
    """The stock exporter has just written `against` from this scene, with `export_options`."""
    formulas: Annotated[
        str,
        Choice(
            "The formula set for the model gap and the pictures. It never changes a verdict",
            choices={name: formulas.description for name, formulas in FORMULAS.items()},
        ),
    ] = "spec"
    tolerance: Annotated[
        float,
        Positive("The largest loss that passes. 1 is about the least that one can see"),
    ] = DEFAULT_TOLERANCE
    detail: Annotated[
        float | None,
        Positive(
            "The smallest detail that counts: one pixel's footprint",
            automatic="by each object's size",
            metavar="METRES",
            is_length=True,
        ),
    ] = None
    target: Annotated[
        str,
        Choice("The engine that will load the file. What it loses counts too", choices=TARGETS),
    ] = DEFAULT_TARGET
    ignore: Annotated[
        tuple[str, ...],
        Codes(
            "Report this finding as a note, which fails nothing",
            label="Finding Code",
            choices=tuple(sorted(CODES)),
        ),
    ] = ()
    export_options: Annotated[
        dict[str, Any],
        Assignments(
            "An argument of bpy.ops.export_scene.gltf, over those saved in the file",
            flag="--export-option",
        ),
    ] = field(default_factory=dict)
    materials: Annotated[tuple[str, ...] | None, Names("Only this material", flag="--material")] = (
        None
    )
    """By `Material.name_full`."""
    objects: Annotated[tuple[str, ...] | None, Names("Only this object", flag="--object")] = None
    """By `Object.name_full`."""
    pictures: bool = False
    """Also fill in each result's pictures and loss map."""
    overview: bool = False
    """Also draw the whole asset, which only the web page shows."""

    @property
    def scope(self) -> Scope:
        against = str(self.against) if self.against and not self.just_exported else None
        given = tuple((name, str(value)) for name, value in self.export_options.items())
        return Scope(against, self.materials, self.objects, () if self.just_exported else given)

    def asks_for(self, material: str) -> bool:
        return self.materials is None or material in self.materials

    def ignored_with(self, *blocks: Any) -> set[str]:
        """The codes in `ignore`, and those accepted on these materials or scenes."""
        return set(self.ignore).union(*map(ignored_on, blocks))
