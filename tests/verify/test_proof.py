"""A proof spares the full measurement, and only where the data leave nothing to find."""

import bpy
import numpy as np
import pytest
from cases import ALBEDO, GREY, NORMALS, material_of
from checking import check
from scenes import dressed

from gltf_brdf.verify.measure import scene as measuring

ONE_TEXEL = np.pad(np.ones((4, 4)), (30, 94))


@pytest.fixture
def proofs(scene, monkeypatch):
    """What each attempt at a proof came to."""
    found, is_proven = [], measuring.is_proven
    monkeypatch.setattr(
        measuring, "is_proven", lambda *given: found.append(is_proven(*given)) or found[-1]
    )
    return found


def packed(g):
    _, rough, metal = g.node("SeparateColor", {0: g.data(ALBEDO)}).outputs
    return g.bsdf(Roughness=rough, Metallic=metal)


PROVEN = {
    "colour": lambda g: g.bsdf(Base_Color=g.albedo()),
    "tinted": lambda g: g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, g.albedo(), (0.5, 0.2, 1, 1))),
    "turned": lambda g: g.bsdf(Base_Color=g.albedo(g.mapping(Rotation=(0, 0, 1), Scale=(3, 3, 1)))),
    "grey roughness": lambda g: g.bsdf(Roughness=g.data(GREY)),
    "packed": packed,
    "normal map": lambda g: g.bsdf(Normal=g.normal_map(g.data(NORMALS))),
    "glow": lambda g: g.bsdf(Emission_Color=g.albedo(), Emission_Strength=4),
}


def logo(g, *place, space="sRGB", **settings):
    return g.image((1 - 0.5 * ONE_TEXEL,) * 3, space, *place, **settings).outputs[0]


UNPROVEN = {
    "coordinates": lambda g: g.bsdf(Base_Color=logo(g, g.coords("Object"))),
    "colour space": lambda g: g.bsdf(Base_Color=logo(g, space="Non-Color")),
    "filter": lambda g: g.bsdf(Base_Color=logo(g, interpolation="Cubic")),
    "curve": lambda g: g.bsdf(Base_Color=g.out("Gamma", {0: logo(g), 1: 3})),
    "channel": lambda g: g.bsdf(
        Roughness=g.data((1 - ONE_TEXEL, 1 + 0 * ONE_TEXEL, 1 - ONE_TEXEL))
    ),
}


@pytest.mark.parametrize("name", PROVEN)
def test_what_the_exporter_copies_is_proved_and_measures_no_loss(proofs, monkeypatch, name):
    dressed(material_of(PROVEN[name]))
    (checked,) = check().materials
    assert proofs == [True]

    bpy.ops.wm.read_factory_settings(use_empty=True)
    dressed(material_of(PROVEN[name]))
    monkeypatch.setattr(measuring, "is_proven", lambda *_: False)
    (measured,) = check().materials
    assert max(checked.result.export_loss, measured.result.export_loss) < 0.2


@pytest.mark.parametrize("name", UNPROVEN)
def test_what_differs_only_in_a_small_place_is_not_proved(proofs, name):
    dressed(material_of(UNPROVEN[name]))
    check()
    assert True not in proofs
