"""Each target's loader and formulas, against what the real engine was measured to do."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gltf_files import QUAD, File, material, png

from gltf_brdf.brdf.algebra import normalize, vector
from gltf_brdf.brdf.material import Shading, emission
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.engines import TARGETS, engine_of
from gltf_brdf.gltf import materials
from gltf_brdf.gltf.channels import Channel
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.gltf.surface import scatter
from gltf_brdf.repair.fold import folding
from gltf_brdf.verify.files.alone import verify_alone
from gltf_brdf.verify.options import VerifyOptions

REFERENCE = json.loads((Path(__file__).parents[1] / "engine_reference.json").read_text())
ENGINES = list(TARGETS)[1:]
RED, DARK, EYE = (0.6, 0.15, 0.1), (0.01, 0.01, 0.01), vector(0, 0, 1)
COLORS = png(np.random.default_rng(1).integers(20, 235, (4, 4, 3)))
TILTED = png([[[200, 170, 220]]])
SECOND_SET = QUAD | {"TEXCOORD_1": np.multiply(QUAD["TEXCOORD_0"], 0.4)}
CLAMP, MIRROR = 33071, 33648


def moved(slot, **transform):
    return slot | {"extensions": {"KHR_texture_transform": transform}}


def colored(slot, **more):
    return {"pbrMetallicRoughness": {"metallicFactor": 0, "baseColorTexture": slot}, **more}


def glowing(color, emission):
    return colored(color, emissiveTexture=emission, emissiveFactor=[0.5] * 3)


@pytest.fixture
def written(tmp_path):
    def write(describe, mesh=SECOND_SET, **root):
        file = File()
        file.show(mesh, describe(file))
        file.json |= root
        return file.save(tmp_path / "file.glb")

    return write


def read(path, target="gltf"):
    document = load(path)
    points = scatter(instances(document, y_up=False)[0], 50)
    return engine_of(target).read(materials.read(document, 0)).at(points)


def errors(path, target):
    result = verify_alone(path, VerifyOptions(target=target))
    findings = (*result.findings, *result.materials[0].findings)
    return " ".join(finding.message for finding in findings if finding.severity == "error")


@pytest.mark.parametrize("target", ENGINES)
def test_the_prediction_is_what_the_engine_drew(written, target):
    formulas = engine_of(target).formulas
    for drawn in REFERENCE["drawn"]:
        for setup, radiance in zip(REFERENCE["setups"], drawn[target], strict=True):
            frame = {"NORMAL": [setup["normal"]] * 4, "TANGENT": [[*setup["tangent"], 1]] * 4}
            p = read(written(lambda _, drawn=drawn: drawn["material"], QUAD | frame), target)
            ours = Shading(p, vector(*setup["light"]), EYE, formulas).reflected
            ours = (ours + emission(p, EYE, formulas))[:, 0]
            assert ours == pytest.approx(radiance, rel=0.06, abs=2e-3), drawn["material"]


@pytest.mark.parametrize("target", ENGINES)
def test_the_formulas_are_finite_on_any_material(target):
    random = np.random.default_rng(3)

    def values(*shape):
        return random.choice([0, 1, 0.3, 0.8], (*shape, 500)).astype(np.float32)

    def directions():
        return normalize(random.normal(size=(3, 500)).astype(np.float32))

    scalars = ("metallic", "roughness", "specular", "clearcoat", "clearcoat_roughness")
    scalars += (
        "sheen_roughness",
        "anisotropy",
        "iridescence",
        "transmission",
        "diffuse_transmission",
    )
    p = Parameters(
        **{name: values() for name in scalars},
        **{name: values(3) for name in ("base_color", "sheen_color", "specular_color")},
    )
    reflected = Shading(p, directions(), directions(), engine_of(target).formulas).reflected
    assert np.isfinite(reflected).all() and reflected.min() >= 0


# The engine, what it is given, what it shows by the specification, and what a check says of that.
TWINS = {
    "two UV sets": (
        "godot",
        lambda f: glowing(f.texture(COLORS) | {"texCoord": 1}, f.texture(COLORS)),
        lambda f: glowing(*[f.texture(COLORS) | {"texCoord": 1}] * 2),
        "Godot 4.7.2 reads all of a material's textures through one UV map",
    ),
    "emission on the second set": (
        "godot",
        lambda f: glowing(
            moved(f.texture(COLORS), scale=[2, 2]),
            moved(f.texture(COLORS), scale=[2, 2]) | {"texCoord": 1},
        ),
        lambda f: glowing(
            moved(f.texture(COLORS), scale=[2, 2]), f.texture(COLORS) | {"texCoord": 1}
        ),
        "Godot 4.7.2 places every texture as",
    ),
    **{
        f"set of a transform in {target}": (
            target,
            lambda f: colored(moved(f.texture(COLORS), texCoord=1)),
            lambda f: colored(f.texture(COLORS)),
            sentence,
        )
        for target, sentence in {
            "playcanvas": "PlayCanvas 2.24.3 ignores the UV map that a texture's transform names",
            "filament": "Filament 1.53.4 ignores the UV map that a texture's transform names",
            "godot": "through one UV map",
        }.items()
    },
    "turned and stretched": (
        "model-viewer",
        lambda f: colored(moved(f.texture(COLORS), rotation=np.pi / 2, scale=[2, 3])),
        lambda f: colored(moved(f.texture(COLORS), rotation=np.pi / 2, scale=[3, 2])),
        "model-viewer 4.4.0 turns a texture before it stretches it",
    ),
    "rotation": (
        "godot",
        lambda f: colored(moved(f.texture(COLORS), rotation=0.5, scale=[2, 3])),
        lambda f: colored(moved(f.texture(COLORS), scale=[2, 3])),
        "Godot 4.7.2 ignores the rotation",
    ),
    "own transform": (
        "godot",
        lambda f: {
            "emissiveFactor": [1] * 3,
            "emissiveTexture": moved(f.texture(COLORS), scale=[2, 2]),
        },
        lambda f: {"emissiveFactor": [1] * 3, "emissiveTexture": f.texture(COLORS)},
        "Godot 4.7.2 places every texture as",
    ),
    "mirror": (
        "godot",
        lambda f: colored(moved(f.texture(COLORS, wrapS=MIRROR, wrapT=MIRROR), scale=[2, 2])),
        lambda f: colored(moved(f.texture(COLORS, wrapS=CLAMP, wrapT=CLAMP), scale=[2, 2])),
        "Godot 4.7.2 cannot mirror",
    ),
    "coat": (
        "godot",
        lambda f: material(RED, clearcoat={"clearcoatFactor": 1}),
        lambda f: material(RED),
        "Godot 4.7.2 ignores the coat",
    ),
    "strength": (
        "filament",
        lambda f: (
            material(RED, emissive_strength={"emissiveStrength": 3}) | {"emissiveFactor": [0.1] * 3}
        ),
        lambda f: (
            material(RED, emissive_strength={"emissiveStrength": 9}) | {"emissiveFactor": [0.1] * 3}
        ),
        "Filament 1.53.4 applies the emission strength twice",
    ),
    "coated glass": (
        "filament",
        lambda f: material(
            clearcoat={"clearcoatFactor": 1}, transmission={"transmissionFactor": 1}
        ),
        lambda f: material(clearcoat={"clearcoatFactor": 1}),
        "Filament 1.53.4 draws coated glass opaque",
    ),
    "coat map": (
        "babylon",
        lambda f: material(
            DARK, clearcoat={"clearcoatFactor": 1, "clearcoatTexture": f.texture(png([[[128]]]))}
        ),
        lambda f: material(DARK, clearcoat={"clearcoatFactor": 0.2159}),
        "Babylon.js 9.33.1 decodes the map of a coat's weight as sRGB",
    ),
    "no tangents": (
        "three",
        lambda f: material(RED) | {"normalTexture": moved(f.texture(TILTED), scale=[-1, 1])},
        lambda f: material(RED) | {"normalTexture": f.texture(png([[[55, 170, 220]]]))},
        "the file has no tangents, and three.js",
    ),
}


@pytest.mark.parametrize("case", TWINS)
def test_a_loader_makes_another_material_of_it(written, case):
    target, given, shown, sentence = TWINS[case]
    expected = read(written(shown)).arrays()
    path = written(given)
    for field, value in read(path, target).arrays().items():
        assert np.allclose(value, expected[field], atol=1e-3), field
    assert sentence in errors(path, target)
    assert not errors(path, "gltf")


@pytest.mark.parametrize("target", ENGINES)
def test_a_plain_textured_material_passes(written, target):
    path = written(lambda f: colored(f.texture(COLORS), normalTexture=f.texture(TILTED)))
    assert not errors(path, target)


def test_godot_cannot_open_a_quantised_file(written):
    names = ["KHR_mesh_quantization"]
    path = written(lambda f: material(RED), extensionsUsed=names, extensionsRequired=names)
    assert "KHR_mesh_quantization, which Godot 4.7.2 cannot read" in errors(path, "godot")
    assert not errors(path, "three")


def test_godot_follows_maps_that_it_has_uv_sets_for(written):
    for color, glow in ((1, 1), (0, 1), (1, 0)):

        def describe(f, sets=(color, glow)):
            return glowing(*(f.texture(COLORS) | {"texCoord": index} for index in sets))

        assert not errors(written(describe), "godot")


def test_godot_drops_the_vertex_colours_of_a_first_primitive(tmp_path):
    file, painted = File(), QUAD | {"COLOR_0": [RED] * 4}
    for name in ("First", "Second"):
        file.show(painted, material() | {"name": name})
    first, second = file.json["meshes"]
    first["primitives"] += second["primitives"]
    file.json["scenes"][0]["nodes"].pop()
    file.json["meshes"].pop()
    file.json["nodes"].pop()
    result = verify_alone(file.save(tmp_path / "file.glb"), VerifyOptions(target="godot"))
    assert {m.name: m.verdict for m in result.materials} == {"First": "fail", "Second": "pass"}


def refusing(path, extension):
    return {target for target in TARGETS if extension in errors(path, target)}


def test_the_engines_that_draw_one_of_many_gpu_instances(tmp_path):
    file, name = File(), "EXT_mesh_gpu_instancing"
    copies = {"attributes": {"TRANSLATION": file.accessor([[0, 0, 0], [2, 0, 0]])}}
    file.show(QUAD, material(), extensions={name: copies})
    file.json["extensionsUsed"] = [name]
    assert refusing(file.save(tmp_path / "file.glb"), name) == {"filament", "godot"}


@pytest.mark.parametrize(
    ("visible", "expected"),
    [(True, set()), (False, {"three", "model-viewer", "playcanvas", "filament"})],
)
def test_the_engines_that_draw_a_hidden_node(tmp_path, visible, expected):
    file, name = File(), "KHR_node_visibility"
    file.show(QUAD, material())
    file.show(QUAD, material(), extensions={name: {"visible": visible}})
    file.json["extensionsUsed"] = [name]
    assert refusing(file.save(tmp_path / "file.glb"), name) == expected


@pytest.mark.parametrize(
    ("target", "path", "interpolation", "is_played"),
    [
        ("godot", "alphaCutoff", "LINEAR", True),
        ("godot", "alphaCutoff", "CUBICSPLINE", False),
        ("babylon", "alphaCutoff", "LINEAR", False),
        ("babylon", "emissiveFactor", "CUBICSPLINE", True),
    ],
)
def test_the_channels_that_an_engine_drops(target, path, interpolation, is_played):
    channel = Channel(0, path, np.zeros(1), np.ones((1, 3)), interpolation)
    assert engine_of(target).play(channel) is (channel if is_played else None)


def test_filament_cannot_open_sheen_with_an_ior(written):
    path = written(lambda f: material(RED, sheen={"sheenColorFactor": [1] * 3}, ior={"ior": 1.45}))
    assert "Filament 1.53.4 crashes" in errors(path, "filament")


def test_a_fold_is_the_same_in_any_batch_and_keeps_what_it_can():
    constant = Parameters.of(metallic=0, roughness=0.6, clearcoat=1, clearcoat_roughness=0.1)
    p = replace(constant, base_color=np.random.default_rng(0).random((3, 100), np.float32))
    fold = folding(p, engine_of("godot"))
    whole, some = fold(p), fold(p.take(slice(3)))
    assert whole.base_color is p.base_color and not whole.clearcoat.any()
    assert whole.roughness.shape == (1,) and 0.1 <= whole.roughness == some.roughness < 0.3
    assert not folding(p, engine_of("three")).fields
