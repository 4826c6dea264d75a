"""What users do without the add-on, and what they do with it inside Blender.

python baselines.py JOB FILE.blend [SIZE]
"""

import sys
import tempfile
import time
from pathlib import Path

import bpy

INPUTS = ("Base Color", "Metallic", "Roughness", "Emission Color")


def export():
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.export_scene.gltf(filepath=str(Path(folder, "out.glb")))


def export_folder():
    for path in sorted(Path(bpy.data.filepath).parent.glob("*.blend")):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        export()


def bake_loop(size):
    """One `object.bake` for each object and input, at one sample, with the others hidden."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples = "CYCLES", 1
    for obj in scene.objects:
        obj.hide_render = True
    start = time.perf_counter()
    for obj in scene.objects:
        obj.hide_render = False
        obj.select_set(True)
        bpy.context.view_layer.objects.active = obj
        tree = obj.active_material.node_tree
        target = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        for name in INPUTS:
            value = tree.nodes["Principled BSDF"].inputs[name].links[0].from_socket
            tree.links.new(value, tree.get_output_node("ALL").inputs["Surface"])
            target.image = bpy.data.images.new(name, int(size), int(size))
            bpy.ops.object.bake(type="EMIT")
        obj.hide_render = True
        obj.select_set(False)
    return time.perf_counter() - start


def our_baking(size):
    """The part of `fix` between its first check and its repaired file, PNG encoding included."""
    from gltf_brdf.engines import engine_of
    from gltf_brdf.repair.options import FixOptions
    from gltf_brdf.repair.plan.permissions import IN_A_FILE
    from gltf_brdf.repair.plan.planner import Planner
    from gltf_brdf.repair.plan.requirements import requirements_of
    from gltf_brdf.repair.stock import export_open_file
    from gltf_brdf.verify.check import check_export
    from gltf_brdf.verify.options import VerifyOptions

    options, fix = VerifyOptions(), FixOptions(size=int(size), textures="png")
    with tempfile.TemporaryDirectory() as folder:
        stock = export_open_file(options, Path(folder))
        check = check_export(stock.document, stock.prober, stock.options, options)
        requirements = {
            c.result.name: requirements_of(c, engine_of(options.target)) for c in check.materials
        }
        start = time.perf_counter()
        planner = Planner(check, options.tolerance, fix, IN_A_FILE)
        planner.plan(requirements)
        planner.edits(weigh=lambda _: 0)
        return time.perf_counter() - start


def operator(name):
    import gltf_brdf

    gltf_brdf.register()
    if name.startswith("bake"):
        bpy.ops.object.select_all(action="SELECT")
        bpy.context.view_layer.objects.active = bpy.context.scene.objects[0]
    getattr(bpy.ops.gltf_brdf, name)()


def validated_export(mode):
    import gltf_brdf

    gltf_brdf.register()
    bpy.context.scene.gltf_brdf.export_mode = mode
    export()


if __name__ == "__main__":
    job, path, *arguments = sys.argv[1:]
    bpy.ops.wm.open_mainfile(filepath=path)
    if seconds := globals()[job](*arguments):
        Path(path).with_suffix(".seconds").write_text(str(seconds))
