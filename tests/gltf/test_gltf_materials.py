"""Textures and material parameters at points."""

import weakref

import numpy as np
import OpenImageIO as oiio
import pytest
from gltf_files import QUAD, File, material, png

from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.gltf import document, images, materials, scene
from gltf_brdf.gltf.surface import Points

HALF = 0.502886
"""The sRGB code 188, decoded."""
RAMP = png([[[0], [51], [102], [255]]])


@pytest.fixture
def file():
    return File()


@pytest.fixture
def read(file, tmp_path):
    def at(body, uv=(0.5, 0.5), as_cycles=False, mesh=QUAD, **node):
        """The parameters where the quad has the given UV."""
        file.show(mesh, body, **node)
        doc = document.load(file.save(tmp_path / "test.glb"))
        instance = scene.instances(doc, y_up=False)[-1]
        x, y = uv[0], 1 - uv[1]
        points = Points(instance, np.array([0]), np.array([[1 - x], [x - y], [y]]))
        return materials.read(doc, instance.primitive.material).at(points, as_cycles)

    return at


def colored(slot, **more):
    return {"pbrMetallicRoughness": {"baseColorTexture": slot}, "alphaMode": "BLEND"} | more


def transformed(slot, **transform):
    return slot | {"extensions": {"KHR_texture_transform": transform}}


def test_no_material_is_the_default_one(read):
    found = read(None)
    assert found.clearcoat_normal is found.normal
    for name, default in Parameters().arrays().items():
        assert np.array_equal(getattr(found, name), default), name
        assert getattr(found, name).dtype == np.float32


def test_each_property_reads_its_own_factor_and_channel(file, read):
    slot, grey = file.texture(png([[[51, 102, 153, 204]]])), file.texture(png([[[188] * 3]]))

    def half(*names, color=None):
        scalars = {f"{n}Factor": 0.5 for n in names} | {f"{n}Texture": slot for n in names}
        return scalars | ({f"{color}Factor": [1, 0.5, 0], f"{color}Texture": grey} if color else {})

    body = material(
        metallic=0.5,
        specular=half("specular", color="specularColor"),
        clearcoat=half("clearcoat", "clearcoatRoughness"),
        sheen=half("sheenRoughness", color="sheenColor"),
        iridescence=half("iridescence") | {"iridescenceThicknessTexture": slot},
        anisotropy={"anisotropyStrength": 0.5, "anisotropyTexture": slot},
        transmission=half("transmission"),
        diffuse_transmission=half("diffuseTransmission", color="diffuseTransmissionColor"),
        volume=half("thickness") | {"attenuationDistance": 3},
        emissive_strength={"emissiveStrength": 7},
        ior={"ior": 0.5},
    )
    body["pbrMetallicRoughness"]["metallicRoughnessTexture"] = slot
    found = read(body | half(color="emissive") | {"occlusionTexture": slot | {"strength": 0.5}})
    expected = {
        0.1: "clearcoat iridescence transmission",
        0.2: "roughness clearcoat_roughness thickness",
        0.3: "metallic anisotropy",
        0.4: "specular sheen_roughness diffuse_transmission",
        0.5: "ior",
        0.6: "occlusion",
        3: "attenuation_distance",
        7: "emissive_strength",
        220: "iridescence_thickness",
        (HALF, HALF / 2, 0): "emissive_color specular_color sheen_color diffuse_transmission_color",
    }
    for value, names in expected.items():
        for name in names.split():
            assert np.allclose(getattr(found, name)[..., 0], value, atol=1e-6), name


@pytest.mark.parametrize(
    ("mode", "alpha"),
    [
        ({"alphaMode": "OPAQUE"}, 1),
        ({"alphaMode": "BLEND"}, 0.25),
        ({"alphaMode": "MASK"}, 0),
        ({"alphaMode": "MASK", "alphaCutoff": 0.25}, 1),
    ],
)
def test_vertex_colours_and_alpha_modes(read, mode, alpha):
    body = {"pbrMetallicRoughness": {"baseColorFactor": [0.5, 1, 1, 0.5]}} | mode
    found = read(body, mesh=QUAD | {"COLOR_0": [[0.5, 0.2, 1, 0.5]] * 4})
    assert np.allclose(found.base_color[:, 0], [0.25, 0.2, 1])
    assert found.alpha == alpha


@pytest.mark.parametrize(
    ("sampler", "u", "expected"),
    [
        ({}, 0.375, 0.2),
        ({}, 0.5, 0.3),
        ({}, 0.0, 0.5),
        ({}, -0.375, 0.4),
        ({"wrapS": 33071}, -0.375, 0),
        ({"wrapS": 33071}, 7, 1),
        ({"wrapS": 33648}, -0.375, 0.2),
        ({"wrapS": 33648}, 1.0, 1),
        ({"magFilter": 9728}, 0.51, 0.4),
    ],
)
def test_wrapping_and_filtering(file, read, sampler, u, expected):
    found = read({"occlusionTexture": file.texture(RAMP, **sampler)}, (u, 0.5))
    assert found.occlusion == pytest.approx(expected, abs=1e-6)


def test_the_transform_scales_then_turns_then_moves(file, read):
    v, u = (np.mgrid[:64, :64] + 0.5) / 64 * 65535
    slot = file.texture(png(np.dstack([0 * u, u, v]).round(), "u2"))
    slot = transformed(slot, offset=[0.2, 0.6], rotation=0.5, scale=[1, 2])
    found = read({"pbrMetallicRoughness": {"metallicRoughnessTexture": slot}}, (0.3, 0.1))
    assert np.allclose([found.roughness, found.metallic], [[0.55916], [0.63169]], atol=2e-5)


def test_uv_sets(file, read):
    slot, mesh = file.texture(RAMP, wrapS=33071), QUAD | {"TEXCOORD_1": [[1, 0]] * 4}
    assert read({"occlusionTexture": slot | {"texCoord": 1}}, mesh=mesh).occlusion == 1
    assert read({"occlusionTexture": transformed(slot, texCoord=1)}, mesh=mesh).occlusion == 1
    assert read({"occlusionTexture": slot | {"texCoord": 2}}, mesh=mesh).occlusion == 0


def test_srgb_is_decoded_before_filtering_unless_asked(file, read):
    body = colored(file.texture(png([[[0], [255]]])))
    assert np.allclose(read(body).base_color, 0.5)
    assert np.allclose(read(body, as_cycles=True).base_color, 0.214041)


@pytest.mark.parametrize(
    ("image", "rgba"),
    [
        (png([[[188]]]), (HALF, HALF, HALF, 1)),
        (png([[[188, 51]]]), (HALF, HALF, HALF, 0.2)),
        (png([[[188, 255, 0, 0]]]), (HALF, 1, 0, 0)),
        (png([[[188, 255, 0, 51]]], gAMA=(100000).to_bytes(4)), (HALF, 1, 0, 0.2)),
        (png([[[32768, 65535, 0, 100]]], "u2"), (0.214048, 1, 0, 100 / 65535)),
        (png([[[1]]], palette=[0, 0, 0, 255, 188, 0]), (1, HALF, 0, 1)),
        (png([[[1]]], palette=[0, 0, 0, 255, 188, 0], tRNS=b"\0\x33"), (1, HALF, 0, 0.2)),
    ],
    ids=["grey", "grey alpha", "clear", "gamma", "16-bit", "palette", "palette alpha"],
)
def test_kinds_of_png(file, read, image, rgba):
    found = read(colored(file.texture(image)))
    assert np.allclose([*found.base_color[:, 0], *found.alpha], rgba, atol=1e-6)


def test_jpeg(file, read, tmp_path):
    oiio.ImageBuf(np.full((8, 8, 3), 188, np.uint8)).write(str(tmp_path / "grey.jpg"))
    found = read(colored(file.texture((tmp_path / "grey.jpg").read_bytes())))
    assert np.allclose(found.base_color, HALF, atol=0.01)


def test_webp_keeps_its_alpha_straight(file, read):
    webp = bytes.fromhex(
        "524946461c000000574542505650384c100000002f0000001007d0fff246670211d1ff00"
    )  # one lossless texel: 188, 255, 0, 51
    slot = file.texture(webp)
    texture = file.json["textures"][0]
    texture["extensions"] = {"EXT_texture_webp": {"source": texture.pop("source")}}
    found = read(colored(slot))
    assert np.allclose([*found.base_color[:, 0], *found.alpha], (HALF, 1, 0, 0.2), atol=1e-6)


@pytest.mark.parametrize(
    ("mesh", "scale", "expected"),
    [
        (QUAD, [1, 1, 1], (0.3, 0.1, 1)),
        (QUAD | {"NORMAL": None, "TANGENT": [[0, 1, 0, 1]] * 4}, [1, 1, 1], (0.3, 0.1, 1)),
        (QUAD | {"TANGENT": [[0, 1, 0, -1]] * 4}, [1, 1, 1], (0.1, 0.3, 1)),
        (QUAD, [-2, 1, 1], (-0.15, 0.1, 1)),
    ],
)
def test_normal_maps(file, read, mesh, scale, expected):
    slot = file.texture(png([[[204, 153, 255]]])) | {"scale": 0.5}
    found = read({"normalTexture": slot}, mesh=mesh, scale=scale)
    assert np.allclose(found.normal[:, 0], expected / np.linalg.norm(expected), atol=1e-6)
    assert np.allclose(found.clearcoat_normal[:, 0], [0, 0, 1])


def test_anisotropy_turns_from_tangent_to_bitangent(file, read):
    turned = {"anisotropyStrength": 1, "anisotropyRotation": 0.5}
    mapped = turned | {"anisotropyTexture": file.texture(png([[[255, 255, 255]]]))}
    for body, angle in ((turned, 0.5), (mapped, 0.5 + np.pi / 4)):
        found = read(material(anisotropy=body)).anisotropy_direction
        assert np.allclose(found[:, 0], [np.cos(angle), np.sin(angle), 0])


def test_the_image_cache_is_bounded_but_finds_what_is_held(file, tmp_path, monkeypatch):
    monkeypatch.setattr(images, "CACHE_BYTES", 10)
    for _ in range(4):
        file.texture(RAMP)
    doc = document.load(file.save(tmp_path / "test.glb"))
    held = images.texels(doc, 0)
    others = [weakref.ref(images.texels(doc, index)) for index in (1, 2, 3)]
    assert [other() is not None for other in others] == [False, True, True]
    assert images.texels(doc, 0) is held
