"""Compares the reader and the `sample-viewer` formulas with the Khronos Sample Renderer.

    python benchmarks/viewer.py VIEWER_FOLDER [MODEL.glb|MODEL.gltf ...]

The folder holds render.mjs and its installed npm packages. That script draws a GLB under one
directional light, looking down -Z with an orthographic camera, and saves linear radiance. This one
computes the same picture. Without models it compares spheres of one constant material for each
extension, and a few textured surfaces.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from harness import print_table

from gltf_brdf.brdf.algebra import dot, normalize, vector
from gltf_brdf.brdf.color import linear_to_srgb
from gltf_brdf.brdf.formulas import SAMPLE_VIEWER
from gltf_brdf.brdf.material import Shading, emission
from gltf_brdf.gltf import document, materials, scene
from gltf_brdf.gltf.surface import Points
from gltf_brdf.imaging import raster
from gltf_brdf.imaging.images import png_bytes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from gltf_files import File, grid, material, png, sphere

CELLS = 160
"""The renderer shades in an interpolated frame that is only square on a fine mesh."""

VIEW = vector(0, 0, 1)
FRONT, BEHIND = (0.5, 0.4, 0.77), (0.3, 0.2, -0.93)
RED, GOLD = (0.6, 0.15, 0.1), (0.95, 0.7, 0.3)
COAT = {"clearcoatFactor": 0.8, "clearcoatRoughnessFactor": 0.3}
TINT = {"specularFactor": 0.7, "specularColorFactor": [0.4, 0.8, 1.5]}
FILM = {"iridescenceFactor": 0.7, "iridescenceIor": 1.4, "iridescenceThicknessMaximum": 350}
LEAF = {"diffuseTransmissionFactor": 0.6, "diffuseTransmissionColorFactor": [0.3, 0.8, 0.2]}
VELVET = {"sheenColorFactor": [0.5, 0.6, 0.8], "sheenRoughnessFactor": 0.5}
BRUSHED = {"anisotropyStrength": 0.6, "anisotropyRotation": 1}

CONSTANT = {
    "dielectric": material(RED),
    "metal": material(GOLD, 1),
    "half metal": material(GOLD, 0.5, 0.8),
    "ior": material(RED, ior={"ior": 2.2}),
    "specular": material(RED, specular=TINT),
    "clearcoat": material(RED, clearcoat=COAT),
    "clearcoat with ior": material(RED, clearcoat=COAT, ior={"ior": 1.9}),
    "sheen": material(RED, sheen=VELVET),
    "anisotropy": material(GOLD, 1, anisotropy=BRUSHED),
    "iridescence": material(RED, iridescence=FILM, specular=TINT),
    "iridescent metal": material(GOLD, 1, iridescence=FILM),
    "transmission": material(RED, transmission={"transmissionFactor": 0.8}, ior={"ior": 1.3}),
    "diffuse transmission": material(RED, diffuse_transmission=LEAF),
    "emissive strength": material(RED, emissive_strength={"emissiveStrength": 3}, clearcoat=COAT)
    | {"emissiveFactor": [0.1, 0.2, 0.3]},
    "unlit": material(RED, unlit={}),
}


def textured(file: File) -> dict[str, tuple[dict, dict]]:
    """Meshes and materials that put each way of varying a material to use."""
    y, x = np.mgrid[:16, :16] * np.pi / 8
    colors = file.texture(png(np.dstack([np.sin(x), np.cos(y), np.sin(x + 2 * y)]) * 90 + 140))
    bumps = file.texture(png(np.dstack([np.sin(x), np.sin(x + y), 0 * x + 2]) * 50 + 128))
    moved = {"KHR_texture_transform": {"offset": [0.2, 0.6], "rotation": 0.5, "scale": [1, 2]}}
    painted = material()
    painted["pbrMetallicRoughness"]["baseColorTexture"] = colors | {"extensions": moved}
    flat = grid(4)
    flat["POSITION"] = flat["POSITION"] * 2 - [1, 1, 0]
    brushed = {"anisotropyStrength": 0.8, "anisotropyTexture": bumps}
    ball = sphere(CELLS)
    return {
        "texture transform": (flat, painted),
        "vertex colours": (ball | {"COLOR_0": np.abs(ball["NORMAL"])}, material()),
        "normal map": (ball, material(RED) | {"normalTexture": bumps | {"scale": 0.7}}),
        "normal map, no tangents": (flat, material(RED) | {"normalTexture": bumps}),
        "coat normal": (ball, material(RED, clearcoat=COAT | {"clearcoatNormalTexture": bumps})),
        "anisotropy map": (ball, material(GOLD, 1, anisotropy=brushed)),
    }


def samples(path: Path) -> list[str]:
    """Writes the test surfaces side by side, and returns their names."""
    file = File()
    cases = {name: (sphere(CELLS), body) for name, body in CONSTANT.items()} | textured(file)
    for index, (name, (mesh, body)) in enumerate(cases.items()):
        file.show(mesh, body | {"name": name}, translation=[index % 5 * 2.1, index // 5 * 2.1, 0])
    file.save(path)
    return list(cases)


def at_full_resolution(model: Path, path: Path) -> Path:
    """The model in one file and without mip-maps, which no formula describes."""
    source, file = document.load(model), File()
    file.json = {key: value for key, value in source.json.items() if key != "buffers"}
    views = [bytes(source.view(index)[0]) for index in range(source.count("bufferViews"))]
    for view, data in zip(file.json["bufferViews"], views, strict=True):
        view.update(buffer=0, byteOffset=len(file.binary))
        file.binary += data + b"\0" * (-len(data) % 4)
    for image in file.json.get("images", []):
        if "uri" in image:
            data = source.resource(image.pop("uri"))
            kind = "image/png" if data[1:4] == b"PNG" else "image/jpeg"
            image.update(bufferView=file.view(data), mimeType=kind)
    for texture in file.json.get("textures", []):
        sampler = file.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        mode = sampler.get("magFilter", 9729)
        texture["sampler"] = file.add(
            "samplers", **sampler | {"magFilter": mode, "minFilter": mode}
        )
    return file.save(path)


def visible(
    instances: list[scene.Instance],
    doc: document.Document,
    size: int,
    center: np.ndarray,
    extent: float,
) -> list[tuple[np.ndarray, Points]]:
    """The nearest point under each pixel, as (pixels, points) for each instance."""
    depth, found = np.full(size * size, -np.inf), []
    for instance in instances:
        linear, offset = instance.matrix[:3, :3], instance.matrix[:3, 3]
        world = instance.primitive.attribute("POSITION").T @ linear.T + offset - center
        screen = (world[:, :2] * [1, -1] / extent + 1) * size / 2
        screen = np.round(screen * 16) / 16  # the renderer snaps vertices to this sub-pixel grid
        hits = raster.band(screen[instance.primitive.triangles], size, size)
        points = Points(instance, hits.triangles, hits.weights)
        double_sided = materials.read(doc, instance.primitive.material).double_sided
        drawn = (points.face_normal[2] > 0) | double_sided
        pixels, points = hits.pixels[drawn], points.take(drawn)
        np.maximum.at(depth, pixels, points.position[2])
        found.append((pixels, points))
    return [(p[near], q.take(near)) for p, q in found for near in [q.position[2] == depth[p]]]


def compare(
    viewer: Path, path: Path, light: tuple[float, ...], size: int, picture: Path | None
) -> dict[str, np.ndarray]:
    """Each material's radiance in our picture and the renderer's, at the pixels that count."""
    doc = document.load(path)
    instances = scene.instances(doc, y_up=False, all_scenes=False)
    boxes = np.array([instance.bounds() for instance in instances])
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    center, extent = (low + high) / 2, (high - low)[:2].max() * 0.51
    output = path.with_suffix(".f32")
    command = ["node", viewer / "render.mjs", path, output, f"--size={size}", f"--extent={extent}"]
    vectors = [f"--{n}={','.join(map(str, v))}" for n, v in (("light", light), ("center", center))]
    subprocess.run(command + vectors, check=True)
    theirs = np.fromfile(output, "<f4").reshape(-1, 4).T[:3]

    ours, counted = np.zeros_like(theirs), {}
    for pixels, points in visible(instances, doc, size, center, extent):
        found = materials.read(doc, points.instance.primitive.material)
        p = found.at(points)
        shading = Shading(p, normalize(vector(*light)), VIEW, SAMPLE_VIEWER)
        ours[:, pixels] = shading.reflected + emission(p, VIEW, SAMPLE_VIEWER)
        counts = (dot(p.normal, VIEW) > 0.05) & (p.alpha == 1)  # nothing is blended here
        counted.setdefault(found.name, []).append(pixels[counts])
    if picture:
        panels = np.concatenate(
            [a.reshape(3, size, size) for a in (theirs, ours, 10 * np.abs(ours - theirs))], axis=2
        )
        picture.write_bytes(png_bytes(linear_to_srgb(np.clip(np.nan_to_num(panels), 0, 1))))
    pixels = {name: np.concatenate(parts) for name, parts in counted.items()}
    return {name: np.array([ours[:, at], theirs[:, at]]) for name, at in pixels.items()}


def difference(pairs: Iterable[np.ndarray]) -> str:
    """The mean absolute difference, as a share of the renderer's mean radiance."""
    ours, theirs = np.concatenate(list(pairs), axis=-1)
    return f"{np.abs(ours - theirs).sum(dtype=float) / theirs.sum(dtype=float) * 100:.3f} %"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("viewer", type=Path)
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--size", type=int, default=400)
    parser.add_argument("--pictures", type=Path, help="a folder for theirs | ours | 10 × the gap")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:

        def run(model: Path, light: tuple[float, ...], name: str) -> dict[str, np.ndarray]:
            path = at_full_resolution(model, Path(folder, "model.glb"))
            picture = args.pictures and args.pictures / f"{name}.png"
            return compare(args.viewer, path, light, args.size, picture)

        if args.models:
            rows = [(m.name, difference(run(m, FRONT, m.stem).values())) for m in args.models]
        else:
            path = Path(folder, "samples.glb")
            names = samples(path)
            runs = [run(path, FRONT, "front"), run(path, BEHIND, "behind")]
            rows = [(name, difference(found[name] for found in runs)) for name in names]
    print_table(["Surface", "Mean difference"], rows)


if __name__ == "__main__":
    main()
