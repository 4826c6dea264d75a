"""The engines that a file may be shipped to: how each reads a material, and how it shades it."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..brdf.formulas import FORMULAS, Formulas

if TYPE_CHECKING:
    from .engine import Engine

DEFAULT_TARGET = "gltf"

TANGENTS_ADVICE = "Turn on Data > Mesh > Tangents in the export dialog."

TARGETS = {
    DEFAULT_TARGET: "Any viewer that follows the specification",
    "three": "three.js",
    "babylon": "Babylon.js",
    "godot": "Godot 4, with the Forward+ renderer",
    "filament": "Filament",
    "playcanvas": "PlayCanvas",
    "model-viewer": "The <model-viewer> element, which bundles an older three.js",
}
"""Each has a module here. A .blend stores the position, so new names go last."""


def engine_of(target: str) -> "Engine":
    """Imported on use, so that the targets can be listed without numpy."""
    return import_module(f"{__name__}.{target.replace('-', '_')}").ENGINE


def formulas_for(target: str, formulas: str = "spec") -> Formulas:
    """The formulas of the model gap and the pictures: an engine's own, or else the named set."""
    return FORMULAS[formulas] if target == DEFAULT_TARGET else engine_of(target).formulas
