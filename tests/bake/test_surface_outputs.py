"""What a surface bake writes for engines: an unlit model, and the material's own maps."""

import math

import numpy as np
import pytest
from bake_reference import read_image, save_image
from gltf_files import QUAD, File, grid, material, png

from gltf_brdf.api import bake_surface
from gltf_brdf.cli import main
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import materials
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.gltf.surface import scatter

MATTE = {"specular": {"specularFactor": 0}}


@pytest.fixture
def unlit(tmp_path):
    def run(file, **options):
        """Each surface of the model, baked under an even white sky: points, material and values."""
        sky = save_image(tmp_path / "sky.exr", np.ones((4, 8, 3)))
        source, output = file.save(tmp_path / "in.glb"), tmp_path / "out" / "a.glb"
        assert bake_surface(source, output, environment=sky, size=32, **options) == [output]
        document = load(output)
        assert document.json["extensionsUsed"] == ["KHR_materials_unlit"]
        found = [
            (scatter(i, 64), materials.read(document, i.primitive.material))
            for i in instances(document)
        ]
        return [(points, one.json, one.at(points)) for points, one in found]

    return run


def test_the_model_shows_light_and_emission_where_the_objects_stood(unlit):
    file = File()
    body = material(**MATTE) | {"emissiveFactor": [0, 0, 0.25], "doubleSided": True}
    mesh = QUAD | {"COLOR_0": np.multiply(QUAD["POSITION"], 0.5), "TEXCOORD_0": None}
    file.show(mesh, body, name="Sign", translation=[3, 0, 0], scale=[-1, 2, 1])
    ((points, written, p),) = unlit(file, view=(0, 1, 0))  # from behind
    x, _, z = points.position
    assert points.instance.names == ("Sign",) and written["doubleSided"] and p.unlit
    assert np.allclose(points.face_normal.T, (0, -1, 0), atol=1e-6)
    assert np.abs(p.base_color - [(3 - x) / 2, z / 4, 0.25 + 0 * x]).mean() < 0.005


def test_glass_and_cut_outs_stay_see_through_and_cast_no_shadow(unlit):
    file = File()
    leaf = material(**MATTE) | {"alphaMode": "MASK"}
    leaf["pbrMetallicRoughness"]["baseColorTexture"] = file.texture(
        png([[[255] * 4, [255, 255, 255, 0]]])
    )
    glass = material(roughness=0.1, transmission={"transmissionFactor": 1})
    for body, shift in ((material((0.5,) * 3, **MATTE), 0), (glass, 0.01), (leaf, -1)):
        mesh = QUAD | {"POSITION": np.add(QUAD["POSITION"], (0, 0, shift))}
        file.mesh(mesh, material=file.add("materials", **body))
    file.json["meshes"] = [{"primitives": [mesh["primitives"][0] for mesh in file.json["meshes"]]}]
    file.root(mesh=0)
    (_, solid, under), (_, clear, pane), (_, cut, _) = unlit(file)
    assert [one.get("alphaMode") for one in (solid, clear, cut)] == [None, "BLEND", "MASK"]
    assert np.allclose(under.base_color, 0.5, atol=0.01)
    assert np.allclose([pane.alpha, pane.alpha * pane.base_color[1]], 0.04, atol=0.01)


def test_every_gpu_instance_is_baked(unlit):
    file = File()
    shifts = file.accessor([(0, 0, 0), (0, 0, -0.01), (5, 0, 0)])
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": shifts}}}
    file.show(material=material((0.5,) * 3, **MATTE), extensions=copies)
    ((points, _, p),) = unlit(file)
    is_covered = points.position[1] > 0.005
    assert points.instance.area == pytest.approx(3)
    assert np.median(p.base_color[0, is_covered]) < 0.02
    assert np.allclose(p.base_color[:, ~is_covered], 0.5, atol=0.01)


def test_too_much_light_is_reported_and_exposure_mends_it(unlit):
    file = File()
    glow = material((0, 0, 0), **MATTE, emissive_strength={"emissiveStrength": 4})
    file.show(material=glow | {"emissiveFactor": [1, 1, 1]})
    with pytest.warns(UserWarning, match="lower the exposure"):
        unlit(file)
    assert np.allclose(unlit(file, exposure=-3)[0][2].base_color, 0.5, atol=0.005)


def test_a_model_never_replaces_its_source(tmp_path):
    file = File()
    file.show()
    with pytest.raises(BrdfError, match="overwrite the input"):
        bake_surface(file.save(tmp_path / "a.glb"), tmp_path / "a.glb")


def test_the_materials_own_maps_come_back_as_they_went_in(tmp_path):
    file, rng = File(), np.random.default_rng(0)
    color, packed = rng.integers(0, 256, (2, 8, 8, 3))
    tilt = rng.uniform(-0.5, 0.5, (8, 8, 2))
    bumps = np.rint(127.5 + 127.5 * np.dstack([tilt, np.sqrt(1 - (tilt**2).sum(2))]))
    coat = {"clearcoatFactor": 0.5, "clearcoatNormalTexture": file.texture(png(bumps))}
    body = material(
        metallic=0.5,
        roughness=1,
        clearcoat=coat,
        anisotropy={"anisotropyStrength": 0.25, "anisotropyRotation": 1},
    )
    body["occlusionTexture"] = body["pbrMetallicRoughness"]["metallicRoughnessTexture"] = (
        file.texture(png(packed))
    )
    body["pbrMetallicRoughness"]["baseColorTexture"] = file.texture(png(color))
    file.show(grid(2), body, name="A", rotation=[0.5, 0.5, 0.5, 0.5])
    expected = {
        "base_color": color / 255,
        "occlusion": packed[..., :1] / 255,
        "roughness": packed[..., 1:2] / 255,
        "metallic": packed[..., 2:] / 510,
        "normal": (0.5, 0.5, 1),
        "clearcoat_normal": bumps / 255,
        "clearcoat_weight": 0.5,
        "anisotropy_direction": (0.5 + math.cos(1) / 2, 0.5 + math.sin(1) / 2, 0.25),
        "attenuation_distance": 0,
    }
    words = ["--maps", ",".join(expected), "--size", "8", "--format", "png", "-o", str(tmp_path)]
    assert main(["bake", "surface", str(file.save(tmp_path / "in.glb")), *words]) == 0
    for name, values in expected.items():
        assert np.abs(read_image(tmp_path / f"A_{name}.png") - values).max() < 0.003, name


def test_a_normal_map_in_a_fresh_layout_fits_that_layouts_tangents(tmp_path):
    file = File()
    mesh = QUAD | {"TEXCOORD_0": np.array(QUAD["TEXCOORD_0"])[[1, 2, 3, 0]]}  # U runs down the quad
    file.show(mesh, {"normalTexture": file.texture(png([[[204, 128, 230]]]))})
    image, bare = bake_surface(
        file.save(tmp_path / "in.glb"), tmp_path, maps="normal", layout="fresh", size=16
    )
    points = scatter(instances(load(bare))[0], 4)
    found = points.mapped_normal(2 * read_image(image)[8, 8, :, None] - 1, 0)
    assert np.allclose(found.T, (0, -0.8, -0.6), atol=0.01)
