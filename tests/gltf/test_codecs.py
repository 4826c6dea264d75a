"""Compressed files give back what their makers were given, and damaged ones a clear error."""

import io
import json
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from gltf_files import File, sphere
from hypothesis import given, settings
from hypothesis import strategies as st
from test_gltf_faults import NUMBERS, OTHERS, places, read_everything, read_or_refuse

from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import document, images, scene
from gltf_brdf.gltf.codecs import draco, meshopt, plain
from gltf_brdf.gltf.codecs.library import CodecError

DATA = Path(__file__).parents[1] / "data"


def with_image(data, extension="KHR_texture_basisu"):
    file = File()
    file.show(material={"normalTexture": file.texture(data)})
    file.json["textures"][0] = {"extensions": {extension: {"source": 0}}}
    file.json["extensionsRequired"] = [extension]
    return file.glb()


FILES = {name: (DATA / f"ball.{name}.glb").read_bytes() for name in ("draco", "meshopt")}
FILES |= {n: with_image((DATA / f"dents.{n}.ktx2").read_bytes()) for n in ("etc1s", "uastc")}


def split(glb):
    """Its JSON, and where its binary chunk starts."""
    (length,) = struct.unpack_from("<I", glb, 12)
    return json.loads(glb[20 : 20 + length]), 28 + length


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("codecs") / "test.glb"
    for data in FILES.values():  # imports stay out of the memory figures
        path.write_bytes(data)
        read_everything(path)
    return path


@pytest.mark.parametrize("name", ["draco", "meshopt"])
def test_geometry_is_the_unit_sphere_that_was_compressed(name):
    (instance,) = scene.instances(document.load(DATA / f"ball.{name}.glb"), y_up=False)
    ball, positions, given = instance.primitive, instance.positions(), sphere(8)
    assert np.linalg.norm(positions, axis=0) == pytest.approx(1, abs=1e-3)
    assert ball.attribute("NORMAL") == pytest.approx(positions, abs=0.02)
    assert ball.attribute("COLOR_0")[:3] == pytest.approx(np.abs(positions), abs=0.02)
    u, v = ball.attribute("TEXCOORD_0") * [[2 * np.pi], [np.pi]]
    assert -np.cos(v) == pytest.approx(-positions[1], abs=0.01)
    assert ball.attribute("TANGENT")[0] == pytest.approx(-np.cos(u), abs=0.02)
    a, b, c = given["POSITION"][given["indices"].reshape(-1, 3).T]
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    assert instance.area == pytest.approx(area, rel=1e-3)
    assert 2 / 2**14 <= instance.grid * 1.01 < 0.01


@pytest.mark.parametrize(("name", "codes"), [("etc1s", 8), ("uastc", 2)])
def test_ktx2_is_close_to_the_image_that_was_encoded(path, name, codes):
    path.write_bytes(FILES[name])
    file, original = document.load(path), plain.decode((DATA / "dents.png").read_bytes())
    assert (images.size(file, 0), images.is_lossy(file, 0)) == ((128, 128), True)
    assert np.abs(images.texels(file, 0)[..., :3] - original[..., :3].astype(int)).mean() < codes


def test_avif(path):
    pillow = pytest.importorskip("PIL.Image", reason="AVIF needs the optional Pillow")
    data = io.BytesIO()
    pillow.new("RGB", (16, 8), (200, 100, 50)).save(data, "AVIF")
    path.write_bytes(with_image(data.getvalue(), "EXT_texture_avif"))
    assert images.texels(document.load(path), 0)[4, 4] == pytest.approx([200, 100, 50, 255], abs=3)
    path.write_bytes(with_image(data.getvalue()[:-20], "EXT_texture_avif"))
    with pytest.raises(BrdfError, match="damaged AVIF"):
        read_everything(path)


@pytest.mark.parametrize(
    ("data", "module", "remedy"),
    [
        (FILES["draco"], "DracoPy", "zip for your platform"),
        (FILES["meshopt"], "meshopt", "zip for your platform"),
        (FILES["etc1s"], "opengl_basisu", "zip for your platform"),
        (with_image(b"\0\0\0\x1cftypavif", "EXT_texture_avif"), "PIL.AvifImagePlugin", "avif]"),
    ],
    ids=["draco", "meshopt", "ktx2", "avif"],
)
def test_a_missing_decoder_is_named(path, monkeypatch, data, module, remedy):
    monkeypatch.setitem(sys.modules, module, None)
    path.write_bytes(data)
    with pytest.raises(BrdfError, match=f"{module}.* is missing: .*{remedy}"):
        read_everything(path)


@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=80)
@given(start=st.integers(0, 120) | st.integers(0, 4000), junk=st.binary(min_size=1, max_size=4))
def test_any_bytes_in_the_compressed_data(path, name, start, junk):
    data = bytearray(FILES[name])
    binary = split(data)[1]
    start = binary + start % (len(data) - binary - 4)
    data[start : start + len(junk)] = junk
    path.write_bytes(data)
    read_or_refuse(path)


@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
@pytest.mark.parametrize("name", ["draco", "meshopt"])
@settings(max_examples=150)
@given(choose=st.data(), value=st.sampled_from(NUMBERS + OTHERS))
def test_any_value_in_any_place(path, name, choose, value):
    file = File()
    file.json, binary = split(FILES[name])
    file.binary = FILES[name][binary:]
    *way, key = choose.draw(st.sampled_from(list(places(file.json))))
    owner = file.json
    for step in way:
        owner = owner[step]
    owner[key] = value
    read_or_refuse(file.save(path))


def test_sizes_that_a_few_bytes_claim_are_refused(path):
    with pytest.raises(CodecError, match="more than"):
        draco.decode(b"DRACO\2\2\1\0\0\0" + b"\xff\xff\xff\xff\x07" * 2, {})
    with pytest.raises(CodecError, match="more than"):
        meshopt.decode(bytes(64), 2**31, 4, "ATTRIBUTES", "NONE")
    with pytest.raises(CodecError, match="too short"):
        meshopt.decode(bytes(64), 2**24, 4, "ATTRIBUTES", "NONE")
    image = bytearray((DATA / "dents.etc1s.ktx2").read_bytes())
    struct.pack_into("<II", image, 20, 30000, 30000)
    path.write_bytes(with_image(bytes(image)))
    with pytest.raises(BrdfError, match="limit is 16384"):
        read_everything(path)
