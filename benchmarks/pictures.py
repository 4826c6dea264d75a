"""What the pictures of an HTML report add to `verify`: `python benchmarks/pictures.py [N...]`.

Each scene has N balls with a material each, and every second material is procedural.
"""

import sys
import tempfile
from pathlib import Path

import bpy
from harness import GLTF_BRDF, print_ratios, race

from gltf_brdf.probe.cycles.portal import new_material


def build(path: Path, count: int) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_uv_sphere_add()
    ball = bpy.context.object.data
    ball.shade_smooth()
    bpy.data.objects.remove(bpy.context.object)
    for index in range(count):
        material = new_material(f"Material {index}")
        tree = material.node_tree
        surface = tree.nodes.new("ShaderNodeBsdfPrincipled")
        surface.inputs["Roughness"].default_value = 0.2 + 0.6 * index / count
        tree.links.new(surface.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
        if index % 2 == 0:
            noise = tree.nodes.new("ShaderNodeTexNoise")
            tree.links.new(noise.outputs["Color"], surface.inputs["Base Color"])
        obj = bpy.data.objects.new(f"Ball {index}", ball.copy())
        obj.location = 3 * (index % 25), 3 * (index // 25), 0
        obj.data.materials.append(material)
        bpy.context.scene.collection.objects.link(obj)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def main(counts: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count in counts:
            scene, page = Path(folder, f"{count}.blend"), Path(folder, f"{count}.html")
            build(scene, count)
            plain = [*GLTF_BRDF, "verify", scene]
            commands = {f"verify, {count} materials": plain, "--html": [*plain, "--html", page]}
            runs = race(commands, repeats=3 if count < 100 else 1, statuses=(1,))
            print_ratios(runs, page={"--html": f"{page.stat().st_size / 1e6:.1f} MB"})


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [1, 500])
