"""Packs baked fields into 8-bit images as glTF lays them out, and forecasts their loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ..brdf.color import linear_to_srgb
from ..brdf.parameters import Parameters
from ..gltf import textures
from ..gltf.properties import PROPERTIES
from ..gltf.surface import Points
from ..probe.fit import nearest_parameters
from ..verify.compare.allowance import closest_reading, distance
from ..verify.compare.comparison import formula_losses
from ..verify.compare.metric import Losses, Shortlist
from .baker import Canvas
from .needs import Need
from .sites import Site
from .stored import UNBOUNDED, shaded, stored

_SHARING = (
    ("base_color", "alpha"),
    ("roughness", "metallic"),
    ("clearcoat", "clearcoat_roughness"),
    ("sheen_color", "sheen_roughness"),
    ("anisotropy_direction", "anisotropy"),
)
_CLAMP_TO_EDGE = textures.Sampler(wrap=(33071, 33071))

# Linear values to sRGB codes by table, in steps of under a fifth of a code.
_SRGB_CODES = np.rint(255 * linear_to_srgb(np.linspace(0, 1, 1 << 14))).astype(np.uint8)


def pack_of(field: str) -> tuple[str, ...]:
    """The fields that the exporter puts into one image with this one."""
    return next((pack for pack in _SHARING if field in pack), (field,))


@dataclass(frozen=True)
class Texels:
    codes: np.ndarray
    """(height, width, 3 or 4) bytes."""
    scales: dict[str, float]
    """For each field that it holds, the factor that undoes the division by its peak."""
    is_cutout: bool
    """Its alpha is to be rounded to 0 or 1."""

    @classmethod
    def of(cls, canvas: Canvas, fields: Sequence[str], is_cutout: bool) -> "Texels":
        rows = [PROPERTIES[field] for field in fields]
        depth = 4 if any(row.channels == "A" for row in rows) else 3
        codes, scales = np.full((*canvas.covered.shape, depth), 255, np.uint8), {}
        for row in rows:
            planes = canvas.field(row.field)
            scale = scales[row.field] = (
                max(float(planes.max()), 1e-9) if row.field in UNBOUNDED else 1.0
            )
            steps = len(_SRGB_CODES) - 1 if row.is_color else 255
            for channel, plane in zip(row.channels, planes, strict=True):
                code = (plane * (steps / scale) + 0.5).clip(0, steps).astype(np.uint16)
                codes[..., "RGBA".index(channel)] = _SRGB_CODES.take(code) if row.is_color else code
        return cls(codes, scales, is_cutout)

    def emptied(self) -> "Texels":
        """Without the pixels, once they have been encoded."""
        return replace(self, codes=np.empty(0, np.uint8))


@dataclass(frozen=True)
class _UnsavedTexture(textures.Texture):
    codes: Any = None
    is_lossy = False

    def texels(self) -> np.ndarray:
        return self.codes


class _Forecast:
    """Reads texels as the exported material will."""

    def __init__(self, texels: Texels, uv_set: int, tiles: bool) -> None:
        self._texels, self._uv_set = texels, uv_set
        sampler = textures.Sampler() if tiles else _CLAMP_TO_EDGE
        no_file = cast(Any, None)
        texture = _UnsavedTexture(no_file, 0, uv_set, textures.Transform(), sampler, texels.codes)
        self.textures = dict.fromkeys(texels.scales, texture)

    def at(self, points: Points, lookup: textures.Lookup | None = None) -> Parameters:
        sampling = textures.Sampling(points, lookup or textures.Lookup())
        values: dict[str, Any] = {"normal": points.normal, "clearcoat_normal": points.normal}
        for field, scale in self._texels.scales.items():
            row = PROPERTIES[field]
            value = scale * sampling.read(self.textures[field], row.channels, srgb=row.is_color)
            values[field] = shaded(field, value, points, self._uv_set)
        if self._texels.is_cutout and "alpha" in values:
            values["alpha"] = values["alpha"].round()
        return Parameters(**values)


def forecast_loss(texels: Texels, site: Site, need: Need, tiles: bool) -> float:
    """The export loss that comes of storing these fields in these texels, and of nothing else."""
    wanted = nearest_parameters(site.survey, tinted_specular=need.tinted_specular)
    wanted = replace(wanted, base_color=wanted.base_color.clip(0, 1))
    if "specular_color" in texels.scales:
        wanted = _with_plain_ior(wanted, site, need)
    reading = closest_reading(_Forecast(texels, site.uv_set, tiles), site.survey, wanted)
    values = {field: getattr(reading, field) for field in texels.scales}
    shortlist = Shortlist.of(distance(v, getattr(wanted, field)) for field, v in values.items())
    if not len(shortlist.indices):
        return 0.0
    sides = (p.take(shortlist.indices) for p in (wanted, replace(wanted, **values)))
    return Losses.at(shortlist, formula_losses(*sides)).worst


def _with_plain_ior(p: Parameters, site: Site, need: Need) -> Parameters:
    field, points = "specular_color", site.survey.points
    f0 = stored(p, points, site.uv_set, [field], need)[field]
    color = shaded(field, f0, points, site.uv_set)
    return replace(p, ior=Parameters().ior, specular=Parameters().specular, specular_color=color)
