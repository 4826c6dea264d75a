"""Open Image Denoise for any image, through Blender's compositor."""

from typing import Any

import bpy
import numpy as np

from ...nodes.graph.build import add_node
from .render import float_image, new_camera, rendered, saved


def denoised(light: np.ndarray, *guides: np.ndarray) -> np.ndarray:
    """All are (3, height, width). Light is not smoothed across the edges in the guides.

    Those are colours that tell regions apart, and then normals.
    """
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


def _compositor(scene: Any) -> tuple[Any, Any]:
    """An empty node tree that makes the scene's picture, and the socket which takes that."""
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = bpy.data.node_groups.new("", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        return tree, add_node(tree, "NodeGroupOutput").inputs[0]
    scene.use_nodes = True
    scene.node_tree.nodes.clear()
    return scene.node_tree, add_node(scene.node_tree, "CompositorNodeComposite").inputs[0]
