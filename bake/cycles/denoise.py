"""Open Image Denoise for any image, through Blender's compositor."""

from itertools import product
from typing import Any

import bpy
import numpy as np

from ...nodes.graph.build import add_node
from .render import float_image, has_denoiser, new_camera, rendered, saved

_EDGE = 0.1
"""A step in the guides across which hardly any light is smoothed."""
_DOUBTS = {4: 3, 0: 5}
"""By a patch's radius: how many times as strong as the noise a change must be to be believed. The
noise is itself an estimate, and a lone texel that is believed by chance shows as a speck."""


def denoised(light: np.ndarray, *guides: np.ndarray) -> np.ndarray:
    """All are (3, height, width). Light is not smoothed across the edges in the guides.

    Those are colours that tell regions apart, and then normals.
    """
    if not has_denoiser():
        return smoothed(light, *guides) if guides else light
    scene = bpy.data.scenes.new("Denoise")
    scene.camera = new_camera()
    scene.render.engine = "CYCLES"  # It renders nothing, but the others would want a GPU.
    scene.render.compositor_device = "CPU"
    _, scene.render.resolution_y, scene.render.resolution_x = light.shape
    tree, output = _compositor(scene)
    images = [float_image(values, is_data=True) for values in (light, *guides)]
    sockets = (add_node(tree, "CompositorNodeImage", image=image).outputs[0] for image in images)
    inputs = dict(zip(("Image", "Albedo", "Normal"), sockets, strict=False))
    node = add_node(tree, "CompositorNodeDenoise", inputs)
    if bpy.app.version >= (5, 0):
        node.inputs["Prefilter"].default_value = "None"
        node.inputs["Quality"].default_value = "Balanced"
    else:
        node.prefilter, node.quality = "NONE", "BALANCED"
    tree.links.new(node.outputs[0], output)
    clean = saved(rendered(scene), scene, "OPEN_EXR", "32")[:3]
    bpy.data.batch_remove([*images, scene.camera, scene])
    return np.maximum(clean, 0)


def smoothed(light: np.ndarray, *guides: np.ndarray) -> np.ndarray:
    """The edge-avoiding à-trous filter (Dammertz et al. 2010), one axis at a time."""
    guide = np.concatenate(guides)
    for step, axis in product((1, 2, 4), (1, 2)):
        total, weights = 2 * light, 2.0
        for shift in (-step, step):
            unlikeness = np.square(np.roll(guide, shift, axis) - guide).sum(axis=0)
            weight = np.exp(unlikeness / -(_EDGE**2))
            total, weights = total + np.roll(light, shift, axis) * weight, weights + weight
        light = total / weights
    return light


def denoised_faithfully(
    covered: np.ndarray, first: np.ndarray, second: np.ndarray, *guides: np.ndarray
) -> np.ndarray:
    """The mean of two estimates of the light on the `covered` texels, denoised.

    The denoiser is off by a few per cent even where there is no noise, and takes a small, bright
    chart for a firefly. So whatever it removed beyond the noise between the two is put back, as by
    a Wiener filter: first in broad patches, and then texel by texel.
    """
    light = (first + second) / 2
    clean = denoised(light, *guides)

    def mean(values: np.ndarray, radius: int) -> np.ndarray:
        return _box_sum(values * covered, radius) / np.maximum(_box_sum(covered, radius), 1)

    for radius, doubt in _DOUBTS.items():
        # In ratios, so that a bright chart does not outweigh a dark one beside it.
        level = np.maximum(clean, mean(light, 1)).mean(axis=0) + 1e-3 * light.mean() + 1e-20
        removed = mean((light - clean) / level, radius)
        variance = mean(((first - second) / (2 * level)) ** 2, radius)
        variance /= np.maximum(_box_sum(covered, radius), 1)
        noise, power = (mean(x, radius + 2).sum(axis=0) for x in (variance, removed * removed))
        clean += level * removed * np.maximum(1 - doubt * noise / np.maximum(power, 1e-12), 0)
    return np.maximum(clean, 0).astype(np.float32, order="C")


def _box_sum(values: np.ndarray, radius: int) -> np.ndarray:
    """Over the square of texels round each."""
    width, sums = 2 * radius + 1, values.astype(np.float64)
    for _ in range(2):
        padding = [(0, 0)] * (sums.ndim - 1) + [(radius + 1, radius)]
        running = np.pad(sums, padding).cumsum(axis=-1)
        sums = (running[..., width:] - running[..., :-width]).swapaxes(-1, -2)
    return sums


def _compositor(scene: Any) -> tuple[Any, Any]:
    """An empty node tree that makes the scene's picture, and the socket which takes that."""
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = bpy.data.node_groups.new("", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        return tree, add_node(tree, "NodeGroupOutput").inputs[0]
    scene.use_nodes = True
    scene.node_tree.nodes.clear()
    return scene.node_tree, add_node(scene.node_tree, "CompositorNodeComposite").inputs[0]
