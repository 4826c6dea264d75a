"""Lookup tables over N·V and roughness, with their values at texel centres."""

from pathlib import Path

import numpy as np

from ..brdf.clearcoat import coat_reflectance
from ..brdf.formulas import FORMULAS, Formulas
from ..brdf.integrals import diffuse_bias, mean_split_sum, sheen_table, split_sum_table
from ..brdf.microfacet import schlick_fresnel
from ..imaging.images import write_image
from .ktx2 import write_ktx2
from .options import TableOptions

Channels = tuple[np.ndarray | float, ...]
"""Red, green and blue. Each broadcasts to a row for each roughness and a column for each N·V."""

_CHANNELS = {
    "ggx": "R = scale, G = bias: the specular lobe reflects F0 * scale + F90 * bias",
    "clearcoat": "R = what a coat of weight 1 reflects, G = what it leaves of the base",
    "energy": "R = the GGX albedo for F = 1, G = its mean over all views",
    "sheen": "R = G = B = the albedo of white sheen, at most 1",
}


def write_table(path: Path, options: TableOptions) -> list[Path]:
    kind, layout, formulas, ior = (
        options.kind,
        options.layout,
        FORMULAS[options.formulas],
        options.ior,
    )
    is_ktx2 = path.suffix.lower() == ".ktx2"
    pixels = table(kind, options.size, formulas, ior)
    across, down = "N.V", "roughness"
    if layout == "three":
        pixels, across, down = pixels.swapaxes(1, 2), down, across
    # three.js puts the last row of an image at v = 0, but the first row of a KTX2.
    upwards = layout == "filament" or (layout == "three" and not is_ktx2)
    if upwards:
        pixels = pixels[:, ::-1]
    rows = "the last row up" if upwards else "the first row down"
    axes = f"{across} rises to the right; {down} rises from {rows}"
    notes = {
        "holds": f"glTF {kind} lookup table, linear",
        "channels": _CHANNELS[kind],
        "axes": f"{axes}; texel i holds the value at (i + 0.5) / size",
        "layout": layout,
        "formulas": formulas.name,
    }
    if kind == "clearcoat":
        notes["coat_f0"] = f"{coat_reflectance(1.0, 1.0, ior, formulas):.6g}"
    if not is_ktx2:
        return write_image(path, pixels, notes)
    write_ktx2(path, [pixels[:, None]], notes)
    return [path]


def table(kind: str, size: int, formulas: Formulas, ior: float) -> np.ndarray:
    """The table in Khronos' layout: (channel, roughness, N·V)."""
    centres = (np.arange(size) + 0.5) / size
    channels: Channels
    match kind:
        case "ggx":
            channels = (*split_sum_table(centres, centres), 0.0)
        case "clearcoat":
            channels = _clearcoat(centres, formulas, ior)
        case "energy":
            mean = mean_split_sum(centres).sum(axis=0)
            channels = (split_sum_table(centres, centres).sum(axis=0), mean[:, None], 0.0)
        case "sheen":
            channels = (sheen_table(centres, centres),) * 3
    pixels = np.empty((3, size, size), np.float32)
    pixels[0], pixels[1], pixels[2] = channels
    return np.clip(pixels, 0.0, 1.0, out=pixels)


def _clearcoat(centres: np.ndarray, formulas: Formulas, ior: float) -> Channels:
    scale, bias = split_sum_table(centres, centres)
    f0 = coat_reflectance(1.0, 1.0, ior, formulas)
    if formulas.coat_fresnel_at_half:
        # The base's share then depends on the light too. This is its mean over a matte base.
        return f0 * scale + bias, (1 - f0) * (1 - diffuse_bias(centres)), 0.0
    fresnel = schlick_fresnel(f0, centres)
    return fresnel * (scale + bias), 1 - fresnel, 0.0
