"""The accounts of glTF's material that `--formulas` names. Each target brings one more."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Formulas:
    name: str
    description: str
    coat_fresnel_at_half: bool = False
    """The coat's Fresnel term takes V·H, not Nc·V."""
    coat_follows_ior: bool = False
    """The coat's F0 comes from the material's IOR, not from 1.5."""
    coat_dims_emission: bool = True
    shading: Callable[[], type] | None = None
    """Gives the subclass of `Shading` that overrides the terms in which a renderer departs from the
    text. It is a function so that the sets can be listed without importing numpy."""
    sky: Callable[[], type] | None = None
    """The same for `SkyShading`."""


def _sample_viewer_shading() -> type:
    from .sample_viewer import SampleViewerShading

    return SampleViewerShading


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
    shading=_sample_viewer_shading,
)

FORMULAS = {formulas.name: formulas for formulas in (SPEC, COOK_TORRANCE, SAMPLE_VIEWER)}
