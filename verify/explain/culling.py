"""Finds faces that one of Blender and the file draws, and the other culls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import dot
from ...gltf.materials import Material
from ...gltf.mikktspace import weld
from ...gltf.primitive import Primitive
from ...gltf.surface import scatter
from ...imaging.unwrap import connected
from ...probe.material.shader import ShaderGraph
from ..defects import Defect, DefectKind
from ..match.surfaces import Surface
from ..result import Finding, Severity
from .codes import finding, listed


@dataclass(frozen=True)
class Winding:
    """What the edges of a whole mesh say of one of its primitives."""

    is_open: bool
    """It is part of a surface with a border, so its back can be seen."""
    is_mixed: bool
    """Some faces are turned against their neighbours."""
    is_inside_out: bool
    """It is part of a closed body whose faces all look inwards."""


def culling_defects(
    shader: ShaderGraph,
    material: Material,
    meshes: dict[Primitive, Sequence[Primitive]],
    renders_with_cycles: bool,
) -> Iterator[Defect]:
    """`meshes` gives each primitive that has the material, with all those of its mesh.

    Cycles draws both sides of every face. EEVEE and Material Preview follow Backface Culling.
    """
    culls = shader.material.use_backface_culling
    if material.double_sided and (renders_with_cycles or not culls):
        return
    if culls and not material.double_sided and any(o.name == "Backfacing" for o in shader.sources):
        return  # the material itself says what becomes of its back
    windings = {own: _winding(own, mesh) for own, mesh in meshes.items() if len(own.triangles)}

    def defect(faulty: list[Primitive], message: str, severity: Severity) -> Iterator[Defect]:
        if faulty:
            yield Defect(
                DefectKind.SIDEDNESS,
                material,
                tuple(faulty),
                message,
                severity,
                double_sided=not material.double_sided if severity == "error" else None,
            )

    if material.double_sided == culls:
        is_clear = material.alpha_mode != "OPAQUE"
        seen = [p for p, w in windings.items() if is_clear or any(vars(w).values())]
        hider, shower = ("Blender", "the file") if culls else ("the file", "Blender")
        yield from defect(
            seen, f"{hider} culls the backs of its faces, and {shower} shows them.", "error"
        )
    elif renders_with_cycles:
        flipped = [p for p, w in windings.items() if w.is_mixed or w.is_inside_out]
        message = (
            "Backface Culling is on and faces are flipped: Cycles shows them, viewers show holes."
        )
        yield from defect(flipped, message, "error")
    else:  # an inside-out body is then a room or an outline, and seen so in Blender too
        flipped = [p for p, w in windings.items() if w.is_mixed]
        message = "Backface Culling is on and some faces are flipped, which leaves holes."
        yield from defect(flipped, message, "warning")


def inside_out_findings(surfaces: Iterable[Surface]) -> list[Finding]:
    """A viewer culls faces that are turned over, or lights them from behind if their normals were
    not turned too."""

    def is_seen(surface: Surface) -> bool:
        points = scatter(surface.instance, 16)
        is_opposed = dot(points.normal, points.face_normal).mean() < 0
        return bool(is_opposed or not surface.material.double_sided)

    turned = (copy for s in surfaces if s.is_inside_out and is_seen(s) for copy in (s, *s.twins))
    if not (names := sorted({surface.owner.name for surface in turned})):
        return []
    message = f"the faces of {listed(names)} are inside out in the file."
    return [finding("INSIDE_OUT", "error", message, area=1.0)]


def _winding(own: Primitive, mesh: Sequence[Primitive]) -> Winding:
    parts = [own, *(other for other in mesh if other is not own and len(other.triangles))]
    solid = [part.area_vectors.any(axis=0) for part in parts]
    pairs = list(zip(parts, solid, strict=True))
    corners = np.hstack([p.attribute("POSITION")[:, p.triangles[s].ravel()] for p, s in pairs])
    count, mine = corners.shape[1] // 3, slice(solid[0].sum())
    if not count:
        return Winding(False, False, False)

    starts = weld(corners)
    ends = starts.reshape(-1, 3)[:, [1, 2, 0]].ravel()
    keys = np.minimum(starts, ends) * len(starts) + np.maximum(starts, ends)
    _, first, edges, uses = np.unique(keys, True, True, True)
    is_second = first[edges] != np.arange(len(edges))
    disagrees = is_second & (starts == starts[first[edges]])  # neighbours run an edge both ways

    # Each face comes twice, once turned over. An edge of two faces joins the sides that agree.
    links = np.where(uses[edges] == 2, edges, len(uses) + np.arange(len(edges)))
    sides = np.concatenate([2 * links + disagrees, 2 * links + ~disagrees]).reshape(-1, 3)
    front, back = connected(sides).reshape(2, count)
    shells = np.unique(np.minimum(front, back), return_inverse=True)[1]
    signs = np.where(front <= back, 1, -1)

    vectors = np.hstack([part.area_vectors[:, kept] for part, kept in pairs])
    areas, places = np.sqrt(dot(vectors, vectors)), corners[:, ::3]
    is_open = np.bincount(shells, (uses[edges] == 1).reshape(-1, 3).any(axis=1)) > 0
    is_closed = np.bincount(shells, (uses[edges] != 2).reshape(-1, 3).any(axis=1)) == 0
    volumes = np.bincount(shells, signs * dot(places - places.mean(axis=1, keepdims=True), vectors))
    is_body = is_closed & (abs(volumes) > 1e-4 * np.bincount(shells, areas) ** 1.5)
    outward = np.where(is_body, volumes, np.bincount(shells, signs * areas))
    is_flipped = signs != np.where(outward[shells] < 0, -1, 1)
    is_whole = (np.bincount(shells, ~is_flipped) == 0)[shells]
    return Winding(
        bool(is_open[shells[mine]].any()),
        bool((is_flipped & ~is_whole)[mine].any()),
        bool(is_whole[mine].any()),
    )
