"""What engines make of a cut-out, since they sort no triangles and test alpha in mipmaps."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from ..brdf.algebra import leaning
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.scene import Instance
from ..gltf.surface import scatter
from ..gltf.textures import plane_of
from ..gltf.thickness import exits
from ..imaging.mipmaps import is_cutout, kept_coverage

DISTANT_PIXELS = 64
"""How many pixels across an object is, when it is far away but still worth a look."""

_RAYS, _FEW = 128, 0.04

_overlapping = WeakKeyDictionary[Primitive, bool]()
_cutouts = WeakKeyDictionary[Material, bool]()


def overlaps_itself(primitive: Primitive) -> bool:
    """Whether some of its faces are often seen through others that face the eye too."""
    if primitive not in _overlapping:
        instance = Instance((), 0, np.eye(4), primitive)
        points, hidden = scatter(instance, _RAYS), np.zeros(1)
        if len(points):
            steps = np.arange(_RAYS)
            eye = leaning(points.face_normal, np.sqrt((steps * 0.618) % 1 * 0.75), steps)
            hidden = np.isfinite(exits(instance, points.position, eye))
        _overlapping[primitive] = bool(hidden.mean() > _FEW)
    return _overlapping[primitive]


def needs_mask(material: Material, primitive: Primitive) -> bool:
    """Whether it is a cut-out that blending would draw in the wrong order."""
    if "alpha" not in material.textures or material.factor("alpha") != 1:
        return False
    if material not in _cutouts:
        _cutouts[material] = is_cutout(plane_of(material.textures["alpha"].texels(), "A"))
    return _cutouts[material] and overlaps_itself(primitive)


def coverage_from_afar(material: Material, primitive: Primitive) -> float:
    """The share of a cut-out that an alpha test leaves at `DISTANT_PIXELS`."""
    texture, instance = material.textures.get("alpha"), Instance((), 0, np.eye(4), primitive)
    if texture is None or not instance.area:
        return 1.0
    alpha = plane_of(texture.texels(), "A")
    texels = texture.repeats(primitive.uv_area(texture.tex_coord)) * alpha.size
    _, width, length = sorted(np.ptp(primitive.bounds, axis=0))
    across = math.sqrt(width * length * texels / instance.area) / DISTANT_PIXELS
    cutoff = material.alpha_cutoff / max(np.max(material.factor("alpha")), 1e-9)
    return kept_coverage(alpha / np.float32(np.iinfo(alpha.dtype).max), cutoff, across)
