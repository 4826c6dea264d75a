"""Probes materials at the pixels of views."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector, dot
from ...probe.prober import Prober
from ...probe.query import Query, Reading
from ...probe.scene.pose import Pose
from ..compare.lighting import raised
from ..match.surfaces import Surface
from .view import View


@dataclass(frozen=True, eq=False)
class _SeenQuery(Query):
    """All of its points are seen from one eye, as inputs that depend on the view must be."""

    eye: Vector = field(kw_only=True)

    @cached_property
    def views(self) -> Vector:
        face = self.points.face_normal
        if not any(shader.depends_on_view for shader in self.shaders):
            return face
        return raised(self.eye * np.copysign(1, dot(self.eye, face)), face)


def read_views(prober: Prober, shots: Sequence[tuple[Surface, Pose, View]]) -> list[Reading]:
    """Each surface is read in the pose in which the check found it."""
    by_pose: dict[Pose, dict[int, Query]] = defaultdict(dict)
    for index, (surface, pose, view) in enumerate(shots):
        by_pose[pose][index] = _SeenQuery(
            view.points, surface.owner, surface.shaders, wears=surface.is_variant, eye=view.eye
        )
    readings: dict[int, Reading] = {}
    for pose, queries in by_pose.items():
        readings |= zip(queries, prober.read(list(queries.values()), pose), strict=True)
    return [readings[index] for index in range(len(shots))]
