"""glTF files without a .blend: alone, and one against another."""

import math
import subprocess
import sys

import numpy as np
import pytest
from damaged_files import NUMBERS, OTHERS, SOUND, changed, places
from gltf_files import QUAD, File, grid, material, png, sphere
from hypothesis import given, settings
from hypothesis import strategies as st
from optimiser import optimised

from gltf_brdf import api
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf.primitive import Primitive
from gltf_brdf.gltf.scene import Instance
from gltf_brdf.imaging.formats import Format, encode
from gltf_brdf.verify.match.nearest import Geometry

Y, X = np.mgrid[:64, :64]
CHECKS = np.where(((X // 4 + Y // 4) % 2)[..., None], (220, 30, 30), (30, 30, 220))
SPEC_GLOSS = "KHR_materials_pbrSpecularGlossiness"


def labelled(file, image=None, **more):
    body = material() | {"name": "Label"} | more
    body["pbrMetallicRoughness"]["baseColorTexture"] = file.texture(image or png(CHECKS))
    return body


def single(path, body=labelled, mesh=QUAD, **node):
    file = File()
    file.show(mesh, body(file), name="Thing", **node)
    return file.save(path)


def check(path, **options):
    (file,) = api.verify(path, **options).files
    assert file.error is None
    return {result.name: result for result in file.materials}


def outcome(result):
    return result.verdict, [f.code for f in result.findings if f.severity != "note"]


def test_neither_check_imports_bpy_even_for_pictures(tmp_path):
    path, page = single(tmp_path / "a.glb"), tmp_path / "report.html"
    code = (
        "import sys; sys.modules['bpy'] = None; from gltf_brdf import api; a, page = sys.argv[1:]\n"
        "assert api.verify(a).exit_status == api.verify(a, against=a, html=page).exit_status == 0"
    )
    subprocess.run([sys.executable, "-c", code, path, page], check=True)
    assert page.read_text(encoding="utf-8").count("data:image/png") >= 4


def test_sizes(tmp_path):
    path = single(tmp_path / "a.glb", scale=[2, 2, 2])
    sizes = api.verify(path).files[0].sizes
    (texture,) = sizes.textures
    assert (sizes.bytes, sizes.triangles) == (path.stat().st_size, 2)
    assert (texture.format, texture.width, texture.bytes) == ("PNG", 64, len(png(CHECKS)))
    assert texture.gpu_bytes == pytest.approx(sum(4 * 4**level for level in range(7)), abs=1)
    assert texture.texels_per_metre == pytest.approx(32)


def test_rules_and_what_a_target_loses(tmp_path):
    rough = single(tmp_path / "a.glb", lambda _: material(roughness=2) | {"name": "M"})
    assert outcome(check(rough)["M"]) == ("fail", ["OUT_OF_RANGE"])
    coat = material((0.1, 0, 0), roughness=1, clearcoat={"clearcoatFactor": 1}) | {"name": "M"}
    coated = single(tmp_path / "b.glb", lambda _: coat)
    assert outcome(check(coated)["M"]) == ("pass", [])
    assert outcome(check(coated, target="godot")["M"]) == ("fail", ["ENGINE_IGNORES"])


def test_unknown_extensions_pass_nothing(tmp_path):
    path = single(tmp_path / "a.glb", lambda file: labelled(file, extensions={SPEC_GLOSS: {}}))
    for against in (None, path):
        assert outcome(check(path, against=against)["Label"]) == (
            "unchecked",
            ["UNKNOWN_EXTENSION"],
        )
    assert check(path, ignore=["UNKNOWN_EXTENSION"])["Label"].verdict == "pass"
    file = File()
    file.show(material=material())
    file.json["extensionsRequired"] = ["ACME_holograms"]
    report = api.verify(file.save(path))
    assert report.exit_status == 2
    assert "ACME_holograms" in report.files[0].error


def test_a_damaged_image_and_a_folder_are_not_passed(tmp_path):
    path = single(tmp_path / "a.glb", lambda file: labelled(file, png(CHECKS)[:80]))
    assert "damaged" in api.verify(path).files[0].error
    assert "no .blend" in api.verify(tmp_path).files[0].error
    with pytest.raises(BrdfError, match="one original"):
        api.verify([path, tmp_path / "b.glb"], against=path)


def logo():
    texels = np.kron(CHECKS, np.ones((4, 4, 1), int))
    texels[100:105, 100:105] = 0, 255, 0
    return texels


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (png(CHECKS), png(CHECKS), None),
        (png(CHECKS), png(CHECKS[..., ::-1]), "FILES_DIFFER"),
        (png(logo()), png(np.kron(CHECKS, np.ones((4, 4, 1), int))), "FILES_DIFFER"),
        (png(CHECKS), png(CHECKS[::2, ::2]), "LOW_RESOLUTION"),
        (png(CHECKS), encode(CHECKS.astype(np.uint8), Format("jpeg", 30)), "LOSSY_COMPRESSION"),
    ],
    ids=["same", "recoloured", "small logo", "halved", "jpeg"],
)
def test_what_became_of_a_texture(tmp_path, before, after, code):
    first = single(tmp_path / "a.glb", lambda file: labelled(file, before))
    second = single(tmp_path / "b.glb", lambda file: labelled(file, after))
    packed = optimised(second, tmp_path / "packed.glb")
    assert outcome(check(first, against=packed)["Label"]) == (
        ("fail", [code]) if code else ("pass", [])
    )


def test_rounded_uvs_are_blamed(tmp_path):
    def rounded(file):
        uvs = np.round(grid(7)["TEXCOORD_0"] * 255 * 0.05)
        body = labelled(file)
        moved = {"KHR_texture_transform": {"scale": [1 / (255 * 0.05)] * 2}}
        body["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = moved
        file.show(grid(7) | {"TEXCOORD_0": file.accessor(uvs, "uint8")}, body)
        return file.save(tmp_path / "b.glb")

    result = check(single(tmp_path / "a.glb", mesh=grid(7)), against=rounded(File()))["Label"]
    assert outcome(result) == ("fail", ["QUANTIZATION"])


@pytest.mark.parametrize(("cells", "verdict"), [(64, "pass"), (8, "unchecked")])
def test_only_mild_simplification_is_matched(tmp_path, cells, verdict):
    original = single(tmp_path / "a.glb", mesh=sphere(128))
    assert (
        check(original, against=single(tmp_path / "b.glb", mesh=sphere(cells)))["Label"].verdict
        == verdict
    )


def test_variants_are_compared_by_their_names(tmp_path):
    def shoe(path, order, red):
        file = File()
        for name, color in (("White", (1, 1, 1)), ("Red", red), ("Blue", (0, 0, 1))):
            file.add("materials", name=name, **material(color))
        mappings = [{"material": m, "variants": [order.index(n)]} for m, n in ((1, "r"), (2, "b"))]
        own = {"KHR_materials_variants": {"mappings": mappings}}
        file.root(mesh=file.mesh(material=0, extensions=own))
        names = [{"name": name} for name in order]
        file.json["extensions"] = {"KHR_materials_variants": {"variants": names}}
        return file.save(path)

    original, other = (
        shoe(tmp_path / "a.glb", "rb", (1, 0, 0)),
        shoe(tmp_path / "b.glb", "br", (0, 1, 0)),
    )
    verdicts = {name: result.verdict for name, result in check(original, against=other).items()}
    assert verdicts == {"White": "pass", "Red": "fail", "Blue": "pass"}


def test_nearest_points_agree_with_a_dense_search():
    rng = np.random.default_rng(1)
    primitive = Primitive({"POSITION": rng.normal(size=(3, 90)).astype(np.float32)})
    matrix = np.array([[0, -2, 0, 5], [2, 0, 0, 0], [0, 0, -2, 1], [0, 0, 0, 1.0]])
    instance, points = Instance(("",), 0, matrix, primitive), rng.normal(3, 4, (3, 50))
    hits = Geometry([instance]).nearest_point(points, 0, 1e3)

    u, v = (each.ravel() for each in np.mgrid[:61, :61] / 60)
    weights = np.stack([u, v, 1 - u - v])[:, u + v <= 1]
    dense = (instance.positions().reshape(3, -1, 3) @ weights).reshape(3, -1)
    least = np.linalg.norm(dense[:, None] - points[..., None], axis=0).min(axis=1)
    assert len(hits.asked) == 50
    assert np.all(hits.distance <= least[hits.asked] + 1e-9)
    assert math.isclose(hits.distance.mean(), least.mean(), rel_tol=0.01)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=120)
@given(place=st.sampled_from(list(places(SOUND.json))), value=st.sampled_from(NUMBERS + OTHERS))
def test_any_value_in_any_place_gives_a_report(tmp_path_factory, place, value):
    folder = tmp_path_factory.getbasetemp()
    sound, path = (
        SOUND.save(folder / "sound.glb"),
        changed(SOUND, place, value).save(folder / "x.glb"),
    )
    for report in (api.verify(path, target="godot"), api.verify(sound, against=path)):
        (file,) = report.files
        assert file.error or file.sizes


def test_half_a_mesh_that_is_gone_is_told(tmp_path):
    half = grid(4) | {"indices": grid(4)["indices"][:48]}
    original, other = (
        single(tmp_path / "a.glb", mesh=grid(4)),
        single(tmp_path / "b.glb", mesh=half),
    )
    assert outcome(check(original, against=other)["Label"]) == ("fail", ["NOT_IN_FILE"])
