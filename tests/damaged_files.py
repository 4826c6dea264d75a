"""A glTF file that uses everything, and ways to damage it."""

import copy

import numpy as np
from gltf_files import QUAD, File, material, png

TEXELS = [[[10, 200, 30], [200, 100, 250]]] * 2


def sound_file():
    """A file that uses everything the reader knows."""
    file = File()
    slot = file.texture(png(TEXELS), wrapS=33648, magFilter=9729)
    moved = {"offset": [0.1, 0.2], "scale": [2, 2], "rotation": 1, "texCoord": 0}
    body = material(
        anisotropy={"anisotropyStrength": 1, "anisotropyRotation": 1, "anisotropyTexture": slot},
        iridescence={"iridescenceThicknessTexture": slot, "iridescenceThicknessMinimum": 5},
    )
    body["normalTexture"] = slot | {"scale": 2, "extensions": {"KHR_texture_transform": moved}}
    file.add("materials", name="Paint", alphaMode="MASK", alphaCutoff=0.3, **body)

    target = file.accessor([[0, 0, 1]] * 4)
    file.json["accessors"][target]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": file.view(bytes(12), byteStride=12)},
    }
    bound = {"JOINTS_0": file.accessor([[0] * 4] * 4, "uint8"), "WEIGHTS_0": [[1, 0, 0, 0]] * 4}
    mesh = file.mesh(
        QUAD | bound | {"COLOR_0": [[1, 1, 1]] * 4},
        mode=4,
        material=0,
        targets=[{"POSITION": target}],
        extensions={"KHR_materials_variants": {"mappings": [{"material": 0, "variants": [0]}]}},
    )
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": file.accessor([[1, 2, 3]])}}}
    child = file.add("nodes", mesh=mesh, weights=[0.5], rotation=[0, 0, 0, 1], extensions=copies)
    skin = file.add("skins", joints=[child], inverseBindMatrices=file.accessor([np.eye(4)]))
    file.root(
        name="Root", mesh=mesh, skin=skin, children=[child], matrix=np.eye(4).ravel().tolist()
    )
    pointer = {"KHR_animation_pointer": {"pointer": "/materials/0/alphaCutoff"}}
    file.add(
        "animations",
        channels=[{"sampler": 0, "target": {"path": "pointer", "extensions": pointer}}],
        samplers=[{"input": file.accessor([[0], [1]]), "output": file.accessor([[0], [1]])}],
    )
    file.json |= {
        "buffers": [{"byteLength": len(file.binary)}],
        "extensionsUsed": ["KHR_animation_pointer"],
        "extensionsRequired": ["KHR_texture_transform"],
    }
    for accessor in file.json["accessors"]:
        del accessor["min"], accessor["max"]
    return file


def places(value, path=()):
    """The path to every value inside some JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(file, path, value):
    file = copy.deepcopy(file)
    owner = file.json
    for key in path[:-1]:
        owner = owner[key]
    owner[path[-1]] = copy.deepcopy(value)
    return file


SOUND = sound_file()
NUMBERS = [0, 1, 2, 3, 5, -1, 0.5, 5121, 5126, 2**31, 10**30, 10**400, float("nan"), float("inf")]
OTHERS = [None, True, "", "VEC2", "a\nb", [], [0], [[]], {}, {"index": 0}]
