"""Two Blenders that share a file's materials find what one finds."""

import os

import pytest
from cases import material_of
from scenes import SCENES, dressed, procedural, save, textured
from shell_scenes import workers_in

from gltf_brdf import api
from gltf_brdf.api import halves
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions
from gltf_brdf.worker import process


@pytest.fixture
def verify(monkeypatch, temp):
    """Gives a file's result, and the most Blenders that were at work on it."""
    monkeypatch.setattr(halves, "FEWEST_MATERIALS", 2)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)

    def run(path, **options):
        counts = []
        report = api.verify(
            path, progress=lambda *_: counts.append(len(workers_in(temp))), **options
        )
        return report.files[0], max(counts)

    return run


def told(file):
    return file.findings, [(m.name, m.verdict, m.objects, m.findings) for m in file.materials]


@pytest.mark.parametrize("kind", ["several_materials", "geometry_node_mesh", "unapplied_modifiers"])
def test_the_result_is_that_of_one_blender(scene, tmp_path, verify, kind):
    export_options = SCENES[kind](material_of(procedural)) or {}
    for number, shader in enumerate([textured, procedural, textured]):
        dressed(material_of(shader, name=f"Extra {number}"), location=(0, 9 + 3 * number, 0))
    path = save(tmp_path / "a.blend")

    shared, blenders = verify(path, export_options=export_options)

    assert blenders == 2
    assert {material.verdict for material in shared.materials} == {"pass", "fail"}
    assert told(shared) == told(verify_blend(path, VerifyOptions(export_options=export_options)))


def test_images_count_towards_the_size_that_is_not_held_twice(scene, tmp_path, verify, monkeypatch):
    for number in range(2):
        material = material_of(textured, name=f"Material {number}")
        dressed(material, location=(3 * number, 0, 0))
    image = next(node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE")
    image.save(filepath=str(tmp_path / "image.png"))
    image.filepath = str(tmp_path / "image.png")
    path = save(tmp_path / "a.blend")
    monkeypatch.setattr(halves, "MOST_BYTES", path.stat().st_size)

    file, blenders = verify(path)

    assert (len(file.materials), blenders) == (2, 1)


def test_the_first_blender_does_all_if_the_second_has_left(scene, tmp_path, verify, monkeypatch):
    """As it does when the export takes longer than a worker waits."""
    SCENES["several_materials"](material_of(procedural))
    monkeypatch.setattr(process, "IDLE_SECONDS", 0)
    file, _ = verify(save(tmp_path / "a.blend"))
    assert [material.verdict for material in file.materials] == ["fail", "pass"]
