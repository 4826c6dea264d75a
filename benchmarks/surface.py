"""Times the surface bake of a textured .glb against Cycles baking the same two maps.

    python benchmarks/surface.py [--size N] [--repeats N] [--alone]

The model is a sphere of 8,000 triangles with four 1024² textures: colour, metal and roughness,
normal and coat normal. Cycles bakes the glTF Specular BRDF and glTF Clearcoat BRDF node groups as
emission, at one sample. `--alone` leaves Cycles out, for sizes at which only memory is of interest.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from harness import GLTF_BRDF, print_ratios, race

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from gltf_files import File, material, png, sphere

LIGHT, VIEW = (0.48, -0.8, 0.36), (0.0, -1.0, 0.0)
MAPS = ("specular", "clearcoat")
INPUTS = {
    "specular": {name: name for name in ("Base Color", "Metallic", "Roughness", "Normal")},
    "clearcoat": {
        "Clearcoat": "Coat Weight",
        "Clearcoat Roughness": "Coat Roughness",
        "Normal": "Coat Normal",
    },
}
"""The sockets of each node group, and those of the imported Principled BSDF that feed them."""


def write_model(path: Path) -> None:
    file = File()
    y, x = np.mgrid[:1024, :1024] * np.pi / 32

    def waves(amplitude: int, middle: tuple[int, int, int], turn: int) -> dict:
        channels = np.dstack([np.sin(x + turn * y), np.cos(y - turn * x), np.sin(x) * np.sin(y)])
        return file.texture(png(channels * amplitude + middle))

    coat = {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.3}
    coat["clearcoatNormalTexture"] = waves(10, (128, 128, 245), 0)
    body = material(metallic=1, roughness=1, clearcoat=coat)
    body["pbrMetallicRoughness"]["baseColorTexture"] = waves(60, (180, 120, 80), 1)
    body["pbrMetallicRoughness"]["metallicRoughnessTexture"] = waves(50, (128, 128, 128), 2)
    body["normalTexture"] = waves(20, (128, 128, 235), 1)
    file.show(sphere(64) | {"TANGENT": None}, body, name="Ball")
    file.save(path)


def bake_in_cycles(model: Path, size: int) -> None:
    """Writes the two maps beside the model, and the seconds that the two bake calls took."""
    import bpy

    from gltf_brdf.nodes import CLEARCOAT_BRDF, SPECULAR_BRDF, ensure_group

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(model))
    scene, tree = bpy.context.scene, bpy.context.object.active_material.node_tree
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.exr_codec = "NONE"
    seconds = 0.0
    for name, group in zip(MAPS, (SPECULAR_BRDF, CLEARCOAT_BRDF), strict=True):
        node = tree.nodes.new("ShaderNodeGroup")
        node.node_tree = ensure_group(group)
        node.inputs["Light"].default_value, node.inputs["View"].default_value = LIGHT, VIEW
        for own, theirs in INPUTS[name].items():
            socket = tree.nodes["Principled BSDF"].inputs[theirs]
            if socket.is_linked:
                tree.links.new(socket.links[0].from_socket, node.inputs[own])
            else:
                node.inputs[own].default_value = socket.default_value
        tree.links.new(node.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
        target = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        target.image = bpy.data.images.new(name, size, size, float_buffer=True)
        start = time.perf_counter()
        bpy.ops.object.bake(type="EMIT")
        seconds += time.perf_counter() - start
        target.image.save_render(str(model.with_name(f"cycles_{name}.exr")))
    with model.with_name("seconds").open("a") as log:
        print(seconds, file=log)


def difference(folder: Path, name: str) -> float:
    """The mean absolute difference between the two bakes, as a share of the mean.

    It leaves out the rows at the poles, where half the triangles have no area and margins differ.
    """
    ours, theirs = (
        oiio.ImageBuf(str(folder / f"{who}_{name}.exr")).get_pixels(oiio.FLOAT)[..., :3]
        for who in ("Ball", "cycles")
    )
    rows = slice(len(ours) // 64, -len(ours) // 64)
    return np.abs(ours - theirs)[rows].sum(dtype=float) / theirs[rows].sum(dtype=float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--in-cycles", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.in_cycles:
        bake_in_cycles(args.in_cycles, args.size)
        return

    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), f"--size={args.size}"
        write_model(model := folder / "model.glb")
        light, view = (",".join(map(str, direction)) for direction in (LIGHT, VIEW))
        ours = [*GLTF_BRDF, "bake", "surface", model, "-o", folder, size]
        commands = (
            {} if args.alone else {"Cycles": [sys.executable, __file__, "--in-cycles", model, size]}
        )
        commands["bake surface"] = [*ours, "--light", light, "--view", view]
        runs = race(commands, args.repeats)
        print_ratios(runs)
        if not args.alone:
            baking = min(map(float, (folder / "seconds").read_text().split()))
            share = runs["bake surface"].seconds / baking
            print(f"Cycles' two bake calls alone: {baking:.2f} s. Ours is {share:.2f} of that.")
            print("Difference:", ", ".join(f"{m} {difference(folder, m):.3%}" for m in MAPS))


if __name__ == "__main__":
    main()
