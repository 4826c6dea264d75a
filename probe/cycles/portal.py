"""Makes Cycles shade chosen rays, one for each pixel of a render.

The camera of a private scene sees only a plane with a Ray Portal BSDF. Two float images give each
pixel a new origin and direction, so pixel i shades whatever ray i meets, with no noise.
"""

import math
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import OpenImageIO as oiio

from ...brdf.algebra import Vector
from ...errors import BrdfError
from ...nodes.graph.build import add_node

_CYCLES = {
    "device": "CPU",
    "samples": 1,
    "max_bounces": 0,
    "filter_width": 0.01,
    "use_denoising": False,
    "use_adaptive_sampling": False,
    "use_light_tree": False,
    "use_auto_tile": False,
    "blur_glossy": 0,
    "sample_clamp_indirect": 0,
    "light_sampling_threshold": 0,  # the default drops dim samples at random
}
_RADIANCE = {"Combined": "COLOR"}


def new_material(name: str) -> Any:
    """A material that holds only its output node."""
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    for node in [node for node in material.node_tree.nodes if node.type != "OUTPUT_MATERIAL"]:
        material.node_tree.nodes.remove(node)
    return material


def square_side(count: int) -> int:
    """The side of the smallest square image with `count` pixels that Blender will render."""
    return max(math.isqrt(count - 1) + 1, 4)


def data_image(values: np.ndarray, side: int) -> Any:
    """A float image that holds a scalar or a vector for each pixel, bottom row first."""
    pixels = np.ones((side * side, 4), np.float32)
    pixels[: values.shape[-1], :3] = np.atleast_2d(values).T
    image = bpy.data.images.new("Probe data", side, side, float_buffer=True, is_data=True)
    image.pixels.foreach_set(pixels.ravel())
    return image


def lookup_node(tree: Any, image: Any = None) -> Any:
    return add_node(tree, "TexImage", interpolation="Closest", image=image)


def quads(name: str, corners: np.ndarray, material: Any) -> Any:
    """An object of separate quads, (Q, 4, 3), each of which spans the whole of UV space."""
    mesh = bpy.data.meshes.new(name)
    faces = np.arange(corners.size // 3).reshape(-1, 4)
    mesh.from_pydata(corners.reshape(-1, 3).tolist(), [], faces.tolist())
    uvs = np.tile(np.array([0, 0, 1, 0, 1, 1, 0, 1], np.float32), len(corners))
    mesh.uv_layers.new().uv.foreach_set("vector", uvs)
    mesh.materials.append(material)
    return bpy.data.objects.new(name, mesh)


UNIT_QUAD = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)])


class Portal:
    """A scene of its own, so that none of the user's render settings take part."""

    def __init__(self) -> None:
        self.scene = scene = bpy.data.scenes.new("Probe")
        scene.render.engine = "CYCLES"
        for name, value in _CYCLES.items():
            setattr(scene.cycles, name, value)
        scene.render.use_compositing = scene.render.use_sequencer = False
        output = scene.render.image_settings
        if bpy.app.version >= (5, 0):
            output.media_type = "MULTI_LAYER_IMAGE"
        if hasattr(scene.render, "use_texture_cache"):
            scene.render.use_texture_cache = False  # it would mip-map
        output.file_format, output.color_depth, output.exr_codec = (
            "OPEN_EXR_MULTILAYER",
            "32",
            "NONE",
        )

        material = new_material("Portal")
        tree = material.node_tree
        portal = add_node(tree, "BsdfRayPortal")
        tree.links.new(portal.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
        self._lookups = [lookup_node(tree), lookup_node(tree)]
        for node, name in zip(self._lookups, ("Position", "Direction"), strict=True):
            tree.links.new(node.outputs["Color"], portal.inputs[name])

        self._plane = quads("Portal", UNIT_QUAD[None], material)
        scene.camera = bpy.data.objects.new("Probe", bpy.data.cameras.new("Probe"))
        scene.camera.data.type = "ORTHO"
        for obj in (self._plane, scene.camera):
            scene.collection.objects.link(obj)
        self._shown: set[Any] = set()

    def show(self, objects: Iterable[Any]) -> None:
        """Makes these the only objects in the scene."""
        wanted, linked = set(objects), self.scene.collection.objects
        for obj in self._shown - wanted:
            linked.unlink(obj)
        for obj in sorted(wanted - self._shown, key=lambda obj: obj.name_full):
            linked.link(obj)
        self._shown = wanted

    def render(
        self, origins: Vector, directions: Vector, aovs: Mapping[str, str], pixel: float = 1.0
    ) -> dict[str, np.ndarray]:
        """The AOVs, given by name and type, along each ray. Without any, the radiance ("Combined").

        `pixel` is a pixel's width in the world, from which Bump nodes take their step.
        """
        count = origins.shape[-1]
        side = square_side(count)
        self._frame(side, pixel, depth=1000 + 4 * float(np.abs(origins).max()))
        layer = self.scene.view_layers[0]
        layer.use_pass_combined, layer_aovs = not aovs, layer.aovs
        while layer_aovs:
            layer_aovs.remove(layer_aovs[0])
        for name, kind in aovs.items():
            aov = layer_aovs.add()
            aov.name, aov.type = name, kind

        images = [data_image(values, side) for values in (origins, directions)]
        for node, image in zip(self._lookups, images, strict=True):
            node.image = image
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "probe.exr")
            self.scene.render.filepath = str(path)
            # In the user's scene the operator would first bring all of that up to date.
            with bpy.context.temp_override(scene=self.scene, view_layer=self.scene.view_layers[0]):
                try:
                    bpy.ops.render.render(write_still=True, scene=self.scene.name)
                except RuntimeError as error:
                    raise BrdfError(f"Cycles could not render: {str(error).strip()}") from error
            channels = read_channels(path)
        bpy.data.batch_remove(images)

        def gathered(name: str, kind: str) -> np.ndarray:
            letters = "X" if kind == "VALUE" else "RGB"
            planes = np.array([channels[f"{name}.{letter}"] for letter in letters])
            if not np.isfinite(planes).all():
                np.nan_to_num(planes, copy=False)
            values = planes.reshape(len(letters), -1)[:, :count]
            return values[0] if kind == "VALUE" else values

        return {name: gathered(name, kind) for name, kind in (aovs or _RADIANCE).items()}

    def _frame(self, side: int, pixel: float, depth: float) -> None:
        """Puts the camera and its plane below everything else."""
        render, camera = self.scene.render, self.scene.camera
        render.resolution_x = render.resolution_y = side
        camera.data.ortho_scale = side * pixel
        camera.data.clip_start, camera.data.clip_end = depth * 1e-3, depth * 1e-1
        camera.location.z = -depth * 0.99
        self._plane.location.z = -depth
        self._plane.scale = (side * pixel, side * pixel, 1)


def read_channels(path: Path) -> dict[str, np.ndarray]:
    """Each "pass.channel", bottom row first. Blender 5 writes one part for each pass."""
    channels, part = {}, 0
    file = oiio.ImageInput.open(str(path))
    while file.seek_subimage(part, 0):
        names = file.spec().channelnames
        pixels = file.read_image(part, 0, 0, len(names), "float")[::-1]
        for index, name in enumerate(names):
            channels[name.partition(".")[2]] = pixels[..., index]
        part += 1
    file.close()
    return channels
