"""Seeded, valid glTF materials that mix features, each with the mesh attributes that it needs."""

import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from gltf_files import material, png

REPEAT, CLAMP, MIRROR, LINEAR = 10497, 33071, 33648, 9729
SMOOTHEST = 0.2
"""The check widens every highlight at least this much, for the size of its lamps."""

_Y, _X = np.mgrid[:16, :16] * np.pi / 8


class Recipe:
    """Draws one material into `file`. `json` is the material; `attributes` completes a mesh."""

    def __init__(self, file, seed):
        self._file, self._random = file, np.random.default_rng(seed)
        self._uv_maps = [self._uv_map() for _ in range(3)]
        self._has_tangents, self._has_colors = self._chance(0.6), self._chance(0.15)
        self._shared_transform = self._transform() if self._chance(0.3) else None

        metallic = self._random.choice([0, 0, 1, self._between(0, 1)])
        self.json = material(self._color(), float(metallic), self._between(SMOOTHEST, 1))
        self._add_core()
        if self._chance(0.03):
            self.json["extensions"]["KHR_materials_unlit"] = {}
        else:
            self._add_extensions()
        self.is_glass = "KHR_materials_transmission" in self.json["extensions"]

    def attributes(self, flat, tangents):
        """`flat` is each vertex's place in its own plane, along the tangent and the bitangent."""
        mesh = {
            f"TEXCOORD_{index}": flat * scale + offset
            for index, (scale, offset) in enumerate(self._uv_maps)
        }
        if self._has_tangents:
            mesh["TANGENT"] = tangents
        if self._has_colors:
            mesh["COLOR_0"] = 0.6 + 0.35 * np.sin(flat @ [[1, 0.3, -0.7], [0.2, -1, 0.6]])
        return mesh

    def _add_core(self):
        pbr = self.json["pbrMetallicRoughness"]
        self._maybe_map(pbr, "baseColorTexture", 0.55, self._waves(4))
        if self._maybe_map(pbr, "metallicRoughnessTexture", 0.25, 0.5 + self._waves(3) / 2):
            pbr["roughnessFactor"] = self._between(0.4, 1)
        if self._maybe_map(self.json, "normalTexture", 0.35, self._bumps()) and self._chance(0.4):
            self.json["normalTexture"]["scale"] = self._between(0.3, 2)
        if self._chance(0.25):
            self.json["emissiveFactor"] = self._color(0.4)
            self._maybe_map(self.json, "emissiveTexture", 0.5, self._waves(3))
        if self._chance(0.1):
            self.json["alphaMode"] = "BLEND"
            pbr["baseColorFactor"][3] = self._between(0.3, 1)
        self.json["doubleSided"] = self._chance(0.5)

    def _add_extensions(self):
        def add(name, chance, **body):
            is_added = self._chance(chance)
            if is_added:
                self.json["extensions"][f"KHR_materials_{name}"] = body
            return body if is_added else None

        between, color = self._between, self._color
        if "emissiveFactor" in self.json:
            add("emissive_strength", 0.5, emissiveStrength=between(0.5, 6))
        add("ior", 0.2, ior=between(1.2, 2.2))
        if body := add(
            "specular", 0.2, specularFactor=between(0.2, 1), specularColorFactor=color(2)
        ):
            self._maybe_map(body, "specularTexture", 0.25, self._waves(4))
        coat = {
            "clearcoatFactor": between(0.2, 1),
            "clearcoatRoughnessFactor": between(SMOOTHEST, 0.6),
        }
        if body := add("clearcoat", 0.25, **coat):
            self._maybe_map(body, "clearcoatTexture", 0.25, self._waves(3))
            if self._has_tangents or "normalTexture" in self.json:
                self._maybe_map(body, "clearcoatNormalTexture", 0.3, self._bumps())
        if body := add(
            "sheen", 0.15, sheenColorFactor=color(), sheenRoughnessFactor=between(0.3, 0.9)
        ):
            self._maybe_map(body, "sheenColorTexture", 0.25, self._waves(3))
        if self._has_tangents:
            add(
                "anisotropy",
                0.15,
                anisotropyStrength=between(0.2, 0.9),
                anisotropyRotation=between(0, 3),
            )
        film = {
            "iridescenceIor": between(1.2, 1.8),
            "iridescenceThicknessMaximum": between(200, 600),
        }
        add("iridescence", 0.08, iridescenceFactor=between(0.4, 1), **film)
        if add("transmission", 0.1, transmissionFactor=between(0.4, 1)) is None:
            leaf = {"diffuseTransmissionColorFactor": color()}
            add("diffuse_transmission", 0.05, diffuseTransmissionFactor=between(0.2, 0.8), **leaf)

    def _maybe_map(self, owner, key, chance, texels):
        if not self._chance(chance):
            return False
        wraps = (
            self._random.choice([REPEAT, CLAMP, MIRROR], 2) if self._chance(0.2) else [REPEAT] * 2
        )
        sampler = {"wrapS": int(wraps[0]), "wrapT": int(wraps[1])}
        codes, is_webp = np.round(255 * texels).astype(np.uint8), self._chance(0.06)
        data = _webp(codes) if is_webp else png(codes)
        owner[key] = slot = self._file.texture(data, magFilter=LINEAR, minFilter=LINEAR, **sampler)
        if is_webp:
            self._file.json["images"][-1]["mimeType"] = "image/webp"
            texture = self._file.json["textures"][-1]
            texture["extensions"] = {"EXT_texture_webp": {"source": texture.pop("source")}}
        slot["texCoord"] = int(self._random.choice(3, p=[0.75, 0.17, 0.08]))
        if transform := self._transform() if self._chance(0.2) else self._shared_transform:
            slot["extensions"] = {"KHR_texture_transform": transform}
        return True

    def _uv_map(self):
        """It crosses a border of the image. One in three is stretched."""
        stretch = self._between(0.5, 1) if self._chance(1 / 3) else 1
        return 0.15 * np.array([stretch, -1]), self._random.uniform(0.8, 1.2, 2)

    def _transform(self):
        scale = self._between(0.6, 1.5)
        return {
            "offset": self._random.uniform(-0.5, 0.5, 2).tolist(),
            "scale": [scale, self._between(0.6, 1.5) if self._chance(0.5) else scale],
            "rotation": self._between(-1.5, 1.5) if self._chance(0.35) else 0,
        }

    def _waves(self, channels):
        """A smooth image that tiles, from 0.1 to 0.9."""
        steps = [(1, 0), (0, 1), (1, 1), (1, -1)]
        chosen = (steps[index] for index in self._random.integers(4, size=channels))
        waves = [np.sin(a * _X + b * _Y + self._between(0, 6)) for a, b in chosen]
        return 0.5 + 0.4 * np.dstack(waves)

    def _bumps(self):
        normals = np.dstack([self._waves(2) - 0.5, np.full(_X.shape, 1.5)])
        return 0.5 + normals / np.linalg.norm(normals, axis=2, keepdims=True) / 2

    def _color(self, most=1):
        return self._random.uniform(0.05, most, 3).tolist()

    def _between(self, low, high):
        return float(self._random.uniform(low, high))

    def _chance(self, share):
        return bool(self._random.random() < share)


def _webp(codes):
    with tempfile.TemporaryDirectory() as folder:
        path, image = Path(folder, "image.webp"), oiio.ImageBuf(codes)
        image.specmod().attribute("compression", "lossless:70")
        image.specmod().attribute("oiio:UnassociatedAlpha", 1)
        image.write(str(path))
        return path.read_bytes()
