"""A ball of one material, and the matcap that is made of it."""

from dataclasses import replace

import numpy as np

from ...brdf.algebra import Vector, cross, normalize, vector
from ...brdf.formulas import Formulas
from ...brdf.material import emission
from ...brdf.parameters import Parameters
from ...brdf.slices import ball
from ...gltf.encoding import texel_codes
from ...imaging import raster
from ...imaging.images import png_bytes
from ..lighting.gather import Receivers
from ..lighting.radiance import Radiance
from ..lighting.sky import Sky

_LAYERS = ("brdf", "specular", "clearcoat", "diffuse")
_AT_ONCE = 1 << 13
_FRONT, _UP = vector(0, -1, 0), vector(0, 0, 1)


def under_sky(p: Parameters, sky: Sky, size: int, formulas: Formulas) -> dict[str, Vector]:
    """The radiance of each layer at the ball's pixels, in Blender's front view."""
    right, up, near = ball(size)[0].astype(np.float32)
    normals, blocks = np.stack([right, -near, up]), []
    for start in range(0, len(right), _AT_ONCE):
        normal = normals[:, start : start + _AT_ONCE]
        east = normalize(cross(_UP, normal))
        here = replace(p, normal=normal, clearcoat_normal=normal, anisotropy_direction=east)
        radiance = Radiance(
            Receivers.of(here, normal, _FRONT), [sky] * (not p.unlit), formulas, _LAYERS
        )
        blocks.append([getattr(radiance, layer) for layer in _LAYERS])
    return dict(zip(_LAYERS, np.concatenate(blocks, axis=-1), strict=True))


def on_disc(colors: Vector, size: int) -> np.ndarray:
    """An RGBA picture of the ball."""
    mask, pixels = ball(size)[1], np.zeros((4, size, size), np.float32)
    pixels[:3, mask], pixels[3] = colors, mask
    return pixels


def matcap_png(sphere: np.ndarray, p: Parameters, formulas: Formulas) -> bytes:
    """With the material's emission. The rim runs on outwards, so that filtering finds no black."""
    level = replace(p, clearcoat_normal=_UP)
    colors = sphere[:3] + emission(level, _UP, formulas)[..., None]
    raster.margin(sphere[3] > 0, len(sphere[3])).apply(colors)
    return png_bytes(texel_codes(colors, is_color=True))
