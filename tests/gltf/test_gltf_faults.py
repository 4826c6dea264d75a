"""Damaged files give one clear line, in little memory, and never a traceback."""

import tracemalloc

import numpy as np
import pytest
from damaged_files import NUMBERS, OTHERS, SOUND, TEXELS, changed, places
from gltf_files import File, png
from hypothesis import given, settings
from hypothesis import strategies as st

from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import document, materials, scene, surface

MEMORY_CAP = 50e6


def read_everything(path):
    doc = document.load(path)
    for instance in scene.instances(doc, all_scenes=False):
        points = surface.scatter(instance, 8)
        assert np.isfinite(instance.bounds()).all()
        assert np.isfinite(points.position).all()
        materials.read(doc, instance.primitive.material).at(points)


def read_or_refuse(path):
    tracemalloc.start()
    try:
        read_everything(path)
    except BrdfError as error:
        assert path.name in str(error)
        assert "\n" not in str(error)
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < MEMORY_CAP


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "test.glb"
    read_everything(SOUND.save(path))  # it is sound, and imports stay out of the memory figures
    return path


@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
@settings(max_examples=400)
@given(place=st.sampled_from(list(places(SOUND.json))), value=st.sampled_from(NUMBERS + OTHERS))
def test_any_value_in_any_place(path, place, value):
    read_or_refuse(changed(SOUND, place, value).save(path))


@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
@settings(max_examples=150)
@given(
    start=st.integers(0, 20) | st.integers(-len(SOUND.binary), -5),
    junk=st.sampled_from([b"\xff" * 4, b"\x7f" * 4]) | st.binary(min_size=1, max_size=4),
)
def test_any_bytes_in_the_header_or_the_data(path, start, junk):
    data = bytearray(SOUND.glb())
    data[start : start + len(junk)] = junk
    path.write_bytes(data)
    read_or_refuse(path)


@given(length=st.integers(0, len(SOUND.glb()) - 1))
def test_a_truncated_file_is_refused(path, length):
    path.write_bytes(SOUND.glb()[:length])
    with pytest.raises(BrdfError, match=r"truncated|not a glTF file"):
        document.load(path)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (("nodes", 0, "children"), [1], "cycle"),
        (("nodes", 0, "children"), [0], "two parents"),
        (("nodes", 0, "mesh"), 7, r"meshes\[7\] is used but does not exist"),
        (("nodes", 0, "rotation"), [0, 0, 1], "must have 4 numbers"),
        (("nodes", 0, "rotation", 0), float("nan"), "finite number"),
        (("accessors", 0, "count"), 10**12, "past the end"),
        (("accessors", 0), {"count": 10**12, "type": "VEC3", "componentType": 5126}, "no data"),
        (("bufferViews", 0, "byteOffset"), 10**6, "past the end"),
        (("materials", 0, "pbrMetallicRoughness", "roughnessFactor"), "0.5", "roughnessFactor"),
        (("images", 0), {"uri": "lost.png"}, "cannot read 'lost.png'"),
        (("asset", "version"), "1.0", "version '1.0'"),
        (("extensionsRequired", 0), "ACME_holograms", "requires the extension 'ACME_holograms'"),
    ],
)
def test_the_message_names_the_cause(path, place, value, cause):
    with pytest.raises(BrdfError, match=cause):
        read_everything(changed(SOUND, place, value).save(path))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (png(TEXELS, size=(17000, 17000)), "limit is 16384"),
        (png(TEXELS, size=(2**30, 2**30)), "too large"),
        (png(TEXELS, size=(64, 64)), "damaged"),
        (png(TEXELS)[:45], "damaged"),
        (b"P5 1 1 255 x", "not a PNG"),
    ],
    ids=["huge", "absurd", "short", "cut", "foreign"],
)
def test_bad_images(path, image, cause):
    file = File()
    file.show(material={"normalTexture": file.texture(image)})
    with pytest.raises(BrdfError, match=cause):
        read_everything(file.save(path))


@pytest.mark.parametrize(
    "data", [b"BLENDER-v405", b"\x89PNG\r\n", b"[]", b"{}", b"[" * 100_000], ids=len
)
def test_foreign_files(path, data):
    path.write_bytes(data)
    with pytest.raises(BrdfError, match="not a glTF file"):
        document.load(path)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "lost.glb", tmp_path):
        with pytest.raises(BrdfError, match="cannot read"):
            document.load(path)
