"""What is to be baked, whatever kind of file it came from."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import normalize
from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ..lighting.rays import Occluders

MAX_TRIANGLES = 20_000_000

FEW_POINTS = 64
"""How many tell whether a part is clear."""

Reader = Callable[[Points], Iterable[tuple[np.ndarray | slice, Points, Parameters]]]
"""Yields a block of the points at a time: their places among all, themselves, and their material.
It leaves out those that it cannot read."""

_TILED = ("COLOR_0", *(f"TEXCOORD_{number}" for number in range(8)))


@dataclass(frozen=True, eq=False)
class BakedPart:
    """Triangles with one material and some area."""

    instance: Instance
    reader: Callable[[], Reader]
    """Gets ready to read it."""
    double_sided: bool
    casts_shadows: bool = True


@dataclass(frozen=True)
class BakedObject:
    name: str
    parts: Sequence[BakedPart]
    uv_set: int


def require_objects(wanted: Collection[str] | None, known: Collection[str]) -> None:
    if unknown := set(wanted or ()).difference(known):
        raise BrdfError(f'the scene has no object named "{min(unknown)}" with a surface to bake')


def require_few(triangles: int, what: str) -> None:
    if triangles > MAX_TRIANGLES:
        raise BrdfError(f"{what} have {triangles:,} triangles, and a bake takes {MAX_TRIANGLES:,}")


def is_mostly_clear(p: Parameters) -> bool:
    """Such a part casts no shadow, or all would be black behind a window."""
    return bool(np.mean(p.alpha * (1 - p.transmission * (1 - p.metallic))) < 0.5)


def world_corners(instance: Instance) -> np.ndarray:
    """(T, 3, 3)"""
    return instance.positions().T[instance.primitive.triangles]


def occluders_of(parts: Sequence[BakedPart], what: str) -> Occluders | None:
    meshes = [one.instance for one in parts if one.casts_shadows]
    require_few(sum(len(mesh.primitive.triangles) for mesh in meshes), what)
    return Occluders(np.concatenate([world_corners(mesh) for mesh in meshes])) if meshes else None


def joined(copies: Sequence[Instance]) -> Instance:
    """Instances of one primitive as a single mesh, about the place of the first."""
    if len(copies) == 1:
        return copies[0]
    source, matrix = copies[0].primitive, np.eye(4)
    require_few(len(copies) * len(source.triangles), f'the instances of "{copies[0].names[0]}"')
    matrix[:3, 3] = copies[0].matrix[:3, 3]
    places = np.array([copy.matrix for copy in copies])
    signs = np.array([copy.handedness for copy in copies])

    def turned(matrices: np.ndarray, name: str) -> np.ndarray:
        return np.einsum("cij,jn->icn", matrices, source.attribute(name)[:3])

    linear, shifts = places[:, :3, :3], (places - matrix)[:, :3, 3].T[..., None]
    attributes = {"POSITION": turned(linear, "POSITION") + shifts}
    if source.has("NORMAL"):
        matrices = np.array([copy.normal_matrix for copy in copies])
        attributes["NORMAL"] = normalize(turned(matrices, "NORMAL"))
    if source.has("TANGENT"):
        sides = np.outer(signs, source.attribute("TANGENT")[3])[None]
        attributes["TANGENT"] = np.concatenate([normalize(turned(linear, "TANGENT")), sides])
    attributes |= {n: np.tile(source.attribute(n), len(copies)) for n in _TILED if source.has(n)}

    whole = Primitive({n: v.reshape(len(v), -1).astype(np.float32) for n, v in attributes.items()})
    vertices = source.attribute("POSITION").shape[1]
    whole.triangles = np.concatenate(
        [source.triangles[:, ::sign] + index * vertices for index, sign in enumerate(signs)]
    )
    whole.material = source.material
    return Instance(copies[0].names, copies[0].node, matrix, whole)
