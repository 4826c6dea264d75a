"""Seeded scenes: a shape, a sound material, a way of placing it, and a damage or none."""

import bpy
import numpy as np
from assets import look
from cases import ALBEDO, BLUE, NORMALS, RED, dome
from scenes import geometry_nodes, link

DAMAGES, PLACINGS = {}, {}


def among(kinds):
    return lambda build: kinds.setdefault(build.__name__, build)


def build(seed):
    """Fills the open scene, and says what it is made of. Objects are a little over 2 across."""
    rng = np.random.default_rng(seed)
    damage = list(DAMAGES)[seed % len(DAMAGES)]
    placing = rng.choice(list(PLACINGS))
    obj = dome(int(rng.choice([2, 6, 24])))
    obj.name, obj.rotation_euler = "Subject", rng.uniform(-1, 1, 3)
    base = _base_inputs(rng)
    options = {}
    obj.data.materials.append(
        look("Subject", lambda g: g.bsdf(**base(g) | DAMAGES[damage](g, rng, obj, options)))
    )
    PLACINGS[placing](rng, obj, options)
    bpy.context.scene["glTF2ExportSettings"] = options
    bpy.context.view_layer.update()
    return f"{damage}, {placing}"


def _base_inputs(rng):
    kind, color = rng.integers(4), (*rng.uniform(0.05, 0.8, 3), 1)
    plain = {"Roughness": rng.choice([0.05, 0.3, 0.7]), "Metallic": float(rng.random() < 0.3)}

    def inputs(g):
        own = {"Base_Color": g.albedo() if kind >= 2 else color}
        return plain | own | ({"Normal": g.normal_map(g.data(NORMALS))} if kind == 3 else {})

    return inputs


def strength(rng):
    """From what nobody could see to what nobody could miss."""
    return float(10 ** rng.uniform(-2, 0))


def spot(g, rng, width):
    centre = (*rng.uniform(0.1, 0.9, 2), 0)
    away = g.node("VectorMath", {0: g.coords(), 1: centre}, operation="DISTANCE").outputs["Value"]
    return g.math("LESS_THAN", away, width / 2)


def _faint(g, rng, mask):
    return g.math("MULTIPLY", mask, strength(rng))


@among(DAMAGES)
def none(g, rng, obj, options):
    return {}


@among(DAMAGES)
def small_thing(g, rng, obj, options):
    mask = _faint(g, rng, spot(g, rng, rng.uniform(0.013, 0.05)))
    return {"Base_Color": g.mix("MIX", mask, g.albedo(), (0, 0, 0, 1))}


@among(DAMAGES)
def small_lamp(g, rng, obj, options):
    glow = g.mix("MIX", _faint(g, rng, spot(g, rng, 0.015)), (0, 0, 0, 1), RED)
    dark = g.image((0 * ALBEDO[0],) * 3, "sRGB").outputs[0]
    return {"Emission_Color": g.mix("ADD", 1.0, dark, glow), "Emission_Strength": 1.0}


@among(DAMAGES)
def patch(g, rng, obj, options):
    mask = _faint(g, rng, spot(g, rng, rng.uniform(0.1, 0.4)))
    return {"Roughness": g.math("SUBTRACT", g.data((0.6 + 0 * ALBEDO[0],) * 3), mask)}


@among(DAMAGES)
def coordinates(g, rng, obj, options):
    """The exporter does not see this shift."""
    shift = (0.1 * strength(rng) ** 2, 0, 0)
    return {"Base_Color": g.albedo(g.out("VectorMath", {0: g.coords(), 1: shift}))}


@among(DAMAGES)
def misplaced_logo(g, rng, obj, options):
    v, u = (np.mgrid[:256, :256] + 0.5) / 256 - rng.uniform(0.1, 0.4, (2, 1, 1))
    logo = 0.9 - 0.9 * strength(rng) * (np.hypot(u, v) < 0.01)
    place = g.mapping(Location=(0.5, 0, 0)) if rng.random() < 0.3 else g.coords("Object")
    return {"Base_Color": g.image((logo,) * 3, "sRGB", place).outputs[0]}


@among(DAMAGES)
def alpha(g, rng, obj, options):
    hole = _faint(g, rng, spot(g, rng, rng.uniform(0.02, 0.2)))
    solid = g.image((*ALBEDO, 1 + 0 * ALBEDO[0]), "sRGB")
    return {"Base_Color": solid.outputs[0], "Alpha": g.math("SUBTRACT", solid.outputs[1], hole)}


@among(DAMAGES)
def reflectance(g, rng, obj, options):
    """An IOR alone is not exported."""
    return {"IOR": 1.5 + 2 * strength(rng)}


@among(DAMAGES)
def modifier_paint(g, rng, obj, options):
    """Geometry Nodes paint over one vertex, and are applied or not."""
    count = len(obj.data.vertices)
    layer = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", np.tile((0.8, 0.8, 0.8, 1), count))

    def paint(tree, geometry):
        index, chosen, store = (
            tree.nodes.new(kind)
            for kind in (
                "GeometryNodeInputIndex",
                "ShaderNodeMath",
                "GeometryNodeStoreNamedAttribute",
            )
        )
        chosen.operation, store.data_type = "COMPARE", "FLOAT_COLOR"
        chosen.inputs[1].default_value, chosen.inputs[2].default_value = rng.integers(count), 0.5
        store.inputs["Name"].default_value, store.inputs["Value"].default_value = "Paint", BLUE
        tree.links.new(index.outputs[0], chosen.inputs[0])
        tree.links.new(chosen.outputs[0], store.inputs["Selection"])
        tree.links.new(geometry, store.inputs["Geometry"])
        return store.outputs[0]

    geometry_nodes(obj, paint)
    options["export_apply"] = bool(rng.random() < 0.4)
    return {"Base_Color": g.out("VertexColor", layer_name="Paint")}


@among(DAMAGES)
def one_copy_differs(g, rng, obj, options):
    """By the colour of each object, which is white on all but one of them."""
    obj.color, twin = (1, 1, 1, 1), link("Tinted", obj.data, (0, 0, 5))
    twin.color = (1 - strength(rng), 1, 1, 1)
    tint = g.mix("MULTIPLY", 1.0, g.albedo(), g.node("ObjectInfo").outputs["Color"])
    return {"Base_Color": g.mix("MIX", spot(g, rng, rng.choice([0.02, 3])), g.albedo(), tint)}


def _copy(obj, name, x):
    twin = obj.copy()
    twin.name, twin.location.x = name, x
    bpy.context.scene.collection.objects.link(twin)
    return twin


@among(PLACINGS)
def alone(rng, obj, options):
    obj.scale = rng.choice([0.01, 1, 30]) * rng.uniform(0.7, 1.3, 3)


@among(PLACINGS)
def mirrored(rng, obj, options):
    obj.scale.x = -1


@among(PLACINGS)
def swapped_slots(rng, obj, options):
    """A copy has two materials in slots of its own. Apply Modifiers loses that if they differ."""
    own, other = obj.data.materials[0], look("Other", lambda g: g.bsdf(Base_Color=RED))
    obj.data.materials.append(other)
    for face in obj.data.polygons:
        face.material_index = face.center.x > 0
    worn = (other, own) if rng.random() < 0.3 else (own, other)
    obj.modifiers.new("Triangulate", "TRIANGULATE")
    for slot, material in zip(_copy(obj, "Swapped", 4).material_slots, worn, strict=True):
        slot.link, slot.material = "OBJECT", material
    options.setdefault("export_apply", True)


@among(PLACINGS)
def instanced(rng, obj, options):
    collection = bpy.data.collections.new("Kit")
    collection.objects.link(obj)
    bpy.context.scene.collection.objects.unlink(obj)
    empty = link("Instance", None, (0, 4, 0))
    empty.instance_type, empty.instance_collection = "COLLECTION", collection


@among(PLACINGS)
def skinned(rng, obj, options):
    """Some of these are mirrored, which the exporter turns inside out."""
    bpy.ops.object.armature_add()
    obj.parent, obj.scale.x = bpy.context.object, rng.choice([1, 1, 1, -1])
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = obj.parent
