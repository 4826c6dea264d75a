import os
import tempfile
import zlib
from pathlib import Path

import bpy  # first of all, since bmesh and mathutils exist only after it
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"

EITHER_BLENDER = (
    *("brdf/", "gltf/", "imaging/", "engines/", "bake/"),
    *("verify/test_agreement", "verify/test_files_alone", "verify/test_delivered"),
    *("verify/test_verify_detail", "repair/test_animation", "repair/test_repair_textures"),
    *("repair/test_engine_repairs", "repair/test_repair_cases", "repair/test_repair_sequences"),
)
"""Slow tests that hardly depend on Blender's version. `TEST_HALF` of 0 or 1 runs half of them."""


def pytest_collection_modifyitems(config, items):
    def is_left_to_the_other(item):
        name = item.nodeid.removeprefix("tests/")
        half = str(zlib.crc32(name.encode()) % 2)
        is_shared = name.startswith(EITHER_BLENDER) and not item.get_closest_marker("skipif")
        return is_shared and os.environ.get("TEST_HALF", half) != half

    config.hook.pytest_deselected(items=list(filter(is_left_to_the_other, items)))
    items[:] = [item for item in items if not is_left_to_the_other(item)]


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's test files, which lies beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the third-party test files in ../shared are absent")
    return SHARED


@pytest.fixture
def addon(scene):
    """The add-on, enabled in that file."""
    import gltf_brdf

    gltf_brdf.register()
    yield
    gltf_brdf.unregister()


@pytest.fixture
def scene():
    """An empty scene in a new file."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    return bpy.context.scene


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """The temporary folder of this process and its children."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
