"""Other add-ons work beside this one as they do without it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import bpy
import pytest
from gltf_files import png
from shell_scenes import add_good_and_bad, add_plane, glb_json, save

import gltf_brdf


@pytest.fixture
def enable(scene, monkeypatch):
    """Enables an add-on with these attributes, before or after this one."""
    addons = bpy.context.preferences.addons

    def enable(is_first=True, **attributes):
        monkeypatch.setitem(sys.modules, "other", SimpleNamespace(**attributes))
        if not is_first:
            gltf_brdf.register()
        addons.new().module = "other"
        gltf_brdf.register()

    yield enable
    gltf_brdf.unregister()
    addons.remove(addons["other"])


def export(mode, path, **options):
    bpy.context.scene.gltf_brdf.export_mode = mode
    return bpy.ops.export_scene.gltf(filepath=str(path), **options)


def test_an_export_on_save_runs_once(addon, tmp_path):
    add_plane("Good")
    calls = []

    def export_on_save(*_):
        calls.append(1)
        if len(calls) < 3:
            export("WARN", tmp_path / "auto.glb")

    bpy.app.handlers.save_post.append(export_on_save)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
        assert export_on_save in bpy.app.handlers.save_post
    finally:
        bpy.app.handlers.save_post.remove(export_on_save)
    assert calls == [1]
    assert glb_json(tmp_path / "auto.glb")["materials"]


def test_checking_fires_no_handler(addon):
    add_good_and_bad()
    bpy.context.view_layer.update()
    every = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    lists = {name: one for name, one in every.items() if isinstance(one, list)}
    fired = []
    for name, handlers in lists.items():
        handlers.append(lambda *_, name=name: fired.append(name))
    try:
        assert bpy.ops.gltf_brdf.verify() == {"FINISHED"}
    finally:
        for handlers in lists.values():
            handlers.pop()
    # Blender itself calls these once, after any operator that a script has run.
    assert fired == ["depsgraph_update_pre", "depsgraph_update_post"]


@pytest.mark.parametrize(("mode", "is_first"), [("BLOCK", True), ("FIX", True), ("FIX", False)])
def test_every_hook_sees_the_real_paths_and_at_last_the_real_file(mode, is_first, enable, tmp_path):
    add_good_and_bad() if mode == "FIX" else add_plane("Good")
    seen, delivered = {}, []

    def note(name, settings):
        keys = ("gltf_filepath", "gltf_filedirectory", "gltf_texturedirectory")
        seen.setdefault(name, set()).add(tuple(settings[key] for key in keys))
        if name == "post_export_hook":
            delivered.append(Path(settings["gltf_filepath"]).read_bytes())

    class Extension:
        def __getattr__(self, name):
            return lambda *arguments: note(name, arguments[-1])

    enable(
        is_first,
        glTF2ExportUserExtension=Extension,
        glTF2_pre_export_callback=lambda settings: note("pre", settings),
        glTF2_post_export_callback=lambda settings: note("post", settings),
    )
    model = tmp_path / "model.glb"
    export("OFF", model)
    alone = dict(seen)
    seen.clear()
    model.unlink()
    export(mode, model)
    assert seen == alone
    assert delivered[1] == model.read_bytes()
    assert ("images" in glb_json(model)) == (mode == "FIX")


def test_a_hook_may_write_a_texture_and_send_the_export_elsewhere(enable, tmp_path):
    from io_scene_gltf2.io.com.gltf2_io import Image

    add_plane("Good")
    folder = tmp_path / "elsewhere"

    class Extension:
        def pre_export_hook(self, settings):
            settings["gltf_filepath"] = str(folder / "a.gltf")
            settings["gltf_filedirectory"] = f"{folder}/"
            settings["gltf_texturedirectory"] = f"{folder}/maps"

        def gather_gltf_extensions_hook(self, gltf, settings):
            Path(settings["gltf_texturedirectory"], "light.png").write_bytes(png([[(9, 9, 9)]]))
            gltf.images.append(Image(None, None, None, None, "Light", "maps/light.png"))

    enable(glTF2ExportUserExtension=Extension)
    export("BLOCK", tmp_path / "a.gltf", export_format="GLTF_SEPARATE")
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert left == {
        f"elsewhere{name}" for name in ("", "/a.gltf", "/a.bin", "/maps", "/maps/light.png")
    }
    assert json.loads((folder / "a.gltf").read_text())["images"][0]["uri"] == "maps/light.png"


@pytest.mark.parametrize(
    "options", [{"export_texture_dir": "../maps"}, {"export_keep_originals": True}]
)
def test_a_hook_may_have_the_exporter_gather_a_texture(options, enable, tmp_path):
    from io_scene_gltf2.blender.exp.material.search_node_tree import NodeSocket
    from io_scene_gltf2.blender.exp.material.texture_info import gather_texture_info
    from io_scene_gltf2.io.com.gltf2_io_extensions import Extension

    (tmp_path / "light.png").write_bytes(png([[(9, 9, 9)]]))
    tree = add_plane("Good").node_tree
    image, holder = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexImage", "BsdfToon"))
    image.image = bpy.data.images.load(str(tmp_path / "light.png"))
    tree.links.new(image.outputs[0], holder.inputs[0])

    class Lightmap:
        def gather_material_hook(self, material, _, settings):
            socket = NodeSocket(holder.inputs[0], [tree])
            texture = gather_texture_info(socket, (socket,), settings)[0]
            material.extensions["EXT_light"] = Extension("EXT_light", {"map": texture}, False)

    enable(glTF2ExportUserExtension=Lightmap)
    written = []
    for mode in ("OFF", "BLOCK"):
        folder = tmp_path / mode
        export(mode, folder / "out" / "a.gltf", export_format="GLTF_SEPARATE", **options)
        files = [path for path in folder.rglob("*") if path.is_file()]
        written.append({path.relative_to(folder): path.read_bytes() for path in files})
    assert written[0] == written[1]
    assert b"light.png" in written[0][Path("out/a.gltf")]


ADDON = """
bl_info = {{"name": "Test", "blender": (4, 2, 0)}}
class {}: pass
def register(): pass
def unregister(): pass
"""
ENABLE = """
import bpy, os
for module in ("colliders", "rigging"):
    bpy.ops.preferences.addon_enable(module=module)
bpy.ops.wm.save_userpref()
os._exit(0)
"""


def test_fix_from_a_shell_names_the_addons_that_it_lacks(scene, tmp_path):
    addons = tmp_path / "profile" / "scripts" / "addons"
    (addons / "colliders").mkdir(parents=True)
    (addons / "colliders" / "__init__.py").write_text(ADDON.format("glTF2ExportUserExtension"))
    (addons / "turned_off.py").write_text(ADDON.format("glTF2ExportUserExtension"))
    (addons / "rigging.py").write_text(ADDON.format("Rig"))
    env = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    subprocess.run([sys.executable, "-c", ENABLE], env=env, cwd=tmp_path, check=True)
    add_plane("Good")
    fix = ["-m", "gltf_brdf", "fix", save(tmp_path / "a.blend"), "-o", "a.glb"]

    done = subprocess.run([sys.executable, *fix], env=env, cwd=tmp_path, capture_output=True)

    assert done.returncode == 0
    assert b"these add-ons would add to it: colliders. " in done.stdout + done.stderr
