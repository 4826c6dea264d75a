"""No data-block is removed after any one of its properties has been changed."""

from pathlib import Path

import bpy
import pytest
from each_property import edits
from gltf_files import png
from node_bench import new_material
from scene_parts import cube, material_with

from gltf_brdf.nodes import PBR, ensure_group, identity
from gltf_brdf.nodes.library import merge_duplicates
from gltf_brdf.repair.edits import Image, TextureInfo, Value
from gltf_brdf.repair.into_scene import stand_ins
from gltf_brdf.repair.into_scene.additions import Additions, Assignment, MaterialCopy
from gltf_brdf.repair.into_scene.applying import apply_at_once
from gltf_brdf.repair.into_scene.restoring import restore
from gltf_brdf.repair.into_scene.unedited import is_disposable
from gltf_brdf.ui import baked_images

DATA = Path(__file__).parent / "data"
OWN_VERSION = "0.2.0" if bpy.app.version >= (5, 0) else "0.1.0"
"""The sample that this Blender saved."""

OF_THE_FILE = ("pixels", "resolution", "file_format", "source", "filepath", "filepath_raw")
OF_THE_FILE += ("is_data",)
"""An image's file decides these, and setting them back does not undo a change."""

pytestmark = [
    pytest.mark.usefixtures("scene"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]


def overlooked(block, would_go, without=()):
    """The properties after a change of which the block would still be removed."""
    without = (*without, *(("use_nodes",) if bpy.app.version >= (5, 0) else ()))
    assert would_go()
    missed, tried = [], 0
    for name in edits(block, without):
        tried += 1
        missed += [name] * bool(would_go())
    assert tried > 10
    assert would_go(), "a change was not undone, so the later ones showed nothing"
    return missed


def open_released(version):
    bpy.ops.wm.open_mainfile(filepath=str(DATA / version / "repaired.blend"))


def new_repair():
    original, tree, _ = material_with("Paint")
    tree.nodes.new("ShaderNodeGroup").node_tree = bpy.data.node_groups.new("A", "ShaderNodeTree")
    obj = cube(original)
    texture = TextureInfo(Image("Baked", png([[(255, 0, 0)]]), "image/png", (1, 1)))
    values = {"base_color": Value((1, 1, 1), texture), "alpha": Value(1.0)}
    copy = MaterialCopy("Paint", values, False, {0: ""}, None, None, True, False)
    apply_at_once(Additions((Assignment(obj.name, 0, copy, ()),)))
    return obj.active_material


def released_repair(version):
    open_released(version)
    return bpy.data.materials["On Mesh (glTF)"]


REPAIRS = {"new": new_repair, "released": lambda: released_repair(OWN_VERSION)}


def image_of(material):
    return next(node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE")


@pytest.mark.parametrize("is_released", [False, True])
def test_any_change_makes_a_group_the_users(is_released):
    if is_released:
        open_released(OWN_VERSION)
    tree = bpy.data.node_groups.get("Schlick Fresnel") or ensure_group("Schlick Fresnel")
    # Its name and fake user are handed on. A socket's type cannot be changed back.
    without = ("name", "use_fake_user", "socket_type", "type", "subtype", "dimensions")
    fitted = [f"NodeFrame.{name}" for name in ("location_absolute", "width", "height")]
    assert overlooked(tree, lambda: identity.is_unedited(tree), without) == fitted


@pytest.mark.parametrize("edit", ["a colour", "a name", "an asset", "an inner group"])
def test_a_users_copy_of_gltf_pbr_survives_opening(edit, addon, tmp_path):
    new_material()[0].use_fake_user = True
    mine = ensure_group(PBR).copy()
    mine.use_fake_user = True
    if edit == "a colour":
        sockets = (s for node in mine.nodes if "BSDF" in node.type for s in node.inputs)
        free = next(s for s in sockets if s.type == "RGBA" and s.enabled and not s.is_linked)
        free.default_value = (1, 0.7, 0.3, 1)
    elif edit == "a name":
        mine.name = "Studio PBR"
    elif edit == "an asset":
        mine.asset_mark()
    else:
        inner = next(node for node in mine.nodes if node.type == "GROUP")
        inner.node_tree = inner.node_tree.copy()
        inner.node_tree.nodes.new("ShaderNodeValue")
    names = bpy.data.node_groups.keys()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mine.blend"))
    assert bpy.data.node_groups.keys() == names


def test_a_merged_group_hands_on_its_fake_user():
    tree = ensure_group("Schlick Fresnel")
    tree.copy().use_fake_user = True
    merge_duplicates()
    assert [(one, one.use_fake_user) for one in bpy.data.node_groups] == [(tree, True)]


@pytest.mark.parametrize("kind", REPAIRS)
def test_any_change_makes_a_repair_the_users(kind):
    repair = REPAIRS[kind]()
    # Released versions did not record where they put nodes. Only a script can set `enabled`.
    unknown = ("location", "location_absolute", "width", "enabled") if kind == "released" else ()
    assert overlooked(repair, lambda: is_disposable(repair), ("type", *unknown)) == []


@pytest.mark.parametrize("kind", REPAIRS)
def test_any_change_to_its_image_makes_a_repair_the_users(kind):
    repair = REPAIRS[kind]()
    image = image_of(repair)
    assert overlooked(image, lambda: is_disposable(repair), OF_THE_FILE) == ["Image.use_fake_user"]
    image.use_fake_user = True
    restore([repair])
    assert image in bpy.data.images.values()


def set_by_another_addon(repair):
    bpy.types.Material.engine_shader = bpy.props.StringProperty()
    repair.engine_shader = "hair"
    del bpy.types.Material.engine_shader


def swap_a_group(repair):
    nodes = repair.node_tree.nodes
    node = nodes.get("Group") or nodes.new("ShaderNodeGroup")
    node.node_tree = bpy.data.node_groups.new("B", "ShaderNodeTree")


def paint(repair):
    image_of(repair).pixels[0] = 0.5


def paint_and_pack(repair):
    paint(repair)
    image_of(repair).pack()


def read_as_data(repair):
    image_of(repair).colorspace_settings.name = "Non-Color"


def add_a_note(repair):
    repair.node_tree.nodes.new("NodeFrame").label = "To do"


@pytest.mark.parametrize("kind", REPAIRS)
@pytest.mark.parametrize(
    "work",
    [None, set_by_another_addon, swap_a_group, paint, paint_and_pack, read_as_data, add_a_note],
)
def test_restore_keeps_a_repair_if_and_only_if_it_was_worked_on(kind, work):
    repair = REPAIRS[kind]()
    name, image = repair.name, image_of(repair).name
    if work:
        work(repair)
    assert restore([repair]) == ([name] if work else [])
    assert (name in bpy.data.materials, image in bpy.data.images) == (bool(work), bool(work))


def test_exporting_and_saving_are_no_work(tmp_path):
    new_repair()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_extras=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert restore(bpy.data.materials) == []
    assert (bpy.data.materials.keys(), bpy.data.images.keys()) == (["Paint"], [])


def test_any_change_keeps_a_stand_in_or_is_handed_on():
    open_released("0.1.0")
    stand_in, original = (bpy.data.objects[name] for name in ("Mirrored", "Mirrored (original)"))
    stand_in.active_material = original.active_material
    restore_would_swap = lambda: stand_ins._is_as_made(stand_in, original)  # noqa: E731
    handed_on = (*stand_ins._SETTINGS, *stand_ins._TRANSFORM, *stand_ins._FOLLOWING, "name")
    assert overlooked(stand_in, restore_would_swap, handed_on) == ["a custom property"]
    # Blender moves a mesh's arrays while they are walked. The released files' tests edit those.
    arrays = [p.identifier for p in stand_in.data.bl_rna.properties if p.type == "COLLECTION"]
    without = (*arrays, "uv_layer_clone", "uv_layer_stencil", "use_auto_texspace", "auto_texspace")
    assert overlooked(stand_in.data, restore_would_swap, (*without, "name")) == []


def test_any_change_keeps_the_stand_in_for_a_collection():
    original = bpy.data.collections.new("Linked")
    original.use_fake_user = True

    def is_put_back():
        copy = stand_in.copy()
        copy.use_fake_user, copy["gltf_brdf_original"] = stand_in.use_fake_user, original
        stand_ins.put_back([])
        left = set(bpy.data.collections) - {original, stand_in}
        bpy.data.batch_remove(left)
        return not left

    stand_in = bpy.data.collections.new("Local")
    assert overlooked(stand_in, is_put_back, ("name",)) == []


def test_baking_again_replaces_only_an_image_that_is_as_it_was_loaded(tmp_path):
    file = tmp_path / "bake.png"
    file.write_bytes(png([[(255, 0, 0)]]))
    image = baked_images.load(file, pack=True)

    tried = 0
    for name in edits(image, (*OF_THE_FILE, "name", "use_fake_user")):
        tried += 1
        bpy.data.images.remove(baked_images.load(file, pack=True))
        assert len(bpy.data.images) == 1, name
    assert tried > 10
    new = baked_images.load(file, pack=True)
    assert list(bpy.data.images) == [new]
