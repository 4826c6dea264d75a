"""The light that falls on points of a surface, with Cycles' shadows and bounces.

A white, matte copy of the surface floats just above the real one, and only the camera sees it. The
camera looks at a plane with a Ray Portal BSDF, which sends each pixel's rays down onto that copy.
So the scene keeps its own materials and lamps, and metal gets an answer as any surface does.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import bpy
import numpy as np

from ...nodes.graph.build import add_node
from ...probe.cycles.portal import UNIT_QUAD, lookup_node, new_material, quads, square_side
from ...progress import Progress, silent
from ..lightmap.surface import Spots, Surface
from .render import bounced_light, float_image, in_scene, new_camera, render
from .visibility import LIGHT_RAYS, hide, measuring

_PATHS_AT_ONCE = 1 << 22
"""A render has a cost of its own, so this only bounds the wait between two reports of progress."""


@dataclass(frozen=True)
class Meter:
    surface: Surface
    owners: Sequence[Any] = ()
    """For each part of the surface, the object whose light linking it follows, or None."""
    absent: Sequence[Any] = ()
    """Objects that neither cast shadows nor bounce light."""
    sees: Literal["all", "no lamps", "bounces"] = "all"
    """Light that has bounced always counts, whatever its source."""

    def irradiance(self, spots: Spots, samples: int, progress: Progress = silent) -> np.ndarray:
        """(2, 3, N): the mean over each four of 4N spots, twice, each with half of the paths."""
        position = self.surface.above(spots, 2).reshape(-1, 4, 3)
        direction = -self.surface.outward(spots).reshape(-1, 4, 3)
        samples = math.ceil(samples / 2)
        batches = math.ceil(len(position) * samples / _PATHS_AT_ONCE)
        found = []
        with measuring() as change:
            hide(change, bpy.data.objects)
            hide(change, self.absent, LIGHT_RAYS)
            cycles = bpy.context.scene.cycles
            change(bpy.context.view_layer, "use_pass_diffuse_indirect", self.sees == "bounces")
            # Each quarter of a pixel then gets its share of the rays, and no neighbour gets any.
            change(cycles, "pixel_filter_type", "BLACKMAN_HARRIS")
            change(cycles, "filter_width", 0.4)
            change(cycles, "transparent_max_bounces", cycles.transparent_max_bounces + 1)
            with in_scene(*self._copies(spots)):
                for done, some in enumerate(np.array_split(np.arange(len(position)), batches)):
                    progress(done / batches, "Baking the light")
                    found.append(self._along(position[some], direction[some], samples))
        return np.concatenate(found, axis=2) * np.float32(math.pi)

    def _along(self, position: np.ndarray, direction: np.ndarray, samples: int) -> np.ndarray:
        """(2, 3, N): the radiance along (N, 4, 3) rays, with two seeds."""
        side = square_side(len(position))
        material = new_material("Portal")
        tree = material.node_tree
        images = [float_image(_in_quarters(v, side), is_data=True) for v in (position, direction)]
        lookups = (lookup_node(tree, image).outputs["Color"] for image in images)
        rays = dict(zip(("Position", "Direction"), lookups, strict=True))
        _output(material, add_node(tree, "BsdfRayPortal", rays))

        # It stands clear of the copies, and is so large that rounding cannot shift a pixel.
        reach = 2 * float(np.abs(self.surface.corners).max()) + 1
        plane = _for_the_camera(quads("Portal", UNIT_QUAD[None] * reach, material))
        camera = new_camera(type="ORTHO", ortho_scale=reach, clip_start=reach / 2, clip_end=1e30)
        plane.location.z, camera.location.z = -2 * reach, -reach
        halves = []
        with in_scene(plane, camera):
            for seed in (0, 1):
                bpy.context.scene.cycles.seed = seed
                light = render(camera, side, side, samples)
                halves.append(bounced_light() if self.sees == "bounces" else light)
        bpy.data.batch_remove(images)
        return np.reshape(halves, (2, 3, -1))[..., : len(position)]

    def _copies(self, spots: Spots) -> Iterator[Any]:
        """The sides of the triangles that are asked about, as one object for each light linking."""
        white = new_material("White")
        _output(white, add_node(white.node_tree, "BsdfDiffuse", {"Color": 1.0}))
        triangles, is_back = np.divmod(np.unique(2 * spots.triangles + spots.is_back), 2)
        shared = _without_lamps() if self.sees == "no lamps" else ()
        links = [_light_links(owner) for owner in self.owners] or [shared] * len(self.surface.parts)
        for linking in dict.fromkeys(links):
            chosen = np.array([one == linking for one in links])[self.surface.part_of[triangles]]
            if chosen.any():
                copy = _for_the_camera(self._copy(triangles[chosen], is_back[chosen] > 0, white))
                for collection, state in linking:
                    collection.objects.link(copy)
                    collection.collection_objects[-1].light_linking.link_state = state
                yield copy

    def _copy(self, triangles: np.ndarray, is_back: np.ndarray, material: Any) -> Any:
        surface = self.surface
        sign = np.where(is_back, -1, 1)[:, None, None]
        lift = surface.facing[triangles] * surface.clearance[triangles, None]
        corners = surface.corners[triangles] + sign * lift[:, None]
        faces = np.arange(3 * len(triangles)).reshape(-1, 3)
        faces[is_back] = faces[is_back, ::-1]
        faces = np.where(surface.is_mirrored[triangles, None], faces[:, ::-1], faces)
        mesh = bpy.data.meshes.new("Light meter")
        mesh.from_pydata(corners.reshape(-1, 3), [], faces.tolist(), shade_flat=False)
        mesh.normals_split_custom_set_from_vertices(
            (sign * surface.normals[triangles]).reshape(-1, 3).tolist()
        )
        mesh.materials.append(material)
        return bpy.data.objects.new(mesh.name, mesh)


def _light_links(owner: Any) -> tuple[tuple[Any, str], ...]:
    """The lamps' collections of receivers that name an object, and what each says of it."""
    links = {}
    for emitter in bpy.data.objects:
        if receivers := emitter.light_linking.receiver_collection:
            for child, link in zip(receivers.children, receivers.collection_children, strict=True):
                if owner in child.all_objects[:]:
                    links[receivers] = link.light_linking.link_state
            for obj, link in zip(receivers.objects, receivers.collection_objects, strict=True):
                if obj == owner:
                    links[receivers] = link.light_linking.link_state
    return tuple(links.items())


def _without_lamps() -> tuple[tuple[Any, str], ...]:
    """The links that keep every lamp off an object. A lamp is given receivers if it has none."""
    others = bpy.data.collections.new("Receivers")
    linkings = [obj.light_linking for obj in bpy.data.objects if obj.type == "LIGHT"]
    for linking in linkings:
        linking.receiver_collection = linking.receiver_collection or others
    return tuple({linking.receiver_collection: "EXCLUDE" for linking in linkings}.items())


def _in_quarters(values: np.ndarray, side: int) -> np.ndarray:
    """(N, 4, 3) values as an image that has 2 × 2 texels for each pixel of a square render."""
    padded = np.pad(values, ((0, side * side - len(values)), (0, 0), (0, 0)), "edge")
    return padded.reshape(side, side, 2, 2, 3).transpose(4, 0, 2, 1, 3).reshape(3, 2 * side, -1)


def _output(material: Any, shader: Any) -> None:
    tree = material.node_tree
    tree.links.new(shader.outputs[0], tree.get_output_node("ALL").inputs["Surface"])


def _for_the_camera(obj: Any) -> Any:
    hide(setattr, [obj], LIGHT_RAYS)
    return obj
