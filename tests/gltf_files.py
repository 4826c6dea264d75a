"""Tiny glTF files, built in code."""

import base64
import json
import struct
import zlib

import numpy as np

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

QUAD = {
    "POSITION": [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]],
    "NORMAL": [[0, 0, 1]] * 4,
    "TEXCOORD_0": [[0, 1], [1, 1], [1, 0], [0, 0]],
    "indices": [0, 1, 2, 0, 2, 3],
}
"""The unit square facing +Z, with its image upright."""


def grid(cells):
    """QUAD, cut into 2 · cells² triangles."""
    y, x = np.mgrid[: cells + 1, : cells + 1].reshape(2, -1) / cells
    a = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    return {
        "POSITION": np.stack([x, y, 0 * x], 1),
        "NORMAL": np.stack([0 * x, 0 * x, 1 + 0 * x], 1),
        "TEXCOORD_0": np.stack([x, 1 - y], 1),
        "indices": (a[:, None] + [0, 1, cells + 2, 0, cells + 2, cells + 1]).ravel(),
    }


def sphere(cells):
    """The unit sphere about the Y axis, with tangents."""
    mesh = grid(cells)
    u, v = mesh["TEXCOORD_0"].T * [[2 * np.pi], [np.pi]]
    normal = np.stack([-np.sin(u) * np.sin(v), np.cos(v), -np.cos(u) * np.sin(v)], 1)
    tangent = np.stack([-np.cos(u), 0 * u, np.sin(u), 1 + 0 * u], 1)
    return mesh | {"POSITION": normal, "NORMAL": normal, "TANGENT": tangent}


def png(texels, dtype="u1", palette=None, size=None, **chunks):
    """A PNG of (height, width, channels) integers, written without the library under test."""
    texels = np.asarray(texels, f">{dtype}")
    height, width, channels = texels.shape
    kind = 3 if palette else {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    parts = {
        "IHDR": struct.pack(">IIBB3x", *(size or (width, height)), 8 * texels.itemsize, kind),
        **({"PLTE": bytes(palette)} if palette else {}),
        **chunks,
        "IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in texels), 1),
        "IEND": b"",
    }
    data = b"\x89PNG\r\n\x1a\n"
    for name, body in parts.items():
        tagged = name.encode() + body
        data += struct.pack(">I", len(body)) + tagged + struct.pack(">I", zlib.crc32(tagged))
    return data


class File:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.binary = b""

    def add(self, collection, **entry):
        self.json.setdefault(collection, []).append(entry)
        return len(self.json[collection]) - 1

    def view(self, data, **more):
        offset = len(self.binary)
        self.binary += data + b"\0" * (-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **more)

    def accessor(self, values, dtype="float32", **more):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        return self.add(
            "accessors",
            bufferView=self.view(values.tobytes()),
            componentType=COMPONENTS.get(dtype, 5126),
            count=len(values),
            type=TYPES[values.shape[1]],
            min=values.min(axis=0).tolist(),
            max=values.max(axis=0).tolist(),
            **more,
        )

    def texture(self, data, **sampler):
        """A material's slot that shows this image."""
        image = self.add("images", bufferView=self.view(data), mimeType="image/png")
        sampler = self.add("samplers", **sampler)
        return {"index": self.add("textures", source=image, sampler=sampler)}

    def mesh(self, arrays=QUAD, **primitive):
        """Each array may also be the index of an accessor, or None to leave it out."""
        attributes = {
            name: values
            if isinstance(values, int)
            else self.accessor(values, "uint32" if name == "indices" else "float32")
            for name, values in arrays.items()
            if values is not None
        }
        if "indices" in attributes:
            primitive["indices"] = attributes.pop("indices")
        return self.add("meshes", primitives=[{"attributes": attributes, **primitive}])

    def root(self, **node):
        index = self.add("nodes", **node)
        self.json["scenes"][0]["nodes"].append(index)
        return index

    def show(self, arrays=QUAD, material=None, **node):
        primitive = {} if material is None else {"material": self.add("materials", **material)}
        return self.root(mesh=self.mesh(arrays, **primitive), **node)

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}], **self.json}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def gltf(self, uri=None):
        uri = uri or "data:application/gltf-buffer;base64," + base64.b64encode(self.binary).decode()
        buffers = [{"byteLength": len(self.binary), "uri": uri}]
        return json.dumps({**self.json, "buffers": buffers}, indent=1)

    def save(self, path):
        path.write_bytes(self.glb())
        return path


def material(color=(1, 1, 1), metallic=0, roughness=0.5, **extensions):
    """A material's JSON. Extensions go by their short names."""
    factors = {"metallicFactor": metallic, "roughnessFactor": roughness}
    return {
        "pbrMetallicRoughness": {"baseColorFactor": [*color, 1], **factors},
        "extensions": {f"KHR_materials_{name}": body for name, body in extensions.items()},
    }
