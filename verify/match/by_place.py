"""Matches the surfaces of a delivered file by where they lie, since its names prove nothing."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from ...gltf.document import Document
from ...gltf.scene import Instance
from ...probe.scene.owners import SceneSurface
from ...probe.scene.pose import Pose
from .by_name import NameMatcher
from .originals import NOWHERE, Named, Originals, lacking
from .pieces import Piece, cut, cut_loosely, stray_share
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

    def object_of(self, surface: SceneSurface) -> tuple[Instance, ...]:
        return tuple(self._objects[surface.instance.node])

    @cached_property
    def _objects(self) -> dict[int, list[Instance]]:
        objects = defaultdict(list)
        for surface in self.surfaces:
            objects[surface.instance.node].append(surface.instance)
        return objects


@dataclass(frozen=True)
class Placement:
    surfaces: list[Surface]
    lacking: list[SceneSurface]
    """What the scene has and the file was not found to."""
    is_ambiguous: bool
    """Some of that lies in the very place of something that was found."""
    modified: frozenset[str]
    """The objects that were found where their modifiers put them."""


def match_by_place(
    document: Document,
    poses: list[Pose],
    geometry: Callable[[Pose], list[SceneSurface]],
    names: NameMatcher,
) -> Placement:
    """An instance that lies on nothing is left to its names: its object may have moved since."""
    placed, first = _place(document, poses, geometry)
    surfaces, found, scenes = [], [], {}
    for position, instance in enumerate(posed_instances(document, poses[0])):
        if position not in placed:
            surfaces += names.surfaces(position, instance, guess=False)
            continue
        pieces, scene = placed[position]
        for piece in pieces:
            surfaces += _surfaces(position, piece, scene, names)
            if piece.original != NOWHERE:
                found.append(scene.named[piece.original])
                scenes[scene.surfaces[piece.original].name] = scene
    # An object that was exported in another pose may have other materials in it.
    pairs = zip(first.named, first.surfaces, strict=True)
    expected = {named: each for named, each in pairs if scenes.get(each.name, first) is first}
    lacked, is_ambiguous = lacking(expected, found)
    modified = frozenset(name for name, scene in scenes.items() if scene.pose.modifiers)
    return Placement(surfaces, [expected[named] for named in lacked], is_ambiguous, modified)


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
    return [replace(surface, found_on=scene.object_of(original)) for surface in surfaces]
