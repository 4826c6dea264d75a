"""A place of its own in one image for every face of a material."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...gltf.surface import Points
from ...imaging import uv
from ...imaging.raster import Hits
from ...imaging.unwrap import unwrap
from ...probe.meaning.fit import needs_normals
from ...probe.query import Query, Sample
from ...probe.scene.pose import Pose
from ..tasks import Task
from ..textures import baker
from ..textures.baker import Chart
from ..textures.packing import channel_count
from .layouts import Layout, NewUVs, OwnUVs, uv_corners, uv_sets
from .parts import Part
from .permissions import Permissions
from .requirements import Requirements

_LEAST_EFFICIENCY = 0.12
"""UVs that make less use of an image would need a needlessly large one."""
_LEAST_GUTTER = 2
"""In texels."""


@dataclass(frozen=True)
class AtlasLayout:
    layout: Layout
    corners: Mapping[Part, np.ndarray]
    aspect: int = 1
    least_width: int = 1
    """Below this, its charts would bleed into each other."""

    def charts(self, fields: Sequence[str], required: Requirements) -> list[Chart]:
        return [self._chart(part, fields, required) for part in self.corners]

    def _chart(self, part: Part, fields: Sequence[str], required: Requirements) -> Chart:
        with_normals = needs_normals(part.survey.shader) or not set(fields).isdisjoint(DIRECTIONS)

        def query(hits: Hits) -> tuple[Query, Pose]:
            points = Points(part.instance, hits.triangles, hits.weights)
            return part.query(points, with_normals=with_normals)

        def values(sample: Sample) -> np.ndarray:
            points = self.layout.place(part, sample.points)
            return part.values(required, sample, fields, points, self.layout.tex_coord)

        return Chart(self.corners[part], query, values)


def find_atlas(
    parts: Sequence[Part],
    fields: Sequence[str],
    required: Requirements,
    permissions: Permissions,
    size: int | None,
) -> Task[AtlasLayout]:
    """The parts' own UVs if they will do, and else new ones."""
    areas = np.concatenate([part.instance.areas() for part in parts])
    for uv_set in min(map(uv_sets, parts), key=len)[: required.engine.uv_sets]:
        corners = {part: np.asarray(uv_corners(part, uv_set), np.float64) for part in parts}
        usage = uv.usage(np.concatenate(list(corners.values())), areas, 256)
        if not usage or usage.collapsed > uv.TOLERATED or usage.efficiency < _LEAST_EFFICIENCY:
            continue
        if any(np.abs(uvs - 0.5).max() > 0.501 for uvs in corners.values()):
            continue
        atlas, clashing = AtlasLayout(OwnUVs(uv_set), corners), usage.overlapped
        if clashing > uv.TOLERATED:  # faces may share texels if they look alike
            channels = sum(map(channel_count, fields))
            clashing = yield from baker.clashes(atlas.charts(fields, required), channels)
        if clashing <= uv.TOLERATED:
            return atlas
    return _unwrapped(parts, permissions, size)


def _unwrapped(parts: Sequence[Part], permissions: Permissions, size: int | None) -> AtlasLayout:
    positions, meshes, faces = [], [], []
    for number, part in enumerate(parts):
        primitive, scale = (
            part.instance.primitive,
            np.linalg.norm(part.instance.matrix[:3, :3], axis=0),
        )
        positions.append(primitive.attribute("POSITION").T[primitive.triangles] * scale)
        meshes.append(np.full(len(primitive.triangles), number))
        own = permissions.polygons and permissions.polygons(part.instance, part.copies[0].objects)
        faces.append(
            (np.arange(len(primitive.triangles)) if own is None else own) * len(parts) + number
        )
    atlas = unwrap(
        np.concatenate(positions),
        meshes=np.concatenate(meshes),
        faces=np.concatenate(faces),
        aspects=(1,) if size else (1, 2, 4),
        least_gutter=min(_LEAST_GUTTER / size, 1 / 32) if size else 0.0,
    )
    ends = np.cumsum([len(corners) for corners in positions])[:-1]
    corners = dict(zip(parts, np.split(atlas.uvs.astype(np.float32), ends), strict=True))
    width = 2 ** int(np.ceil(np.log2(_LEAST_GUTTER / atlas.gutter)))
    return AtlasLayout(NewUVs(corners), corners, atlas.aspect, width)
