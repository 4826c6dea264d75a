"""What the stock exporter drops is put back, and what it reads is never overwritten."""

import bpy
import pytest
from export_diff import variants_in
from scene_parts import cube, give_variants, painted

from gltf_brdf.errors import BrdfError
from gltf_brdf.exporter import run
from gltf_brdf.exporter.lost_variants import put_back_variants
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.edits import Plan
from gltf_brdf.repair.into_file.destination import writer_for


@pytest.mark.parametrize("has_preference", [False, True])
def test_dropped_variants_are_put_back(scene, tmp_path, has_preference):
    obj = cube(painted("Body"), painted("Trim"))
    obj.modifiers.new("Bevel", "BEVEL").material = 1  # a slot with no face of the mesh's own
    give_variants(obj, 0, Red=painted("Red"), Plain=obj.data.materials[0])
    give_variants(obj, 1, Red=painted("Gold"))
    preferences = bpy.context.preferences.addons["io_scene_gltf2"].preferences
    preferences.KHR_materials_variants_ui = has_preference
    options = {"export_apply": True}
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "stock.glb"), **options)
    stock = load(tmp_path / "stock.glb")

    whole = put_back_variants(stock, options, tmp_path).json
    assert variants_in(whole) == {"Body": {"Red": "Red", "Plain": "Body"}, "Trim": {"Red": "Gold"}}
    assert len(whole["materials"]) == 4
    assert whole["extensionsUsed"] == ["KHR_materials_variants"]
    assert whole["nodes"] == stock.json["nodes"]
    assert list(bpy.data.objects) == [obj]


def test_outputs_keep_clear_of_source_images_and_reports(scene, tmp_path):
    cube(painted("Wood"))
    image, source = bpy.data.images["Wood"], tmp_path / "maps" / "Wood.png"
    image.filepath_raw = str(source)
    image.save()
    before, options = source.stat().st_mtime_ns, {"export_texture_dir": "maps"}
    stock = load(run.export_for_editing(tmp_path, options, ".gltf"))

    written = writer_for(tmp_path / "s.gltf", options, [tmp_path / "s.bin"])(stock, Plan())
    assert [path.name for path in written] == ["s.gltf", "Wood.2.png", "s.2.bin"]
    assert written[1].parent == source.parent
    assert source.stat().st_mtime_ns == before
    with pytest.raises(BrdfError, match="would overwrite"):
        writer_for(tmp_path / "s.gltf", options, [source])
