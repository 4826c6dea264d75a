"""The surfaces on which a material is baked, and which of them can share a texture."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..gltf.scene import Instance
from ..gltf.surface import Points
from ..imaging import raster
from ..probe.owners import Owner
from ..probe.pose import Pose
from ..probe.target import Sample, Target

_LEAST_FILL = 0.02
"""A layout that uses less of the square would need a needlessly large texture."""


@dataclass(frozen=True, eq=False)
class Site:
    """One exported surface with a UV set to bake to."""

    instance: Instance
    owner: Owner
    pose: Pose
    uv_set: int
    survey: Sample
    """The material at scattered points, against which a bake is tested."""
    wearers: frozenset[str] = frozenset()
    """The objects that hold this surface or a twin of it, by `name_full`."""
    instancers: frozenset[str] = frozenset()
    is_outside_slots: bool = False
    """The material gets here by other means than the slots of those objects."""
    is_variant: bool = False
    on_bake_uv: bool = False

    @property
    def mesh(self) -> Hashable:
        """The same for all instances of one object."""
        return self.wearers, self.instance.primitive

    @property
    def had_uvs(self) -> bool:
        return self.uv_set > 0 if self.on_bake_uv else self.has_uvs

    @property
    def has_uvs(self) -> bool:
        return self.instance.primitive.has(f"TEXCOORD_{self.uv_set}")

    @cached_property
    def uv_triangles(self) -> np.ndarray:
        """(T, 3, 2)"""
        primitive = self.instance.primitive
        return primitive.attribute(f"TEXCOORD_{self.uv_set}").T[primitive.triangles]

    @cached_property
    def has_layout(self) -> bool:
        """Whether nearly every face has room in the unit square. They may still overlap."""
        uvs, areas = self.uv_triangles, self.instance.areas()
        (x1, y1), (x2, y2) = (uvs[:, 1] - uvs[:, 0]).T, (uvs[:, 2] - uvs[:, 0]).T
        uv_areas = np.abs(x1 * y2 - x2 * y1) / 2
        is_cramped = uv_areas * areas.sum() < 0.005 * areas * uv_areas.sum()
        is_outside = np.abs(uvs - 0.5).max(axis=(1, 2)) > 0.501
        return (
            uv_areas.sum() > _LEAST_FILL
            and areas[is_cramped | is_outside].sum() < 1e-3 * areas.sum()
        )

    def hits(
        self, width: int, height: int, rows: range | None = None, shift: Sequence[float] = (0, 0)
    ) -> raster.Hits:
        return raster.band(self.uv_triangles * (width, height) - shift, width, height, rows)

    def target(self, points: Points) -> Target:
        """What depends on the view is seen from one middling angle."""
        shaders = (self.survey.shader,)
        return Target(
            points, self.owner, shaders, varied_views=False, wears=self.is_variant, any_face=True
        )

    def points(self, hits: raster.Hits) -> Points:
        """A ray aimed at an edge may meet the face beside it, so the points keep just inside."""
        return Points(self.instance, hits.triangles, 1e-4 + hits.weights * (1 - 3e-4))


_AGREEMENT = 0.02
_STRAY = 0.003
_CANDIDATES = 16


@dataclass
class Sketch:
    """A tiny bake of all the fields, without margins."""

    values: np.ndarray
    """(channels, texels), on a perceptual scale."""
    covered: np.ndarray
    clashes: bool
    """Faces overlap in UV space and differ there."""

    def absorbs(self, other: "Sketch") -> bool:
        """Takes in the other's texels if the two agree wherever both have one."""
        both = self.covered & other.covered
        if differs(self.values[:, both], other.values[:, both], other.covered.sum()):
            return False
        self.values = np.where(other.covered, other.values, self.values)
        self.covered = self.covered | other.covered
        return True


def differs(first: np.ndarray, second: np.ndarray, texels: int) -> bool:
    return (np.abs(first - second) > _AGREEMENT).any(axis=0).sum() > _STRAY * texels


def shared_groups(sketches: dict[Site, Sketch]) -> list[list[Site]]:
    """Sites that look alike, or lie apart in UV space, and so can have one material."""
    groups: list[tuple[Sketch, list[Site]]] = []
    for site, sketch in sketches.items():
        candidates = groups[:1] + groups[1:][-_CANDIDATES:]
        home = next((sites for whole, sites in candidates if whole.absorbs(sketch)), None)
        if home is None:
            groups.append((copy(sketch), [site]))
        else:
            home.append(site)
    return [sites for _, sites in groups]
