"""Every way of checking gives the verdict of the plain measurement, on generated scenes."""

import json

import bpy
import generated
import numpy as np
import pytest
from assets import look
from cases import RED
from scenes import dressed, procedural, save
from verdicts import TOLERANCE, compared, losses_by_reference, verdict_of

from gltf_brdf import api
from gltf_brdf.session import results

FEW_POINTS = 12
"""In the reference's footprints. benchmarks/agreement.py runs more scenes, with all of them."""


@pytest.mark.parametrize("seed", range(30))
def test_a_fresh_check_and_one_against_the_file(seed, tmp_path):
    kind, materials = compared(seed, tmp_path, points=FEW_POINTS)
    for loss, fresh, against in materials.values():
        assert fresh.verdict == against.verdict == verdict_of(loss), (kind, loss)
        if loss < TOLERANCE:
            assert fresh.export_loss == pytest.approx(loss, abs=0.5, rel=0.15), kind


def rows():
    results.review()
    return {key: one.check.result.verdict for key, one in results.entries.items() if not one.stale}


def verify_selection(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.ops.gltf_brdf.verify(scope="SELECTION")


def tint_an_object(rng):
    rng.choice(list(bpy.data.objects)).color = (rng.choice([0.1, 1]), 1, 1, 1)


def change_the_ior(rng):
    nodes = rng.choice(list(bpy.data.materials)).node_tree.nodes
    nodes["Principled BSDF"].inputs["IOR"].default_value = rng.choice([1.5, 4])


def check_one_object(rng):
    verify_selection(rng.choice(list(bpy.context.view_layer.objects)))


@pytest.mark.parametrize("seed", [9, 11, 29])
def test_the_sidebar_after_edits_and_selections(addon, seed, tmp_path):
    generated.build(seed)
    rng = np.random.default_rng(seed)
    for _ in range(2):
        bpy.ops.gltf_brdf.verify()
        for step in rng.choice([tint_an_object, change_the_ior, check_one_object], 3):
            step(rng)
    shown = {key: verdict for key, verdict in rows().items() if verdict != "unchecked"}
    bpy.ops.gltf_brdf.verify()
    whole = rows()
    _, plain = losses_by_reference(save(tmp_path / "a.blend"), tmp_path, points=FEW_POINTS)
    assert whole == {name: verdict_of(loss) for name, loss in plain.items()}
    assert shown.items() <= whole.items()


def test_a_selection_that_passes_leaves_the_row_of_its_material_as_it_is(addon):
    material = look("Tinted", lambda g: g.bsdf(Base_Color=g.node("ObjectInfo").outputs["Color"]))
    sound, wrong = (dressed(material, name, (x, 0, 0)) for x, name in ((0, "A"), (3, "B")))
    sound.color, wrong.color = (1, 1, 1, 1), RED
    verify_selection(sound)
    assert rows() == {"Tinted": "unchecked"}
    bpy.ops.gltf_brdf.verify()
    verify_selection(sound)
    assert rows() == {"Tinted": "fail"}


def test_a_result_follows_the_attributes_of_other_objects(addon, tmp_path):
    def masked(g):
        wear = g.node("Attribute", attribute_name="wear").outputs[2]
        return g.bsdf(Base_Color=g.mix("MIX", wear, g.albedo(), RED))

    dressed(look("Worn", masked))
    other = dressed(look("Other", procedural), "Other", (3, 0, 0))
    other.data.attributes.new("wear", "FLOAT", "POINT")
    bpy.ops.gltf_brdf.verify()
    assert rows()["Worn"] == "pass"
    other.data.attributes.remove(other.data.attributes["wear"])
    bpy.ops.gltf_brdf.verify(json_path=str(tmp_path / "a.json"))
    (file,) = json.loads((tmp_path / "a.json").read_text())["files"]
    fresh = api.verify(save(tmp_path / "a.blend")).files[0].materials
    assert rows()["Worn"] == "fail"
    assert {m["name"]: m["verdict"] for m in file["materials"]} == {
        m.name: m.verdict for m in fresh
    }
