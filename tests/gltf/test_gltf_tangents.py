"""MikkTSpace tangents against Blender's own."""

import bpy
import numpy as np
import pytest
from gltf_files import File

from gltf_brdf.gltf import document
from gltf_brdf.gltf.scene import instances


def values(collection, name, width):
    found = np.empty(len(collection) * width, np.float32)
    collection.foreach_get(name, found)
    return found.reshape(-1, width)


@pytest.mark.parametrize("shape", ["monkey", "uv_sphere", "cube"])
@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("layout", ["plain", "mirrored"])
def test_tangents_are_blenders(scene, tmp_path, shape, smooth, layout):
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")()
    bpy.context.object.modifiers.new("Triangulate", "TRIANGULATE")
    bpy.ops.object.modifier_apply(modifier="Triangulate")
    mesh = bpy.context.object.data
    mesh.shade_smooth() if smooth else mesh.shade_flat()
    uvs = values(mesh.uv_layers[0].uv, "vector", 2)
    if layout == "mirrored":  # four copies meet at one vertex
        uvs = np.abs(uvs - [0.375, 0.5])
    uvs = np.round(uvs * 2**16) / 2**16  # so that 1 - v is exact
    mesh.uv_layers[0].uv.foreach_set("vector", uvs.ravel())
    mesh.calc_tangents()

    corners = values(mesh.loops, "vertex_index", 1).astype(int)[:, 0]
    file = File()
    file.show(
        {
            "POSITION": values(mesh.vertices, "co", 3)[corners],
            "NORMAL": values(mesh.loops, "normal", 3),
            "TEXCOORD_0": uvs * [1, -1] + [0, 1],
        }
    )
    (instance,) = instances(document.load(file.save(tmp_path / "test.glb")))
    few = np.arange(0, len(mesh.polygons), 150)
    local = instance.primitive.tangents(0, few)
    whole = instance.primitive.tangents(0, np.arange(len(mesh.polygons)))
    assert np.allclose(local, whole[:, few], atol=1e-6)
    found = whole.reshape(4, -1).T

    edges = uvs.reshape(-1, 3, 2)[:, 1:] - uvs.reshape(-1, 3, 2)[:, :1]
    mapped = (np.abs(np.linalg.det(edges)) > 1e-9).repeat(3)
    assert mapped.mean() > 0.5
    assert np.array_equal(found[mapped, 3:], values(mesh.loops, "bitangent_sign", 1)[mapped])
    assert np.abs(found[:, :3] - values(mesh.loops, "tangent", 3))[mapped].max() < 1e-3
