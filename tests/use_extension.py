"""Installs the zip named on the command line and uses it. test_extension.py runs this."""

import importlib
import sys
from pathlib import Path

import bpy
import pytest
from shell_scenes import add_good_and_bad, glb_json, verdicts

MODULE = "bl_ext.user_default.gltf_brdf"


def export(mode):
    bpy.context.scene.gltf_brdf.export_mode = mode
    path = Path(f"{mode}.glb").absolute()
    bpy.ops.export_scene.gltf(filepath=str(path))
    return glb_json(path)


def are_bundled(*modules):
    """Whether they were loaded from the zip's wheels, and not from this Python's own packages."""
    profile = Path("profile").absolute()
    return all(Path(sys.modules[name].__file__).is_relative_to(profile) for name in modules)


def decoders():
    api, data = importlib.import_module(f"{MODULE}.api"), Path(__file__).with_name("data")
    report = api.verify([data / "ball.draco.glb", data / "ball.meshopt.glb"], html="report.html")
    assert report.exit_status == 0
    ktx2 = importlib.import_module(f"{MODULE}.gltf.codecs.ktx2")
    assert ktx2.decode((data / "dents.etc1s.ktx2").read_bytes()).shape == (128, 128, 4)
    assert are_bundled("DracoPy", "meshopt", "opengl_basisu", "pygltflib", "jinja2", "markupsafe")


def everything():
    add_good_and_bad()
    ops = bpy.ops.gltf_brdf

    ops.verify(json_path="checked.json")
    importlib.import_module(f"{MODULE}.report.html")
    assert are_bundled("jinja2", "markupsafe", "markupsafe._speedups")
    assert verdicts(Path("checked.json")) == {"Bad": "fail", "Good": "pass"}

    assert "images" not in export("OFF")
    assert "images" not in export("WARN")
    with pytest.raises(RuntimeError, match="did not write"):
        export("BLOCK")
    assert not Path("BLOCK.glb").exists()
    assert "images" in export("FIX")

    ops.fix(json_path="fixed.json")
    assert set(verdicts(Path("fixed.json")).values()) == {"pass"}

    ops.bake_lut(size=16, output="lut.exr")
    assert tuple(bpy.data.images["lut.exr"].size) == (16, 16)

    assert "gltf_brdf" not in sys.modules  # All of that was the installed copy.
    bpy.ops.preferences.addon_disable(module=MODULE)
    assert not [name for name in dir(bpy.types) if name.startswith("GLTF_BRDF")]
    bpy.ops.preferences.addon_enable(module=MODULE)


if __name__ == "__main__":
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=sys.argv[1], repo="user_default", enable_on_install=True
    )
    # In a virtual environment Blender puts the wheels last, behind that one's own packages.
    sys.path.sort(key=lambda folder: not Path(folder).is_relative_to(Path("profile").absolute()))
    {"everything": everything, "decoders": decoders}[sys.argv[2]]()
