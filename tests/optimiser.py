"""What optimisers do to a file, in a few lines each."""

from copy import deepcopy

import meshopt
import numpy as np
from gltf_files import File

from gltf_brdf.gltf import document, images, scene


def optimised(source, target, bits=12, keep=lambda instance: True, rename=lambda index: index):
    """One nameless node and mesh, a primitive for each material, and positions on one grid.

    `rename` gives the material that stands in for each, as when equal ones are merged.
    """
    original, file = document.load(source), File()
    for index in range(original.count("images")):
        view = file.view(bytes(images.encoded(original, index)))
        file.add("images", bufferView=view, mimeType="image/png")
    file.json |= {key: original.json.get(key, []) for key in ("textures", "samplers")}
    file.json["materials"] = [{**own, "name": ""} for own in original.json["materials"]]

    drawn = list(filter(keep, scene.instances(original, y_up=False)))
    everything = np.hstack([instance.positions() for instance in drawn])
    low, step = everything.min(axis=1), np.ptp(everything, axis=1).max() / (2**bits - 1)
    primitives = []
    for material in sorted({rename(instance.primitive.material) for instance in drawn}):
        parts = [each for each in drawn if rename(each.primitive.material) == material]
        arrays = joined(parts)
        grid = np.round((arrays["POSITION"] - low) / step)
        file.mesh(arrays | {"POSITION": file.accessor(grid, "uint16")}, material=material)
        primitives += file.json["meshes"].pop()["primitives"]
    mesh = file.add("meshes", primitives=primitives)
    file.root(mesh=mesh, translation=low.tolist(), scale=[float(step)] * 3)
    return file.save(target)


def joined(parts):
    starts = np.cumsum([0, *(part.positions().shape[1] for part in parts)])
    normals = np.hstack([p.normal_matrix @ p.primitive.attribute("NORMAL") for p in parts])
    triangles = [p.primitive.triangles + start for p, start in zip(parts, starts, strict=False)]
    return {
        "POSITION": np.hstack([part.positions() for part in parts]).T,
        "NORMAL": (normals / np.linalg.norm(normals, axis=0)).T,
        "TEXCOORD_0": np.hstack([part.primitive.attribute("TEXCOORD_0") for part in parts]).T,
        "indices": np.vstack(triangles).ravel(),
    }


def as_blender_packs(source, target):
    """With EXT_meshopt_compression as the exporter of Blender 5.2 writes it, which the bpy module
    cannot: positions and normals keep 12 bits of each vector's largest component."""
    name, original, file = "EXT_meshopt_compression", document.load(source), File()
    file.json = deepcopy(original.json) | {"extensionsUsed": [name], "extensionsRequired": [name]}
    for index, view in enumerate(file.json["bufferViews"]):
        data, stored = bytes(original.view(index)[0]), view
        users = [a for a in file.json["accessors"] if a["bufferView"] == index]
        if users and users[0]["type"] == "VEC3":
            rows = meshopt.encode_filter_exp(np.frombuffer(data, "<f4").reshape(-1, 3), 12)
            data = meshopt.encode_gltf_buffer(rows, "ATTRIBUTES")
            stored = {"byteStride": 12, "count": len(rows), "mode": "ATTRIBUTES"}
            stored["filter"] = "EXPONENTIAL"
            view |= {"buffer": 1, "extensions": {name: stored}}
        stored |= {"buffer": 0, "byteOffset": len(file.binary), "byteLength": len(data)}
        file.binary += data + bytes(-len(data) % 4)
    fallback = file.json["buffers"][0] | {"extensions": {name: {"fallback": True}}}
    file.json["buffers"] = [{"byteLength": len(file.binary)}, fallback]
    return file.save(target)
