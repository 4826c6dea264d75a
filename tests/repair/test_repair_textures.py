"""Repairs that keep tiling, share textures and fit a budget. Cycles judges beside the check."""

import struct
import sys

import assets
import bpy
import decals
import numpy as np
import pytest
from assets import box, copy, grey, look, read
from cases import BLUE, GOLD, RED
from rendering import levels_apart
from scenes import save

from gltf_brdf.api.fix import fix_job
from gltf_brdf.brdf.color import srgb_to_linear
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import images, materials
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.imaging import uv
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

Y, X = np.mgrid[:64, :64] / 64
WAVES = 0.5 + 0.25 * np.sin(2 * np.pi * X) + 0.2 * np.sin(2 * np.pi * (X + 2 * Y))
TILE = np.dstack([WAVES, 0.3 + 0.5 * X * (1 - X), WAVES.T])


class Fixed:
    def __init__(self, folder, passes=True, **options):
        self.blend, self.path = save(folder / "in.blend"), folder / "out.glb"
        self.result = fix_job(self.blend, self.path, VerifyOptions(), FixOptions(**options))
        assert (self.result.check.verdicts == {"pass"}) == passes
        self.document = load(self.path)
        count = self.document.count
        self.materials = [materials.read(self.document, i) for i in range(count("materials"))]
        self.images = [bytes(images.encoded(self.document, i)) for i in range(count("images"))]
        self.primitives = [instance.primitive for instance in instances(self.document)]

    def looks_alike(self, width=1.96):
        return levels_apart(self.blend, self.path, width=width).mean() < 2


@pytest.fixture
def fixed(scene, tmp_path):
    return lambda **options: Fixed(tmp_path, **options)


def tile(data=False):
    return assets.picture("tile", WAVES if data else TILE, data=data, kind="PNG")


def slab(shader, size=2, **options):
    return box("Slab", (0, 0, 0), (size, size, 0.3), look("Material", shader), **options)


PLACES = {
    "object": lambda g: g.mapping(g.coords("Object"), Scale=(2, 3, 1)),
    "generated": lambda g: g.mapping(g.coords("Generated"), Scale=(4, 4, 4)),
    "world, turned": lambda g: g.mapping(g.out("NewGeometry"), Rotation=(0, 0, 0.6)),
    "two mappings": lambda g: g.mapping(g.mapping(Rotation=(0, 0, 0.4)), Scale=(9, 5, 1)),
}


@pytest.mark.parametrize("projection", ["FLAT", "BOX"])
@pytest.mark.parametrize("place", PLACES)
def test_a_projection_becomes_uvs_on_the_original_image(fixed, place, projection):
    image = tile()
    original = image.packed_file.data
    obj = slab(lambda g: g.bsdf(Base_Color=read(g, image, PLACES[place](g), projection=projection)))
    obj.rotation_euler.z, obj.scale = 0.3, (1.4, 1.5, 1)
    file = fixed()
    assert file.images == [original]
    assert not file.primitives[0].has("TEXCOORD_1")
    assert file.looks_alike()


def test_a_tiled_bump_becomes_one_tiled_normal_map(fixed):
    height = tile(data=True)

    def shader(g):
        bump = {"Height": read(g, height, g.mapping(Scale=(6, 6, 6))), "Distance": 0.03}
        return g.bsdf(Normal=g.out("Bump", bump))

    slab(shader, tile=2)
    file = fixed()
    texture = file.materials[0].textures["normal"]
    assert (texture.size, texture.transform.scale, len(file.images)) == ((64, 64), (6, 6), 1)
    assert file.looks_alike()


@pytest.mark.parametrize("recolors", ["before", "after", "never"])
def test_a_tile_under_broad_dirt_keeps_its_tile(fixed, recolors):
    image = tile()

    def shader(g):
        def inverted(color, when):
            return g.out("Gamma", {0: color, 1: 1.8}) if recolors == when else color

        patches = g.out("TexNoise", {0: g.coords("Object"), "Scale": 0.8, "Detail": 0})
        dirt = g.ramp(patches, (0.2, grey(0.3)), (0.8, grey(1)))
        color = inverted(read(g, image, g.mapping(Scale=(8, 8, 8))), "before")
        return g.bsdf(Base_Color=inverted(g.mix("MULTIPLY", 1.0, dirt, color), "after"))

    slab(shader, tile=2)
    file = fixed()
    assert file.materials[0].textures["base_color"].size == (64, 64)
    assert file.primitives[0].has("COLOR_0")
    assert file.looks_alike()


def test_a_tint_for_each_copy_is_a_factor_over_one_texture(fixed):
    image = tile()

    def shader(g):
        tint = g.ramp(g.node("ObjectInfo").outputs["Random"], (0, RED), (1, GOLD))
        return g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, g.out("Invert", {1: read(g, image)}), tint))

    first = slab(shader, size=0.6)
    for place in ((-0.65, 0, 0), (0.65, 0, 0), (0, 0.65, 0)):
        copy(first, place)
    file = fixed()
    assert (len(file.materials), len(file.images)) == (4, 1)
    assert file.looks_alike()


def world_noise(g):
    noise = g.out("TexNoise", {0: g.out("NewGeometry"), "Scale": 4, "Detail": 1})
    return g.bsdf(Base_Color=g.ramp(noise, (0.3, RED), (0.7, BLUE)))


def test_one_material_gets_one_even_atlas_in_the_first_uv_set(fixed):
    material = look("Walnut", world_noise)
    box("Large", (-0.4, 0, 0), (1, 1.8, 0.2), material)
    small = box("Small", (0.6, 0.5, 0), (0.2, 0.2, 0.2), material, tile=0.05)
    copy(small, (0.6, -0.5, 0))
    small.scale = (3, 3, 3)
    file = fixed()
    assert ([m.name for m in file.materials], len(file.images)) == (["Walnut"], 1)
    found = instances(file.document)
    assert not any(instance.primitive.has("TEXCOORD_1") for instance in found)
    covered = [uv.uv_areas(p.attribute("TEXCOORD_0").T[p.triangles]).sum() for p in file.primitives]
    densities = np.divide(covered, [instance.areas().sum() for instance in found])
    assert densities == pytest.approx(densities[0], rel=0.02)
    assert 0.5 < sum(covered) < 1
    assert file.looks_alike()


def test_variants_share_their_normal_map(fixed):
    height = tile(data=True)

    def cloth(color):
        return lambda g: g.bsdf(Base_Color=color, Normal=g.bump(read(g, height)))

    cloths = [look(name, cloth(color)) for name, color in (("Red", RED), ("Blue", BLUE))]
    assets.add_variants([box("Slab", (0, 0, 0), (2, 2, 2), cloths[0], tile=2)], cloths)
    file = fixed()
    assert (len(file.materials), len(file.images)) == (2, 1)
    assert file.primitives[0].variants


def test_worn_paint_becomes_a_metallic_map(fixed):
    def shader(g):
        paint = g.bsdf(Base_Color=(0.02, 0.025, 0.03, 1), Roughness=0.45)
        brass = g.bsdf(Base_Color=GOLD, Metallic=1, Roughness=0.3)
        mask = g.ramp(g.noise(), (0.45, grey(0)), (0.55, grey(1)))
        return g.out("MixShader", {0: mask, 1: paint, 2: brass})

    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.data.materials.append(look("Worn", shader))
    (material,) = fixed().materials
    assert "extensions" not in material.json
    metallic = material.textures["metallic"].texels()[..., 2]
    assert ((metallic < 8) | (metallic > 247)).mean() > 0.8


def test_relief_finer_than_a_pixel_goes_into_roughness(fixed):
    def shader(g):
        sand = g.out("TexNoise", {0: g.coords("Object"), "Scale": 1500, "Detail": 0})
        bump = g.out("Bump", {"Height": sand, "Distance": 2e-4})
        return g.bsdf(Base_Color=GOLD, Roughness=0.3, Normal=bump)

    slab(shader)
    file = fixed()
    assert file.materials[0].factor("roughness") > 0.4
    assert not file.images


@pytest.mark.parametrize("seed", range(3))
def test_a_small_logo_is_kept(fixed, tmp_path, seed):
    bpy.ops.mesh.primitive_plane_add()
    spot = (*np.random.default_rng(seed).uniform(-0.8, 0.8, 2), 0)

    def shader(g):
        ground = g.ramp(g.noise(), (0, grey(0.3)), (1, grey(0.5)))
        return g.bsdf(Base_Color=g.mix("MIX", decals.near(g, spot, 0.01), ground, RED))

    bpy.context.object.data.materials.append(look("Logo", shader))
    material = fixed().materials[0]
    texels = srgb_to_linear(material.textures["base_color"].texels() / 255)
    red, green, _ = np.moveaxis(texels * material.factor("base_color"), 2, 0)
    row, column = (np.array([1 - spot[1], 1 + spot[0]]) / 2 * red.shape).astype(int)
    assert red[row, column] > 3 * green[row, column]
    assert 4 * (red - green).mean() == pytest.approx(np.pi * 0.01**2 * (RED[0] - RED[1]), rel=0.2)


def photographed():
    """A sound photograph on one slab, and a procedural on another."""
    photo = assets.picture(
        "photo",
        np.dstack([assets.grain(0) * (0.5 + assets.grain(i, 2)) for i in range(3)]),
        kind="PNG",
    )
    box(
        "Print",
        (-0.5, 0, 0),
        (0.9, 2, 0.1),
        look("Print", lambda g: g.bsdf(Base_Color=read(g, photo))),
    )
    box("Paint", (0.5, 0, 0), (0.9, 2, 0.1), look("Paint", world_noise))
    return photo.packed_file.data


@pytest.mark.parametrize("options", [{}, {"textures": "png"}, {"max_size": 400}])
def test_the_users_own_texture_is_left_alone(fixed, options):
    photo = photographed()
    file = fixed(**options)
    (baked,) = (data for data in file.images if data != photo)
    assert baked.startswith(b"\x89PNG" if options.get("textures") else (b"\x89PNG", b"\xff\xd8"))
    paint = next(material for material in file.materials if material.name == "Paint")
    assert max(paint.textures["base_color"].size) <= options.get("max_size", 1024)


def test_webp_is_far_smaller(fixed):
    photo = photographed()
    file = fixed(textures="webp")
    assert [data[8:12] for data in file.images] == [b"WEBP"] * 2
    assert sum(map(len, file.images)) < len(photo) / 3
    assert "EXT_texture_webp" in file.document.json["extensionsRequired"]
    assert file.looks_alike()


def test_ktx2_has_every_mipmap_and_says_which_are_colours(fixed):
    pytest.importorskip("alktx2")
    photographed()
    file = fixed(textures="ktx2")
    assert "KHR_texture_basisu" in file.document.json["extensionsRequired"]
    for data in file.images:
        width, height, levels, description = struct.unpack_from("<20xII12xI4xI", data)
        assert data[1:7] == b"KTX 20" and width % 4 == height % 4 == 0
        assert levels == max(width, height).bit_length()
        assert data[description + 14] == 2  # sRGB
    assert file.result.check.sizes.gpu_bytes < 1.4 * 2 * 512**2


def test_ktx2_without_its_encoder_says_what_to_install(fixed, monkeypatch):
    photographed()
    monkeypatch.setitem(sys.modules, "alktx2", None)
    with pytest.raises(BrdfError, match=r"gltf-brdf\[ktx2\]"):
        fixed(textures="ktx2")


@pytest.mark.parametrize(("budget", "passes"), [(200_000, True), (7000, False)])
def test_a_budget_is_a_hard_cap(fixed, budget, passes):
    assert len(photographed()) > budget
    file = fixed(budget=budget, passes=passes)
    assert file.path.stat().st_size <= budget
    assert passes or file.path.stat().st_size > 0.8 * budget
    assert max(material.export_loss for material in file.result.check.materials) < 30


def test_a_budget_that_the_meshes_exceed_writes_nothing(fixed, tmp_path):
    photographed()
    with pytest.raises(BrdfError, match="cannot fit in 1,000 bytes"):
        fixed(budget=1000)
    assert not (tmp_path / "out.glb").exists()


def test_fix_and_verify_give_a_file_the_same_loss(fixed):
    photographed()
    file = fixed(size=16, passes=False)
    again = verify_blend(file.blend, VerifyOptions(against=file.path))
    losses = [[m.export_loss for m in one.materials] for one in (file.result.check, again)]
    assert losses[0] == pytest.approx(losses[1], abs=0.02)


def test_a_size_that_is_too_small_to_help_is_named(fixed):
    def shader(g):
        height = g.node("TexVoronoi", {"Vector": g.coords("Object"), "Scale": 12}).outputs[0]
        bump = g.node("Bump", {"Height": height, "Distance": 0.03}).outputs[0]
        return g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=0.3, Normal=bump)

    slab(shader)
    (repair,) = fixed(size=4, passes=False).result.repairs
    assert not repair.applied
    assert "size 4" in repair.steps[0]
