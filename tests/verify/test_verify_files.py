"""Files as users really save them give the same results as clean ones."""

import bpy
import numpy as np
import OpenImageIO as oiio
import pytest
from cases import ALBEDO, GREY, material_of
from scenes import dressed, procedural, save

from gltf_brdf.errors import BrdfError
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions


def verify(path, **options):
    (material,) = verify_blend(path, VerifyOptions(**options)).materials
    return material


def write(path, planes, kind):
    assert oiio.ImageBuf(np.dstack(planes).astype(np.float32)).write(str(path), kind)


def palette_png(path):
    import struct
    import zlib

    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    rows = np.c_[np.zeros(64), 255 * GREY[0]].astype(np.uint8)
    colors = np.c_[np.arange(256), np.arange(256)[::-1], np.full(256, 90)].astype(np.uint8)
    header = struct.pack(">IIBBBBB", 64, 64, 8, 3, 0, 0, 0)
    chunks = {
        b"IHDR": header,
        b"PLTE": colors.tobytes(),
        b"IDAT": zlib.compress(rows),
        b"IEND": b"",
    }
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*item) for item in chunks.items()))


IMAGES = {
    "16 bit.png": lambda path: write(path, ALBEDO, "uint16"),
    "grey 100%.PNG": lambda path: write(path, GREY[:1], "uint8"),
    "палитра.png": palette_png,
    "photo.jpg": lambda path: write(path, ALBEDO, "uint8"),
    "web.webp": lambda path: write(path, ALBEDO, "uint8"),
    "scan.tga": lambda path: write(path, ALBEDO, "uint8"),
    "float.exr": lambda path: write(path, ALBEDO, "float"),
}


@pytest.mark.parametrize("name", IMAGES)
@pytest.mark.parametrize("socket", ["Base Color", "Roughness"])
def test_kinds_of_image(scene, tmp_path, name, socket):
    """Whatever the exporter does to the image, the verdict is measured and a failure repairable."""
    IMAGES[name](tmp_path / name)
    image = bpy.data.images.load(str(tmp_path / name))
    if socket == "Roughness":
        image.colorspace_settings.name = "Non-Color"
    dressed(material_of(lambda g: g.bsdf(**{socket: g.out("TexImage", image=image)})))
    path = save(tmp_path / "場面 1%.blend")
    result = fix_blend(path, tmp_path / "out.glb", VerifyOptions(), FixOptions())
    assert result.check.materials[0].verdict == "pass"
    is_changed = (socket == "Roughness" and "grey" not in name) or name == "float.exr"
    assert is_changed or not result.repairs  # glTF takes one channel where Cycles takes luminance


def test_udim_tiles(scene, tmp_path):
    for number, planes in ((1001, ALBEDO), (1002, GREY)):
        write(tmp_path / f"skin.{number}.png", planes, "uint8")
    image = bpy.data.images.load(str(tmp_path / "skin.1001.png"))
    image.source = "TILED"
    if len(image.tiles) < 2:
        image.tiles.new(1002)
    obj = dressed(material_of(lambda g: g.bsdf(Base_Color=g.out("TexImage", image=image))))
    for index, corner in enumerate(obj.data.uv_layers[0].uv):
        corner.vector = [0.1 + 0.8 * x for x in corner.vector]
        corner.vector.x += index // 72  # the upper half of the faces
    assert verify(save(tmp_path / "a.blend")).verdict == "pass"
    (tmp_path / "skin.1002.png").unlink()
    try:
        said = verify(tmp_path / "a.blend").findings[0].message
    except BrdfError as error:  # a missing tile can crash the exporter
        said = str(error)
    assert 'skin.<UDIM>.png", which is missing' in said


@pytest.mark.parametrize(
    ("export_options", "verdict"),
    [
        ({"export_image_format": "WEBP", "export_image_quality": 100}, "pass"),
        ({"export_image_format": "WEBP"}, "pass"),
        ({"export_image_format": "JPEG"}, "pass"),
        ({"export_image_add_webp": True}, "pass"),
        ({"export_draco_mesh_compression_enable": True}, "pass"),
        ({"export_image_format": "WEBP", "export_image_quality": 1}, "fail"),
        ({"export_image_format": "NONE"}, "fail"),
        ({"export_materials": "NONE"}, "fail"),
        ({"export_texcoords": False}, "fail"),
    ],
    ids=str,
)
def test_export_settings(scene, tmp_path, export_options, verdict):
    v, u = np.mgrid[:256, :256] * (2 * np.pi / 256)
    planes = [0.55 + 0.3 * np.sin(phase) for phase in (u, v, u + v)]
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.image(planes, "sRGB").outputs[0])))
    assert verify(save(tmp_path / "a.blend"), export_options=export_options).verdict == verdict


def test_compressed_files_and_edit_mode(scene, tmp_path):
    obj = dressed(material_of(procedural))
    clean = verify(save(tmp_path / "clean.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "clean.blend"))
    obj = bpy.context.view_layer.objects.active = bpy.data.objects["Object"]
    obj.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "editing.blend"), compress=True)
    assert verify((tmp_path / "editing.blend").rename(tmp_path / "EDITING.BLEND")) == clean
