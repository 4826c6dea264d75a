"""Measurements hold no Blender data, and one prober serves many checks."""

import pickle
import subprocess
import sys
from dataclasses import replace

import bpy
import numpy as np
from cases import material_of
from scenes import dressed, procedural, textured

from gltf_brdf.exporter.run import export_for_checking
from gltf_brdf.gltf.document import load
from gltf_brdf.probe.prober import Prober
from gltf_brdf.verify.check import check_export
from gltf_brdf.verify.explain.findings import Surroundings
from gltf_brdf.verify.options import VerifyOptions

EXPLAIN = """
import pickle, sys
sys.modules["bpy"] = None
from gltf_brdf.verify import check, options
measured = pickle.load(sys.stdin.buffer)
print(check.conclude(*measured, options.VerifyOptions()).result.findings[0].code)
"""


def checker(tmp_path):
    document, prober = load(export_for_checking(tmp_path, {})), Prober()
    return lambda: check_export(document, prober, {}, VerifyOptions())


def test_a_measurement_is_explained_without_blender(scene, tmp_path):
    dressed(material_of(procedural))
    check = checker(tmp_path)()
    (checked,) = check.materials
    sent = pickle.dumps((checked.shader, checked.measurement, Surroundings(check.prober.inventory)))
    done = subprocess.run([sys.executable, "-c", EXPLAIN], input=sent, capture_output=True)
    assert done.stdout.split() == [b"PROCEDURAL"], done.stderr.decode()


def test_a_prober_checks_again(scene, tmp_path):
    dressed(material_of(procedural))
    speck = dressed(material_of(textured, name="Speck"), location=(3000, 0, 0))
    speck.scale = (1e-3,) * 3
    check = checker(tmp_path)
    first, second = ([c.result for c in check().materials] for _ in range(2))
    assert [result.verdict for result in first] == ["fail", "pass"]
    assert first == second
    assert bpy.data.objects[speck.name].location.x == 3000


def test_any_input_can_be_asked_for(scene, tmp_path):
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.albedo(), Roughness=0.25)))
    check = checker(tmp_path)()
    (checked,) = check.materials
    nodes = {node.kind: node for node in checked.shader.material.nodes}
    vector, roughness = (
        nodes["TexImage"].input("Vector"),
        nodes["BsdfPrincipled"].input("Roughness"),
    )
    (part,) = checked.measurement.measured
    query = replace(part.query, extra=(vector, roughness))
    (sample,) = check.prober.read([query], part.pose)[0].samples
    u, v = sample.points.uv(0)
    assert np.allclose(sample.extra[vector][:2], [u, 1 - v], atol=1e-4)
    assert np.all(sample.extra[roughness] == 0.25)
