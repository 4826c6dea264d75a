"""A plan carried out in a file changes what it names, and nothing else."""

import json

import numpy as np
import pytest
from gltf_files import QUAD, File, grid, material, png

from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import accessors, images
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.gltf.textures import Sampler, Transform
from gltf_brdf.repair import into_file
from gltf_brdf.repair.edits import (
    Division,
    Image,
    MaterialEdit,
    MeshEdit,
    Plan,
    SurfaceEdit,
    TextureInfo,
    Value,
)

RED, GREEN, BLUE = (png([[color]]) for color in np.eye(3, dtype=int) * 255)
BAKED = Image("Baked", BLUE, "image/png", (1, 1))
WEBP = Image("Small", b"RIFF\0\0\0\0WEBPVP8L", "image/webp", (1, 1))


def edit(base=0, **values):
    values = {field: v if isinstance(v, Value) else Value(v) for field, v in values.items()}
    return MaterialEdit("M", "M", base, values)


def painted(base=0, image=BAKED, **placing):
    texture = TextureInfo(image, **placing)
    return edit(base, base_color=Value((1, 1, 1), texture), alpha=Value(1, texture))


def on(node, *edits, mesh=None, address=(0, 0)):
    return SurfaceEdit(node, address, (), {e.base: e for e in edits}, mesh)


def textured(file, data):
    return {"pbrMetallicRoughness": {"baseColorTexture": file.texture(data)}}


def shown_image(document, index):
    slot = document.json["materials"][index]["pbrMetallicRoughness"]["baseColorTexture"]
    return bytes(images.encoded(document, images.source(document, slot["index"])))


def at_corners(document, name, instance=0):
    primitive = instances(document)[instance].primitive
    return primitive.attribute(name)[:, primitive.triangles]


@pytest.fixture
def carry_out(tmp_path):
    def run(file, *surfaces, name="out.glb", **more):
        source = load(file.save(tmp_path / "stock.glb"))
        return load(into_file.write(source, Plan(surfaces, **more), tmp_path / name)[0])

    return run


def test_an_empty_plan_keeps_everything(carry_out):
    file = File()
    file.show(material=textured(file, RED), name="Nöde", extras={"extensions": "mine"})
    file.texture(GREEN)  # unused from the start
    file.json["asset"] |= {"copyright": "Me", "extras": "text"}
    file.json |= {"extensionsUsed": ["KHR_mesh_quantization"], "unknown": [1]}
    for view in file.json["bufferViews"][:1]:
        del view["byteOffset"]
    out = carry_out(file)
    assert {**out.json, "buffers": 0} == {**file.json, "buffers": 0}
    assert out.buffer(0) == file.binary


def test_defaults_and_idle_extensions_are_left_out(carry_out):
    file = File()
    coat = {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.3}
    file.show(material=material(clearcoat=coat, ior={"ior": 2}) | {"extras": {"id": 7}})
    file.json["extensionsUsed"] = ["KHR_materials_clearcoat", "KHR_materials_ior"]
    change = edit(clearcoat=0, ior=1.5, roughness=1, sheen_color=np.float32([0.1, 0, 0]))
    out = carry_out(file, on(0, change)).json
    assert out["extensionsUsed"] == ["KHR_materials_sheen"]
    assert out["materials"] == [
        {
            "name": "M",
            "extras": {"id": 7},
            "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 1], "metallicFactor": 0},
            "extensions": {"KHR_materials_sheen": {"sheenColorFactor": [0.1, 0, 0]}},
        }
    ]


def test_a_new_texture_takes_the_place_of_the_old(carry_out):
    file = File()
    file.show(material=textured(file, RED))
    file.show(material=textured(file, GREEN))
    change = painted(transform=Transform(scale=(2, 3)), sampler=Sampler((33071, 10497), True))
    out = carry_out(file, on(0, change))
    assert [shown_image(out, n) for n in (0, 1)] == [BLUE, GREEN]
    assert [out.count(kind) for kind in ("images", "textures", "samplers")] == [2, 2, 2]
    assert RED not in bytes(out.buffer(0))
    assert out.json["extensionsRequired"] == ["KHR_texture_transform"]
    assert out.json["textures"][1] == file.json["textures"][1]
    assert out.json["samplers"][0] == {"magFilter": 9728, "minFilter": 9984, "wrapS": 33071}


def test_what_an_unknown_extension_may_point_to_keeps_its_index(carry_out):
    file = File()
    file.show(material=textured(file, RED))
    file.show(material={"extensions": {"ACME_toon": {"ramp": file.texture(GREEN)}}})
    out = carry_out(file, on(0, painted()))
    assert bytes(images.encoded(out, images.source(out, 1))) == GREEN
    assert shown_image(out, 0) == BLUE
    assert RED not in bytes(out.buffer(0))


def test_webp_is_required_only_while_it_is_used(carry_out, tmp_path):
    file = File()
    file.show(material=textured(file, RED))
    out = carry_out(file, images={0: WEBP})
    assert out.json["extensionsRequired"] == out.json["extensionsUsed"] == ["EXT_texture_webp"]
    assert "source" not in out.json["textures"][0]
    back = load(into_file.write(out, Plan(images={0: BAKED}), tmp_path / "back.glb")[0])
    assert not {"extensionsUsed", "extensionsRequired"} & back.json.keys()
    assert shown_image(back, 0) == BLUE


def test_a_mesh_is_copied_only_where_its_nodes_differ(carry_out):
    file = File()
    file.show(material=material())
    for _ in range(3):
        file.root(mesh=0)
    rough, smooth = edit(roughness=0.9), edit(roughness=0.1)
    out = carry_out(file, on(0, rough), on(1, smooth), on(2, rough)).json
    assert [node["mesh"] for node in out["nodes"]] == [1, 2, 1, 0]
    worn = [out["materials"][mesh["primitives"][0]["material"]] for mesh in out["meshes"]]
    assert [m["pbrMetallicRoughness"]["roughnessFactor"] for m in worn] == [0.5, 0.9, 0.1]
    assert out["accessors"] == file.json["accessors"]


def test_variants_and_animations_follow_their_material(carry_out):
    file = File()
    variants = {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}
    file.root(mesh=file.mesh(material=file.add("materials"), extensions=variants))
    file.root(mesh=0)
    file.add("materials", **material(ior={"ior": 2}))
    path = "/materials/{}/extensions/KHR_materials_ior/ior"
    target = {"extensions": {"KHR_animation_pointer": {"pointer": path.format(1)}}}
    keys = {"input": file.accessor([0, 1]), "output": file.accessor([1, 2])}
    file.add("animations", channels=[{"sampler": 0, "target": target}], samplers=[keys])

    out = carry_out(file, on(0, edit(1, ior=1.5)), on(1, edit(1, metallic=1)))
    assert [(i.primitive.material, i.primitive.variants) for i in instances(out)] == [
        (0, (1,)),
        (0, (2,)),
    ]
    channels = out.json["animations"][0]["channels"]
    pointers = [c["target"]["extensions"]["KHR_animation_pointer"]["pointer"] for c in channels]
    assert pointers == [path.format(1), path.format(2)]
    assert out.json["materials"][1]["extensions"] == {"KHR_materials_ior": {}}


def test_vertices_split_only_at_seams_and_take_their_morph_targets_along(carry_out):
    file = File()
    lift = np.outer(range(4), [0, 0, 1])
    file.root(mesh=file.mesh(targets=[{"POSITION": file.accessor(lift)}]), weights=[1])
    stock = carry_out(file)
    uvs = at_corners(stock, "TEXCOORD_0") / 2
    whole = carry_out(file, on(0, mesh=MeshEdit({"TEXCOORD_1": uvs})))
    assert whole.json["accessors"][:-1] == file.json["accessors"]
    assert whole.json["accessors"][-1]["componentType"] == 5123

    uvs[:, 1, 0] += 3
    split = carry_out(file, on(0, mesh=MeshEdit({"TEXCOORD_1": uvs})))
    assert instances(split)[0].primitive.attribute("POSITION").shape == (3, 5)
    assert np.array_equal(at_corners(split, "TEXCOORD_1"), uvs)
    for name in ("POSITION", "NORMAL", "TEXCOORD_0"):
        assert np.array_equal(at_corners(split, name), at_corners(stock, name))
    assert split.count("accessors") == len(file.json["accessors"]) + 1


def test_a_division_blends_every_attribute(carry_out):
    file = File()
    skin = {
        "JOINTS_0": file.accessor(
            [[1, 2, 0, 0], [3, 0, 0, 0], [2, 4, 0, 0], [5, 0, 0, 0]], "uint8"
        ),
        "WEIGHTS_0": [[0.5, 0.5, 0, 0], [1, 0, 0, 0], [0.75, 0.25, 0, 0], [1, 0, 0, 0]],
        "NORMAL": [[0.6, 0, 0.8], [0, 0, 1], [-0.6, 0, 0.8], [0, 0, 1]],
    }
    file.show(QUAD | skin)
    a, b, c = np.eye(3)
    halves = [[a, b, (a + c) / 2], [(a + c) / 2, b, c], [a, (a + b) / 2, c], [(a + b) / 2, b, c]]
    division = Division(np.array([0, 0, 1, 1]), np.transpose(halves, (2, 0, 1)))
    primitive = instances(carry_out(file, on(0, mesh=MeshEdit(division=division))))[0].primitive
    assert primitive.attribute("POSITION").shape == (3, 5)
    middle = {name: primitive.attribute(name)[:, 2].tolist() for name in ("POSITION", *skin)}
    assert middle == {
        "POSITION": [0.5, 0.5, 0],
        "NORMAL": [0, 0, 1],
        "JOINTS_0": [2, 1, 4, 0],
        "WEIGHTS_0": [0.625, 0.25, 0.125, 0],
    }


def test_sets_stay_numbered_without_a_gap(carry_out):
    file = File()
    file.show(grid(1) | {"COLOR_0": [[1, 0, 0]] * 4, "COLOR_1": [[0, 1, 0]] * 4})
    out = carry_out(file, on(0, mesh=MeshEdit(removed=("COLOR_0",))))
    assert np.all(at_corners(out, "COLOR_0") == 1)
    assert np.all(at_corners(out, "COLOR_1").T == [0, 1, 0])


@pytest.mark.parametrize("kind", ["gt-draco", "gt-draco-sequential", "gt-meshopt", "pack-cc"])
def test_compressed_geometry_survives(shared, tmp_path, kind):
    stock = load(shared / "data" / "delivered" / f"rich.{kind}.glb")
    first = instances(stock)[0]
    count = len(first.primitive.triangles)
    uvs = np.float32(np.indices((count, 3)))  # each corner's own number
    surface = on(first.node, mesh=MeshEdit({"TEXCOORD_1": uvs}), address=first.primitive.address)
    out = load(into_file.write(stock, Plan((surface,)), tmp_path / "out.glb")[0])

    assert out.json["extensionsRequired"] == stock.json["extensionsRequired"]
    triangle, corner = at_corners(out, "TEXCOORD_1").round().astype(int)
    assert len(np.unique(triangle)) == count
    for name in stock.json["meshes"][0]["primitives"][0]["attributes"].keys() - {"TEXCOORD_1"}:
        expected = at_corners(stock, name)[:, triangle, corner]
        assert at_corners(out, name) == pytest.approx(
            expected, abs=2e-3 if name == "NORMAL" else 2e-5
        )


def test_a_gltf_steps_aside_from_protected_files(tmp_path):
    file = File()
    file.show(material=textured(file, RED))
    file.json["images"][0]["name"] = "wood"
    stock, source = load(file.save(tmp_path / "stock.glb")), tmp_path / "maps" / "WOOD.png"
    source.parent.mkdir()
    source.write_bytes(GREEN)
    protected = [source, tmp_path / "a b.bin"]

    written = into_file.write(stock, Plan(), tmp_path / "a b.gltf", "maps", protected)
    names = [path.relative_to(tmp_path).as_posix() for path in written]
    assert names == ["a b.gltf", "maps/wood.2.png", "a b.2.bin"]
    assert source.read_bytes() == GREEN
    out = load(written[0])
    assert shown_image(out, 0) == RED
    assert accessors.floats(out, 0).T.tolist() == QUAD["POSITION"]

    outside = into_file.write(stock, Plan(), tmp_path / "c.gltf", "../elsewhere")
    assert outside[1] == tmp_path / "c_textures" / "wood.png"
    with pytest.raises(BrdfError, match="would overwrite"):
        into_file.write(stock, Plan(), tmp_path / "c.gltf", protected=outside)


def test_an_embedded_gltf_stays_one_file(tmp_path):
    file = File()
    file.show(material=textured(file, RED))
    (tmp_path / "stock.gltf").write_text(file.gltf())
    plan = Plan((on(0, painted()),))
    (path,) = into_file.write(load(tmp_path / "stock.gltf"), plan, tmp_path / "out.gltf")
    assert json.loads(path.read_text())["buffers"][0]["uri"].startswith("data:")
    assert shown_image(load(path), 0) == BLUE


@pytest.mark.parametrize("named", [None, 0, 2])
def test_textures_keep_their_indices_and_any_that_extras_name_stays(named, carry_out):
    file = File()
    for data in (RED, GREEN, BLUE):
        file.root(mesh=file.mesh(material=file.add("materials", **textured(file, data))))
    file.json["materials"][1]["extras"] = {"detail": {"index": named}}

    out = carry_out(file, on(0, edit(0, base_color=(1, 0, 0))))

    shown = [bytes(images.encoded(out, images.source(out, index))) for index in range(3)]
    assert shown[1:] == [GREEN, BLUE]
    assert out.json["materials"][1:] == file.json["materials"][1:]
    assert (shown[0] == RED, out.count("images")) == (
        (True, 3) if named == 0 else (False, 3 if named else 2)
    )
