"""Matches the surfaces of a file by where they lie, since its names prove nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...gltf.document import Document
from ...gltf.scene import Instance, by_node
from ...gltf.surface import scatter
from ...probe.scene.owners import SceneSurface
from ...probe.scene.pose import Pose
from .by_name import NameMatcher
from .originals import NOWHERE, Named, Originals, lacking
from .pieces import Piece, cut, cut_loosely, stray_share
from .simplified import MILD
from .surfaces import Surface, posed_instances


@dataclass(frozen=True, eq=False)
class PosedScene:
    pose: Pose
    surfaces: list[SceneSurface]

    @cached_property
    def named(self) -> list[Named]:
        return [Named(surface.instance, surface.material) for surface in self.surfaces]

    @cached_property
    def originals(self) -> Originals:
        return Originals(self.named)

    @cached_property
    def objects(self) -> dict[int, tuple[Instance, ...]]:
        return by_node(surface.instance for surface in self.surfaces)


@dataclass(frozen=True)
class Placement:
    surfaces: list[Surface]
    lacking: list[SceneSurface]
    """What the scene has and the file was not found to."""
    is_ambiguous: bool
    """Some of that lies in the very place of something that was found."""


def match_by_place(
    document: Document,
    poses: list[Pose],
    geometry: Callable[[Pose], list[SceneSurface]],
    names: NameMatcher,
    is_delivered: bool,
) -> Placement:
    """An instance that lies on nothing is left to its names: its object may have moved since.

    Unless the file `is_delivered`, its meshes are the exporter's own and stay whole if they can.
    """
    placed, first = _place(document, poses, geometry)
    surfaces, found, scenes = list[Surface](), [], {}
    drawn = posed_instances(document, poses[0])
    nodes = by_node(drawn)
    for position, instance in enumerate(drawn):
        pieces, scene = placed.get(position, ([], first))
        if not pieces or (stray_share(pieces) and not is_delivered):
            guessed = names.surfaces(position, instance, guess=not is_delivered)
            surfaces += (replace(surface, whole=nodes[instance.node]) for surface in guessed)
            continue
        if len(pieces) == 1 and not is_delivered:
            pieces = [replace(pieces[0], instance=posed_instances(document, scene.pose)[position])]
        marks: dict[str, Any] = {"is_piece": len(pieces) > 1, "is_delivered": is_delivered}
        for piece in pieces:
            surfaces += (replace(s, **marks) for s in _surfaces(position, piece, scene, names))
            if piece.original != NOWHERE:
                found.append(scene.named[piece.original])
                scenes[scene.surfaces[piece.original].name] = scene
    # An object that was exported in another pose may have other materials in it.
    pairs = zip(first.named, first.surfaces, strict=True)
    expected = {named: each for named, each in pairs if scenes.get(each.name, first) is first}
    lacked, is_ambiguous = lacking(expected, found)
    return Placement(surfaces, [expected[named] for named in lacked], is_ambiguous)


def _place(
    document: Document, poses: list[Pose], geometry: Callable[[Pose], list[SceneSurface]]
) -> tuple[dict[int, tuple[list[Piece], PosedScene]], PosedScene]:
    """The best that any pose makes of each instance, by its index; and the first pose's scene."""
    placed, scenes = {}, []
    strays = {i: 1.0 for i, each in enumerate(posed_instances(document, poses[0])) if each.area}
    for pose in dict.fromkeys(replace(p, placement="file") for p in poses):
        scenes.append(scene := PosedScene(pose, geometry(pose)))
        posed = posed_instances(document, pose)
        waiting = [position for position in strays if posed[position].area]
        drawn = [Named.of(document, posed[position]) for position in waiting]
        for position, pieces in zip(waiting, cut(drawn, scene.originals), strict=True):
            if (share := stray_share(pieces)) < strays[position]:
                placed[position], strays[position] = (pieces, scene), share
        if not (strays := {position: share for position, share in strays.items() if share}):
            break
    first, posed = scenes[0], posed_instances(document, poses[0])
    for position in strays:
        pieces = placed[position][0] if position in placed else []
        loose = cut_loosely(Named.of(document, posed[position]), pieces, first.originals)
        if stray_share(loose) < strays[position]:
            placed[position] = loose, first
    return placed, first


def _surfaces(position: int, piece: Piece, scene: PosedScene, names: NameMatcher) -> list[Surface]:
    if piece.original == NOWHERE:
        return names.unmatched(position, piece.instance)
    original = scene.surfaces[piece.original]
    owner, found = names.owners.behind(original), [original.material] if original.material else []
    surfaces = names.wearing(position, piece.instance, owner, found)
    return [
        replace(
            surface,
            whole=scene.objects[original.instance.node],
            pose=scene.pose,
            copy_of=original if piece.is_copy else None,
            is_inside_out=not piece.is_copy and _is_inside_out(piece, scene.originals),
        )
        for surface in surfaces
    ]


def _is_inside_out(piece: Piece, originals: Originals) -> bool:
    """Whether most of it has nothing of the original under it that faces its way."""
    points, reach = scatter(piece.instance, 16), MILD * piece.instance.area**0.5
    near = originals.nearest_point(points.position, piece.original, reach)
    alike = originals.nearest_point(points.position, piece.original, reach, points.face_normal)
    return len(alike.asked) < len(near.asked) / 2
