"""Enabling and disabling, and the zip installed into a clean profile."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import bpy
import pytest

import gltf_brdf

TESTS = Path(__file__).parent


def registered():
    """Every place where an add-on can leave something."""
    import io_scene_gltf2

    handlers = [h for event in bpy.app.handlers if isinstance(event, list) for h in event]
    return {
        "types": [name for name in dir(bpy.types) if name.startswith("GLTF_BRDF")],
        "handlers": [h for h in handlers if h.__module__.startswith("gltf_brdf")],
        "properties": [hasattr(t, "gltf_brdf") for t in (bpy.types.Scene, bpy.types.WindowManager)],
        "add-ons": bpy.context.preferences.addons.keys(),
        "export panels": list(io_scene_gltf2.exporter_extension_layout_draw),
    }


def test_registering_twice_and_unregistering_leaves_nothing(scene):
    gltf_brdf.unregister()
    before = registered()
    gltf_brdf.register()
    gltf_brdf.register()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    assert all(found != before[place] for place, found in registered().items())
    gltf_brdf.unregister()
    gltf_brdf.unregister()
    assert registered() == before


def test_a_script_that_never_unregisters_exits_cleanly():
    code = "import gltf_brdf; gltf_brdf.register()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def build(folder, platform):
    """Building it validates it too."""
    command = [sys.executable, TESTS.parent / "tools" / "build_extension.py", "-o", folder]
    done = subprocess.run([*command, "--platform", platform], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "not validated" not in done.stdout
    (path,) = folder.iterdir()
    return path


def use(extension, how, folder):
    done = subprocess.run(
        [sys.executable, TESTS / "use_extension.py", extension, how],
        cwd=folder,
        env=os.environ | {"BLENDER_USER_RESOURCES": str(folder / "profile")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    return build(tmp_path_factory.mktemp("dist"), "any")


def test_the_zip_holds_the_package_and_wheels_for_any_platform(extension):
    names = zipfile.ZipFile(extension).namelist()
    wheels = [name for name in names if name.startswith("wheels/")]
    assert any("pygltflib" in name for name in wheels)
    native = [name for name in wheels if not name.endswith("-none-any.whl")]
    assert native == [name for name in wheels if "markupsafe" in name]  # it publishes no other
    for python in ("cp311", "cp313"):
        for platform in ("manylinux_2_28_x86_64", "macosx_11_0_arm64", "win_amd64", "win_arm64"):
            assert any(python in name and platform in name for name in native)
    assert not any(name.startswith(("tests/", "tools/", "docs/")) for name in names)


def test_the_installed_extension_verifies_exports_fixes_and_bakes(extension, tmp_path):
    use(extension, "everything", tmp_path)


@pytest.mark.skipif(
    sysconfig.get_platform() != "linux-x86_64", reason="it installs the zip for Linux on x64"
)
def test_the_zip_for_a_platform_brings_the_decoders(tmp_path):
    use(build(tmp_path / "dist", "linux-x64"), "decoders", tmp_path)
