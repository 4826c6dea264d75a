"""What a viewer shows beside a material's values, and the typed defects that tell Fix of it."""

import bmesh
import bpy
import numpy as np
import pytest
from cases import ALBEDO, BLUE, CASES, GREY, MASK, RED, material_of
from checking import check, codes, exported
from reports import add
from scenes import dressed

from gltf_brdf.verify.defects import DefectKind


def paint():
    return material_of(lambda g: g.bsdf(Base_Color=RED))


def defects(checked):
    return [defect for material in checked.materials for defect in material.defects]


def one_soft_texel():
    alpha = np.ones_like(GREY[0])
    alpha[5, 5] = 0.5
    return alpha


@pytest.mark.parametrize(
    ("alpha", "mode"),
    [
        (np.ones_like(GREY[0]), "OPAQUE"),
        (MASK[0] > 0.5, "MASK"),
        (MASK[0], None),
        (one_soft_texel(), None),
    ],
)
def test_needless_blending(scene, alpha, mode):
    def shader(g):
        color, own = g.image((*ALBEDO, alpha), "sRGB").outputs
        return g.bsdf(Base_Color=color, Alpha=own)

    dressed(material_of(shader))
    assert [defect.alpha_mode for defect in defects(check())] == ([mode] if mode else [])


def test_an_alpha_that_the_file_lost_is_not_called_opaque(scene):
    dressed(material_of(lambda g: g.bsdf(Alpha=g.noise())))
    assert defects(check()) == []


def flip(obj, chosen):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces[chosen])
    mesh.to_mesh(obj.data)


@pytest.mark.parametrize(
    ("shape", "flipped", "cycles", "severity"),
    [
        ("cube", slice(0), True, None),
        ("monkey", slice(0), True, None),
        ("grid", slice(0), True, None),
        ("grid", slice(1), True, "error"),
        ("torus", slice(7, 8), True, "error"),
        ("cube", slice(None), True, "error"),
        ("cube", slice(None), False, None),
        ("cube", slice(2), False, "warning"),
    ],
)
def test_culling_with_flipped_faces(scene, shape, flipped, cycles, severity):
    obj = add(shape, paint())
    obj.active_material.use_backface_culling, obj.scale.x = True, -1
    flip(obj, flipped)
    if cycles:
        scene.render.engine = "CYCLES"
    assert [defect.severity for defect in defects(check())] == ([severity] if severity else [])


def test_a_flipped_face_with_a_material_of_its_own(scene):
    obj = add("cube", paint())
    obj.data.materials.append(material_of(lambda g: g.bsdf(Base_Color=BLUE), name="Lid"))
    obj.data.polygons[0].material_index = 1
    flip(obj, slice(1))
    for material in obj.data.materials:
        material.use_backface_culling = True
    scene.render.engine = "CYCLES"
    verdicts = {c.result.name: c.result.verdict for c in check().materials}
    assert verdicts == {"Lid": "fail", "Material": "pass"}


@pytest.mark.parametrize("culls", [False, True])
@pytest.mark.parametrize("shape", ["plane", "cube"])
def test_a_file_with_the_other_sidedness_fails_where_backs_are_seen(scene, shape, culls):
    material = add(shape, paint()).active_material
    material.use_backface_culling = not culls
    stale = exported()
    material.use_backface_culling = culls
    assert [d.double_sided for d in defects(check(stale))] == [not culls] * (shape == "plane")


@pytest.mark.parametrize(
    ("node", "output"),
    [("CameraData", "View Distance"), ("CameraData", "View Z Depth"), ("LightPath", "Ray Length")],
)
@pytest.mark.parametrize("strength", [0.0, 1.0])
def test_fog_fails_if_it_can_be_seen(scene, node, output, strength):
    def shader(g):
        fog = g.out("MapRange", {0: g.node(node).outputs[output], 1: 20, 2: 60, 4: strength})
        return g.bsdf(Base_Color=g.mix("MIX", fog, g.albedo(), BLUE))

    dressed(material_of(shader))
    checked = check()
    assert codes(checked) == ["DISTANCE_DEPENDENT"] * bool(strength)
    assert not any(finding.fixable for finding in checked.materials[0].result.findings)


def test_wrong_uvs_on_a_few_faces_are_measured(scene):
    mesh = dressed(material_of(lambda g: g.bsdf(Base_Color=g.albedo()))).data
    stale = exported()
    for corner in mesh.uv_layers[0].uv[:8]:
        corner.vector.x += 0.5
    assert [defect.kind for defect in defects(check(stale))] == [DefectKind.WRONG_UVS]


def test_vertex_colours_above_one(scene):
    obj = dressed(None)
    obj.data.materials[0] = material_of(lambda g: g.bsdf(Base_Color=g.vertex_color()), obj)
    obj.data.color_attributes[0].data[0].color = (3, 1, 1, 1)
    assert DefectKind.COLORS_OUT_OF_RANGE in [defect.kind for defect in defects(check())]


def test_textured_anisotropy_needs_tangents(scene):
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.albedo())))
    document = exported()
    stretch = {"anisotropyStrength": 0, "anisotropyTexture": {"index": 0}}
    document.json["materials"][0]["extensions"] = {"KHR_materials_anisotropy": stretch}
    assert codes(check(document)) == ["NO_TANGENT_SPACE"]


def test_a_shared_mapping_is_not_blamed_on_jpeg(scene):
    CASES["metal_rough_two_mappings"].build()
    assert codes(check(export_options={"export_image_format": "JPEG"})) == ["TEXTURE_COORDINATES"]


@pytest.mark.parametrize("other", ["BsdfPrincipled", "Emission"])
def test_a_shader_that_a_constant_factor_switches_off(scene, other):
    def shader(g):
        off = g.out(other, {0: BLUE})
        return g.out("MixShader", {0: 1.0, 1: off, 2: g.bsdf(Base_Color=RED, Roughness=0.1)})

    dressed(material_of(shader))
    (material,) = check().materials
    found = [(f.input, f.code, f.node) for f in material.result.findings]
    is_misread = other == "Emission" or bpy.app.version < (5, 0)
    assert found == [("Surface", "MIXED_SHADERS", "Mix Shader")] * is_misread
