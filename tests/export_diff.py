"""Tells what a repaired export has changed beyond materials, UVs, colours and tangents."""

import numpy as np

from gltf_brdf.gltf import accessors
from gltf_brdf.gltf.scene import instances

_FREE = {
    *("materials", "textures", "images", "samplers", "extensionsUsed", "extensionsRequired"),
    *("meshes", "accessors", "bufferViews", "buffers"),
}
_REPAIRABLE = ("TEXCOORD_", "COLOR_", "TANGENT")
_ACCESSOR_KEYS = {"input", "output", "inverseBindMatrices", "TRANSLATION", "ROTATION", "SCALE"}


def differences(stock, fixed):
    """In words. It is empty if there are none."""
    found = [
        key
        for key in (stock.json.keys() | fixed.json.keys()) - _FREE
        if _spelled_out(stock, stock.json.get(key)) != _spelled_out(fixed, fixed.json.get(key))
    ]
    for old, new in zip(instances(stock), instances(fixed), strict=True):
        if not _is_same_shape(old.primitive, new.primitive, _names(stock, old)):
            found.append(f"the surface of {old.names[0]}")
    return found


def _spelled_out(document, value, key=None):
    """A value with data in the place of indices, less what a repair may change."""
    if key in _ACCESSOR_KEYS:
        return accessors.floats(document, value).tolist()
    if key == "mesh":
        mesh = document.json["meshes"][value]
        return mesh | {"primitives": [_outline(part) for part in mesh["primitives"]]}
    if key == "channels":  # a material's are repeated for each material that it has become
        paths = ((c["sampler"], c["target"].get("node"), c["target"]["path"]) for c in value)
        return set(paths)
    if isinstance(value, dict):
        return {k: _spelled_out(document, v, k) for k, v in value.items()}
    return [_spelled_out(document, v) for v in value] if isinstance(value, list) else value


def _outline(primitive):
    extensions = primitive.get("extensions", {})
    mappings = extensions.get("KHR_materials_variants", {}).get("mappings", ())
    return (
        sorted(name for name in primitive["attributes"] if not name.startswith(_REPAIRABLE)),
        [sorted(target.keys() - {"TANGENT"}) for target in primitive.get("targets", ())],
        sorted(extensions),
        [mapping["variants"] for mapping in mappings],
        primitive.get("extras"),
    )


def _names(document, instance):
    mesh, number = instance.primitive.address
    return _outline(document.json["meshes"][mesh]["primitives"][number])[0]


def _is_same_shape(old, new, names):
    """Faces may have been divided, and Draco may have put them in another order."""
    if len(old.triangles) == len(new.triangles) and all(
        np.array_equal(*(p.attribute(name)[:, p.triangles] for p in (old, new))) for name in names
    ):
        return True
    areas = (np.linalg.norm(part.area_vectors, axis=0).sum() for part in (old, new))
    return np.allclose(old.bounds, new.bounds, atol=1e-5) and np.isclose(*areas, rtol=1e-4)


def variants_in(root):
    """For each primitive's material, the material of each variant, all by name."""
    names = root["extensions"]["KHR_materials_variants"]["variants"]
    return {
        root["materials"][part["material"]]["name"]: {
            names[variant]["name"]: root["materials"][mapping["material"]]["name"]
            for mapping in part["extensions"]["KHR_materials_variants"]["mappings"]
            for variant in mapping["variants"]
        }
        for mesh in root["meshes"]
        for part in mesh["primitives"]
        if "extensions" in part
    }
