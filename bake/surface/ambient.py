"""The light of a .blend's scene that the formulas do not follow, from the light map's baker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import bpy
import numpy as np

from ...gltf.scene import Instance
from ...progress import Progress, part
from ..cycles.irradiance import Meter
from ..cycles.render import take_over
from ..cycles.visibility import as_in_viewport
from ..cycles.worlds import world_of
from ..lightmap.baker import bake_light_map
from ..lightmap.painter import LightMap
from ..lightmap.surface import Surface, Tracer
from ..options import LookOptions
from .objects import BakedPart
from .shading import SceneCamera

_LEAST_SIZE = 64
_COARSER = 3
"""Bounced light is smooth, so its map is so many times as coarse."""


@dataclass(frozen=True)
class _Everywhere:
    """A map serves every view. The eye only tells the inside of a room from that of a body."""

    eye: np.ndarray
    tracer: Tracer
    unseen: ClassVar[float] = 1.0

    def density(self, points: np.ndarray) -> np.ndarray:
        return np.ones(len(points))

    def density_seen(self, points: np.ndarray, outward: np.ndarray) -> np.ndarray:
        seen = ((self.eye - points) * outward).sum(axis=1) > 0
        seen[seen] = self.tracer.connects(points[seen], self.eye)
        return seen.astype(float)


def bake_ambient(
    parts: Sequence[BakedPart],
    is_wanted: Sequence[bool],
    sky: np.ndarray,
    camera: SceneCamera | None,
    size: int,
    progress: Progress,
) -> tuple[LightMap, LightMap]:
    """All light but that which comes straight from a lamp, and the part that is not the sky's.

    The scene must be freshly opened. `sky` takes the place of its world.
    """
    scene, meshes = bpy.context.scene, [one.instance for one in parts]
    take_over(scene)
    as_in_viewport()
    surface, is_solid = Surface(meshes), np.array([one.casts_shadows for one in parts])
    eye = camera.matrix[:3, 3] if camera else _middle(meshes)
    audience = _Everywhere(eye, Tracer(surface, is_solid[surface.part_of]))
    masks = np.array(is_wanted), is_solid, np.ones(len(parts), bool)
    scene.world = world_of(sky) if sky.any() else None

    def bake(meter: Meter, side: int, own: Progress) -> LightMap:
        side = max(side, _LEAST_SIZE)
        return bake_light_map(meter, audience, *masks, side, LookOptions.samples, own)

    size = min(size, LookOptions.light_size)
    ambient = bake(Meter(surface, sees="no lamps"), size, part(progress, 0, 0.85))
    if not sky.any():
        return ambient, ambient
    return ambient, bake(Meter(surface, sees="bounces"), size // _COARSER, part(progress, 0.85, 1))


def _middle(meshes: Sequence[Instance]) -> np.ndarray:
    boxes = np.vstack([mesh.bounds() for mesh in meshes])
    return (boxes.min(axis=0) + boxes.max(axis=0)) / 2
