"""Whatever order Fix, edits, saving and Restore come in, the user's work is never lost.

GLTF_BRDF_SEEDS sets how many random sessions are played.
"""

import math
import os
import random

import bpy
import pytest
from cases import material_of
from scene_parts import inventory, planned, reopen, without_uvs
from scenes import dressed, link, procedural, save

from gltf_brdf.nodes.graph.describe import describe
from gltf_brdf.repair.into_scene.applying import apply, apply_at_once
from gltf_brdf.repair.into_scene.restoring import restore

BAKE = "glTF Bake"


class Artist:
    """Keeps a ledger of its own, so that no mark of the add-on's decides what is the user's."""

    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.repairs = {}
        """The original's name for each material that Fix made."""
        self.edited = set()
        self.uv_maps = set()
        """The names of a mesh and of an added UV map that the artist has come to rely on."""
        bpy.context.scene.view_layers.new("Other")
        bpy.context.scene["glTF2ExportSettings"] = {"export_apply": True}
        materials = [material_of(procedural, name=name) for name in "AB"]
        for material in materials:
            without_uvs(dressed(material, location=self.place(), cells=2))
        for add in self.random.sample([self.add_text, self.add_array, self.add_twin], 2):
            add(self.random.choice(materials))

    def place(self):
        return 4 * len(bpy.data.objects), self.random.random(), 0

    def add_text(self, material):
        text = bpy.data.curves.new("Text", "FONT")
        text.body = "I"
        link("Text", text, self.place()).data.materials.append(material)

    def add_array(self, material):
        dressed(material, location=self.place(), cells=2).modifiers.new("Array", "ARRAY")

    def add_twin(self, _):
        link("Twin", self.any_mesh().data, self.place())

    def any_object(self):
        return self.random.choice(bpy.data.objects)

    def any_mesh(self, having=None):
        meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
        found = [obj for obj in meshes if having is None or having in obj.data.uv_layers]
        return self.random.choice(found) if found else None

    def any_repair(self):
        found = [m for m in bpy.data.materials if m.name in self.repairs and m.users]
        return self.random.choice(found) if found else None

    def duplicate(self):
        obj = self.any_object().copy()
        obj.data, obj.location = obj.data.copy(), self.place()
        bpy.context.scene.collection.objects.link(obj)

    def join(self):
        target = self.any_mesh()
        extra = dressed(target.active_material, location=self.place(), cells=1)
        selected = [target, without_uvs(extra)]
        with bpy.context.temp_override(active_object=target, selected_editable_objects=selected):
            bpy.ops.object.join()
        self.uv_maps = {(mesh, name) for mesh, name in self.uv_maps if mesh in bpy.data.meshes}

    def model(self):
        self.random.choice(self.any_mesh().data.vertices).co.z += 0.2

    def pose(self):
        obj = self.any_object()
        obj.rotation_euler.z, obj.scale.x = math.radians(450), -1
        obj.keyframe_insert("rotation_euler")
        other = bpy.context.scene.view_layers["Other"]
        other.update()
        obj.hide_set(True, view_layer=other)

    def copy_a_repair(self):
        if repair := self.any_repair():
            copy = repair.copy()
            copy.name = "Mine"
            copy.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
            dressed(copy, location=self.place(), cells=2)

    def edit_a_repair(self):
        if repair := self.any_repair():
            socket = repair.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
            socket.default_value = self.random.uniform(0.5, 1)
            self.edited.add(repair.name)

    def use_the_uvs(self):
        if obj := self.any_mesh(BAKE):
            decal = material_of(lambda g: g.bsdf(Base_Color=g.albedo(g.out("UVMap", uv_map=BAKE))))
            obj.data.materials.append(decal)
            self.uv_maps.add((obj.data.name, BAKE))

    def edit_the_uvs(self):
        if obj := self.any_mesh(BAKE):
            obj.data.uv_layers[BAKE].uv[0].vector.x += 0.01
            self.uv_maps.add((obj.data.name, BAKE))

    def edit(self):
        edits = (
            *(self.duplicate, self.join, self.model, self.pose),
            *(self.copy_a_repair, self.edit_a_repair, self.use_the_uvs, self.edit_the_uvs),
        )
        for edit in self.random.sample(edits, 3):
            edit()
        reopen(save(self.folder / "in.blend"))

    def fix(self):
        scope = self.random.choice([{}, {}, {"objects": (self.any_mesh().name,)}])
        _, additions = planned(self.folder, **scope)
        before, steps = inventory(), apply(additions)
        if all(next(steps, None) for _ in range(self.random.randrange(1, 4))):
            steps.close()
            assert inventory() == before
            self.repairs |= apply_at_once(additions)
        else:  # it had fewer steps, and has run to its end
            reopen(self.folder / "in.blend")
            self.repairs |= apply_at_once(additions)

    def restore(self):
        one = self.any_repair()
        restore([one] if one and self.random.random() < 0.5 else bpy.data.materials)

    def work(self):
        """All that is the artist's. A repair in a slot counts as its original."""
        other = bpy.context.scene.view_layers["Other"]
        other.update()

        def first_original(name):
            return first_original(self.repairs[name]) if name in self.repairs else name

        found = {}
        for obj in bpy.data.objects:
            found["object", obj.name] = (
                (obj.type, obj.data.name, obj.hide_get(view_layer=other), len(obj.modifiers)),
                (obj.location[:], obj.rotation_euler[:], obj.scale[:]),
                obj.animation_data and obj.animation_data.action.name,
                [first_original(slot.material.name) for slot in obj.material_slots],
                [vertex.co[:] for vertex in getattr(obj.data, "vertices", ())],
            )
        for material in bpy.data.materials:
            if material.name not in self.repairs or material.name in self.edited:
                nodes = describe(material.node_tree, lambda image: image.packed_file.data)
                found["material", material.name] = nodes
        for mesh in bpy.data.meshes:
            for layer in mesh.uv_layers:
                if not layer.name.startswith(BAKE) or (mesh.name, layer.name) in self.uv_maps:
                    found[mesh.name, layer.name] = [uv.vector[:] for uv in layer.uv]
        return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("GLTF_BRDF_SEEDS", 2))))
def test_nothing_of_the_users_is_lost(scene, tmp_path, seed):
    artist = Artist(seed, tmp_path)
    commands = [artist.fix, artist.restore, artist.restore]
    artist.random.shuffle(commands)
    for command in (artist.fix, *commands):
        work = artist.work()
        command()
        reopen(save(tmp_path / "in.blend"))
        assert artist.work() == work, command.__name__
        artist.edit()
    assert artist.repairs
