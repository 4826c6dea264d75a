"""Installs the zip named on the command line and uses it. test_extension.py runs this."""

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


def main(zip_path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=zip_path, repo="user_default", enable_on_install=True
    )
    add_good_and_bad()
    ops = bpy.ops.gltf_brdf

    ops.verify(json_path="checked.json")
    assert verdicts(Path("checked.json")) == {"Bad": "fail", "Good": "pass"}

    assert "images" not in export("OFF")
    assert "images" not in export("WARN")
    with pytest.raises(RuntimeError, match="wrote no file"):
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
    main(sys.argv[1])
