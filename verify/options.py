"""What a check can be told."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DEFAULT_TOLERANCE = 3.0
"""The largest export loss that passes. docs/measurement.md gives its calibration."""

IGNORE_PROPERTY = "gltf_brdf_ignore"
"""A material's custom property: the comma-separated finding codes to ignore on it."""


def ignored_on(material: Any) -> set[str]:
    """The finding codes that the user has accepted on a material."""
    return set(str(material.get(IGNORE_PROPERTY, "")).replace(",", " ").split())


@dataclass(frozen=True)
class VerifyOptions:
    against: Path | None = None
    """An existing export to check, in place of a fresh one."""
    formulas: str = "spec"
    """The formula set for the model gap and the pictures. It never changes a verdict."""
    tolerance: float = DEFAULT_TOLERANCE
    detail: float | None = None
    """A pixel's footprint, in metres. By default it follows from each object's size."""
    target: str = "gltf"
    """The engine whose loader reads the file, and whose formulas give the model gap."""
    ignore: tuple[str, ...] = ()
    """Finding codes that are reported as notes, and so fail nothing."""
    export_options: dict[str, Any] = field(default_factory=dict)
    """Arguments of `bpy.ops.export_scene.gltf`, laid over those saved in the file."""
    materials: tuple[str, ...] | None = None
    """Check only the materials with these names (`Material.name_full`)."""
    objects: tuple[str, ...] | None = None
    """Check only the objects with these names (`Object.name_full`)."""
    pictures: bool = False
    """Also fill in each result's pictures and loss map."""
