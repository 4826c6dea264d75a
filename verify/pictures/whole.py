"""Draws a whole check: all that the file holds, beside all that the artist sees of it.

The two sides differ in shape too, where the file lacks a modifier or an object.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.formulas import SPEC
from ...brdf.parameters import Parameters
from ...engines import engine_of, formulas_for
from ...gltf import materials
from ...gltf.document import Document
from ...gltf.materials import Material
from ...gltf.scene import Instance
from ...probe.meaning.fit import nearest_parameters
from ...probe.scene.owners import Owners
from ...probe.scene.pose import Pose
from ..check import CheckedFile
from ..match.surfaces import Surface, posed_instances
from ..options import VerifyOptions
from ..result import AssetPictures
from .asset import Overview, Views, camera_for
from .glass import Interior
from .seen import read_views
from .studio import Studio
from .view import Camera, View

_Posed = list[tuple[Surface, Pose]]

_NO_MATERIAL = Parameters.of(base_color=(0.8, 0.8, 0.8), metallic=0, roughness=0.5)
"""How Blender shows faces that have none."""

_STRIPE, _LIGHT, _DARK = 8, (0.75, 0.5, 0.06), (0.04, 0.04, 0.04)


def draw_asset(check: CheckedFile, options: VerifyOptions) -> AssetPictures | None:
    """None unless the options ask for it."""
    return draw_repair(None, check, options)[1]


def draw_repair(
    before: CheckedFile | None,
    after: CheckedFile,
    options: VerifyOptions,
    plain: Document | None = None,
) -> tuple[AssetPictures | None, AssetPictures | None]:
    """Both from one viewpoint. `plain` is the stock export, if `before` is of another."""
    if not options.overview:
        return None, None
    pose = _pose_of(after)
    exported = _exported(after, pose, options)
    shown = _in_blender(after, exported, pose, options)
    files = [_dressed(exported)]
    if before:
        earlier = _exported(before, pose, options)
        files.append(_undressed(plain, pose, earlier, options) if plain else _dressed(earlier))
    everything = [instance for side in (_dressed(shown), *files) for instance, _ in side]
    if not everything:
        return None, None
    camera, formulas = camera_for(everything), formulas_for(options.target, options.formulas)
    last, *first = (Overview(file, camera).as_gltf(formulas) for file in files)
    reference, unmeasured = _by_cycles(after, shown, camera, options)
    unrepaired = AssetPictures(None, first[0]) if first else None
    return unrepaired, AssetPictures(reference, last, unmeasured)


def _pose_of(check: CheckedFile) -> Pose:
    """The one in which the file was found."""
    poses = (part.pose for one in check.materials for part in one.measurement.measured)
    pose = next(poses, Pose(check.prober.inventory.frame, modifiers=False, rest=True))
    return replace(pose, placement="file", material_frame=None)


def _dressed(surfaces: _Posed) -> list[tuple[Instance, Material]]:
    return [(surface.instance, surface.material) for surface, _ in surfaces]


def _exported(check: CheckedFile, pose: Pose, options: VerifyOptions) -> _Posed:
    """Every copy of every surface that was asked for, whether or not it could be measured."""
    measurements = [checked.measurement for checked in check.materials]
    poses = {surface: pose for one in measurements for surface in one.surfaces}
    poses |= {part.surface: part.pose for one in measurements for part in one.measured}
    # A twin has the material as the file holds it, and not yet as the target's loader reads it.
    copies = [
        (replace(copy, material=surface.material), own)
        for surface, own in poses.items()
        for copy in (surface, *surface.twins)
        if surface.instance.area and not surface.is_variant
    ]
    if options.scope.is_partial:
        return copies
    default, nobody = materials.read(check.document, None), Owners(check.prober.inventory).nobody
    clad = {surface.position for surface, _ in copies}
    return copies + [
        (Surface(position, instance, default, nobody, ()), pose)
        for position, instance in enumerate(posed_instances(check.document, pose))
        if position not in clad and instance.primitive.material is None and instance.area
    ]


def _undressed(
    document: Document, pose: Pose, checked: _Posed, options: VerifyOptions
) -> list[tuple[Instance, Material]]:
    """The surfaces of a file that was not checked itself, limited to the nodes of one that was."""
    load = cache(lambda index: engine_of(options.target).read(materials.read(document, index)))
    names = {surface.instance.names for surface, _ in checked}
    return [
        (instance, load(instance.primitive.material))
        for instance in posed_instances(document, pose)
        if instance.area and (instance.names in names or not options.scope.is_partial)
    ]


def _in_blender(check: CheckedFile, exported: _Posed, pose: Pose, options: VerifyOptions) -> _Posed:
    """The file's own surfaces, and Blender's where the file has another shape or nothing."""
    prober, objects = check.prober, check.prober.inventory.objects
    absent = {
        checked.result.name
        for checked in check.materials
        if any(found.code == "NOT_IN_FILE" for found in checked.result.findings)
    }
    others = {*check.unapplied.effects, *check.unapplied.scatterers}
    others |= {
        o for found in check.findings if found.code == "FACES_DROPPED" for o in found.objects
    }
    others |= {
        name
        for name, obj in objects.items()
        if obj.in_scene and not (obj.is_hidden or absent.isdisjoint(obj.slots))
        if options.objects is None or name in options.objects
    }
    if not others:
        return exported
    replaced, owners = {objects[name].name for name in others}, Owners(prober.inventory)
    # The file's materials tell which surfaces are clear, and which are culled.
    looks: dict[str, Material] = defaultdict(lambda: materials.read(check.document, None))
    looks.update({shader.name: s.material for s, _ in exported for shader in s.shaders})
    shown = [
        (surface, own)
        for surface, own in exported
        if surface.owner.name not in others and surface.instance.names[0] not in replaced
    ]
    pose = replace(pose, modifiers=True)
    for each in prober.shapes(others, pose):
        if options.asks_for(name := each.material or ""):
            shaders = (prober.shader(name),) if name else ()
            shown.append(
                (Surface(-1, each.instance, looks[name], owners.behind(each), shaders), pose)
            )
    return shown


def _by_cycles(
    check: CheckedFile, surfaces: _Posed, camera: Camera, options: VerifyOptions
) -> tuple[bytes, tuple[str, ...]]:
    """Blender's picture, and the objects that are hatched in it."""
    formulas, unmeasured = formulas_for(options.target, options.formulas), set()

    def shade(layer: Views, behind: Vector) -> Iterator[tuple[np.ndarray, Vector]]:
        clad = {i: view for i, view in layer.items() if surfaces[i][0].shaders}
        readings = read_views(check.prober, [(*surfaces[i], view) for i, view in clad.items()])
        samples = {i: reading.samples for i, reading in zip(clad, readings, strict=True)}
        answers = []
        for index, view in layer.items():
            surface, found = surfaces[index][0], samples.get(index, [])
            if not surface.shaders and surface.material.index is None:
                normal = view.points.normal
                plain = replace(_NO_MATERIAL, normal=normal, clearcoat_normal=normal)
                yield view.pixels, Studio(view, np.arange(len(view.points))).gltf(plain, SPEC)
                continue
            yield view.pixels, _hatching(view)
            if 2 * sum(len(sample.indices) for sample in found) < len(view.points):
                unmeasured.add(surface.owner.name or surface.instance.name)
            for sample in found:
                inside = Interior.in_blender(sample, surface.material.at(sample.points))
                answer = Studio(view, sample.indices, behind).blender(
                    sample.closures(),
                    nearest_parameters(sample),
                    inside,
                    formulas,
                    check.prober.stand_in,
                )
                answers.append((view.pixels[sample.indices], answer))
        yield from ((pixels, answer()) for pixels, answer in answers)

    picture = Overview(_dressed(surfaces), camera, _clear_in_blender(surfaces)).draw(shade)
    return picture, tuple(sorted(unmeasured))


def _clear_in_blender(surfaces: Sequence[tuple[Surface, Pose]]) -> set[int]:
    """Glass that the exporter has made opaque must still show what lies behind it."""
    return {
        index
        for index, (surface, _) in enumerate(surfaces)
        if any(s.uses(node) for s in surface.shaders for node in ("BsdfGlass", "BsdfTransparent"))
    }


def _hatching(view: View) -> Vector:
    row, column = np.divmod(view.pixels, view.size)
    stripes = np.array([_LIGHT, _DARK], np.float32).T[:, (row + column) // _STRIPE % 2]
    return stripes * (0.4 + 0.6 * np.abs(view.axes[2] @ view.points.normal))
