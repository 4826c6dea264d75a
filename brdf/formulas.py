"""The three accounts of glTF's material, each a few switches over one implementation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Formulas:
    name: str
    description: str
    coat_fresnel_at_half: bool = False
    """The coat's Fresnel term takes V·H, not Nc·V."""
    coat_follows_ior: bool = False
    """The coat's F0 comes from the material's IOR, not from 1.5."""
    viewer_shortcuts: bool = False
    """The Khronos Sample Renderer's other departures, listed in docs/formulas.md."""


SPEC = Formulas("spec", "The ratified glTF text")
COOK_TORRANCE = Formulas(
    "cook-torrance",
    "The textbook clearcoat, with its Fresnel term at the half vector",
    coat_fresnel_at_half=True,
    coat_follows_ior=True,
)
SAMPLE_VIEWER = Formulas(
    "sample-viewer",
    "What the Khronos Sample Renderer computes",
    coat_follows_ior=True,
    viewer_shortcuts=True,
)

FORMULAS = {formulas.name: formulas for formulas in (SPEC, COOK_TORRANCE, SAMPLE_VIEWER)}
