"""A material that refers to something missing is never measured, and the cause is named."""

import bpy
import pytest
from cases import RED, material_of
from checking import check, codes
from reports import build
from scenes import dressed, link, save, textured

from gltf_brdf.errors import BrdfError
from gltf_brdf.probe.material.references import require_whole
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

BROKEN = {
    "no image": (lambda g: g.out("TexImage"), "MISSING_IMAGE", "has no image"),
    "attribute": (
        lambda g: g.out("Attribute", attribute_name="tint"),
        "MISSING_ATTRIBUTE",
        '"tint"',
    ),
    "mask": (
        lambda g: g.node("Attribute", attribute_name="wear").outputs[2],
        "MISSING_ATTRIBUTE",
        '"wear"',
    ),
    "colours": (lambda g: g.out("VertexColor"), "MISSING_ATTRIBUTE", "a colour attribute"),
    "uv map": (
        lambda g: g.albedo(g.out("UVMap", uv_map="Old")),
        "MISSING_ATTRIBUTE",
        'UV map "Old"',
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_it_is_neither_measured_nor_baked(scene, name):
    color, code, words = BROKEN[name]
    dressed(material_of(lambda g: g.bsdf(Base_Color=color(g), Roughness=g.noise())))
    checked = check()
    (material,) = checked.materials
    first = next(f for f in material.result.findings if f.code == code)
    assert (material.result.verdict, material.result.export_loss) == ("fail", None)
    assert (first.input, words in first.message) == ("Base Color", True)
    assert material.broken
    assert not any(finding.fixable for finding in material.result.findings)
    with pytest.raises(BrdfError, match=words):
        require_whole(material.shader, checked.prober.inventory, ["Object"])


def test_ignoring_it_does_not_certify_the_material(scene):
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.out("TexImage"))))
    assert check(ignore=("MISSING_IMAGE",)).materials[0].result.verdict == "unchecked"


def test_what_has_no_effect_may_be_missing(scene):
    def shader(g):
        g.out("Attribute", attribute_name="unlinked")
        muted = g.out("Invert", {0: g.out("TexImage")}, mute=True)
        unused = g.out("VertexColor")
        return g.bsdf(Base_Color=RED, Emission_Color=muted, Coat_Tint=unused)

    dressed(material_of(shader))
    assert codes(check()) == []


def test_a_vertex_group_is_an_attribute(scene):
    def shader(g):
        return g.bsdf(Base_Color=g.node("Attribute", attribute_name="Wear").outputs[2])

    dressed(material_of(shader)).vertex_groups.new(name="Wear").add(range(20), 1, "REPLACE")
    assert codes(check()) == ["PROCEDURAL"]


def test_only_the_object_that_lacks_the_colours_is_named(scene):
    painted = dressed(None, "Painted")
    painted.data.materials[0] = material_of(lambda g: g.bsdf(Base_Color=g.vertex_color()), painted)
    dressed(painted.active_material, "Bare", (3, 0, 0))
    (material,) = check().materials
    (finding,) = material.result.findings
    assert '"Bare" does not have' in finding.message
    assert material.result.coverage == pytest.approx(0.5)


def test_a_sequence_has_the_size_of_the_frame_shown(tmp_path):
    build("image_sequence", tmp_path)
    (material,) = check().materials
    assert [node.image.size for node in material.shader.nodes if node.image] == [(64, 64)]


def test_a_missing_frame_is_named(tmp_path):
    path = build("image_sequence", tmp_path)
    (tmp_path / "film_003.png").unlink()
    (material,) = verify_blend(path, VerifyOptions()).materials
    assert material.export_loss is None
    assert "needs frame 3 of" in material.findings[0].message


@pytest.mark.parametrize("kind", ["materials", "meshes", "objects", "collections"])
def test_a_missing_library_is_named(scene, tmp_path, kind):
    obj = dressed(material_of(lambda g: g.bsdf(Base_Color=RED)))
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {kit})
    bpy.data.batch_remove([kit, obj, obj.data, obj.active_material])
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (offered, wanted):
        setattr(wanted, kind, getattr(offered, kind))
    (block,) = getattr(wanted, kind)
    if kind == "materials":
        mesh = dressed(block).data
        mesh.materials.append(material_of(textured, name="Neighbour"))
        mesh.polygons[0].material_index = 1
    elif kind == "meshes":
        link("User", block)
    elif kind == "objects":
        scene.collection.objects.link(block)
    else:
        user = link("User", None)
        user.instance_type, user.instance_collection = "COLLECTION", block
    path = save(tmp_path / "a.blend")
    (tmp_path / "kit.blend").unlink()
    file = verify_blend(path, VerifyOptions())
    findings = [*file.findings, *(f for material in file.materials for f in material.findings)]
    (error,) = (finding for finding in findings if finding.severity == "error")
    assert (error.code, "kit.blend" in error.message) == ("MISSING_LIBRARY", True)
