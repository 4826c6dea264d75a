"""Real checks and repairs, of which every form of the report must tell the same."""

import json
from xml.etree import ElementTree

import bpy
import numpy as np
import pytest
from cases import RED, material_of
from rendering import opaque_colors
from scenes import dressed, save

from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.report import claims, html, junit, text
from gltf_brdf.report import json as json_report
from gltf_brdf.session.listed import as_listed
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions
from gltf_brdf.verify.pictures import asset, canvas
from gltf_brdf.verify.result import Report


@pytest.fixture
def pixels(scene, tmp_path, monkeypatch):
    """The (N, 3) colours of a PNG's opaque pixels. Pictures are small meanwhile."""
    monkeypatch.setattr(canvas, "LARGEST", 64)
    monkeypatch.setattr(asset, "SIZE", 96)
    return lambda png: opaque_colors(png, tmp_path)


def count_red(colors):
    return (colors[:, 0] > 2 * colors[:, 1]).sum()


def red_row():
    obj = dressed(material_of(lambda g: g.bsdf(Base_Color=RED), name="Red"), "Row")
    obj.modifiers.new("Array", "ARRAY").count = 3


def test_solid_glass_that_fails_is_not_drawn_as_if_it_passed(pixels, tmp_path):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=16, ring_count=8)
    glass = material_of(lambda g: g.bsdf(Transmission_Weight=1.0, Roughness=0.0))
    bpy.context.object.data.materials.append(glass)
    options = VerifyOptions(pictures=True)
    fixed = fix_blend(save(tmp_path / "a.blend"), tmp_path / "a.glb", options, FixOptions())
    (before,), (after,) = fixed.before.materials, fixed.check.materials

    def apart(pictures):
        return np.abs(pixels(pictures.blender) - pixels(pictures.gltf)).mean()

    heat = pixels(before.pictures.loss)
    assert before.findings[0].code == "THICKNESS" and (heat[:, 0] > heat[:, 2]).all()
    assert after.verdict == "pass" and apart(before.pictures) > 0.05 > 0.02 > apart(after.pictures)


def test_blender_s_side_shows_what_modifiers_make_and_what_was_not_measured(pixels, tmp_path):
    red_row()
    image = bpy.data.images.new("Gone", 4, 4)
    image.source, image.filepath = "FILE", "//gone.png"
    broken = material_of(lambda g: g.bsdf(Base_Color=g.out("TexImage", image=image)), name="Broken")
    dressed(broken, "Stranger", (0, 3, 0))
    drawn = verify_blend(save(tmp_path / "a.blend"), VerifyOptions(overview=True)).pictures
    blender, gltf = pixels(drawn.reference), pixels(drawn.gltf)
    assert count_red(blender) == pytest.approx(3 * count_red(gltf), rel=0.2)
    assert drawn.unmeasured == ("Stranger",)
    assert len(gltf) == pytest.approx(2 * count_red(gltf), rel=0.2)


def test_a_repair_is_shown_beside_the_stock_export(pixels, tmp_path):
    red_row()
    path, stock = save(tmp_path / "a.blend"), tmp_path / "stock.glb"
    bpy.ops.export_scene.gltf(filepath=str(stock))
    with pytest.warns(UserWarning, match="Apply Modifiers"):
        fixed = fix_blend(path, tmp_path / "a.gltf", VerifyOptions(overview=True), FixOptions())
    before, after = (count_red(pixels(file.pictures.gltf)) for file in (fixed.before, fixed.check))
    assert after == pytest.approx(3 * before, rel=0.2)
    assert fixed.before.sizes.bytes == stock.stat().st_size
    assert fixed.check.sizes.bytes == sum(
        (tmp_path / n).stat().st_size for n in ("a.gltf", "a.bin")
    )
    assert 'Apply Modifiers, for the sake of "Row"' in text.render_fix(fixed)


def test_damage_for_a_budget_is_owned_up_to(scene, tmp_path):
    image = bpy.data.images.new("Specks", 64, 64)
    specks = np.random.default_rng(0).random((64, 64, 4), np.float32)
    specks[..., 3] = 1
    image.pixels.foreach_set(specks.ravel())
    image.pack()
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.out("TexImage", image=image))), cells=2)
    path, output = save(tmp_path / "a.blend"), tmp_path / "a.glb"
    fixed = fix_blend(path, output, VerifyOptions(), FixOptions(budget=3000))
    report = Report("5.2.0", "spec", 3.0, (fixed.check,))

    assert fixed.before.verdicts == {"pass"} and fixed.check.verdicts == {"fail"}
    assert "to meet the budget" in fixed.check.materials[0].findings[0].message
    assert text.render_fix(fixed).startswith("worse Material")
    document = json.loads(json_report.render(report, fixed))
    assert document["repairs"][0]["worse"] and document["headline"].endswith("Fix made 1 worse")
    assert document["fix"]["bytes_before"] > document["fix"]["bytes_after"] == output.stat().st_size
    assert "Made worse by Fix" in html.render(report, fixed)
    failure = ElementTree.fromstring(junit.render(report, fixed)).find(".//failure")
    assert 'Encoded the image "Specks" anew, from 64 × 64 PNG' in failure.text


def test_the_sidebar_s_page_speaks_only_for_what_is_listed_and_current(addon):
    from gltf_brdf.session import results

    first = material_of(lambda g: g.bsdf(Base_Color=RED), name="First")
    dressed(first)
    dressed(material_of(lambda g: g.bsdf(), name="Second"), location=(3, 0, 0))
    bpy.ops.gltf_brdf.verify(material="First")
    assert claims.headline([as_listed()[0]], "gltf").startswith("Every chosen material")

    first.use_backface_culling = not first.use_backface_culling
    results.review()
    assert claims.headline([as_listed()[0]], "gltf") == "Not everything could be checked"
