"""Assets built as artists build them: modifiers, tiled images, masks, decals and variants."""

import tempfile
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from cases import Graph, Socket

ASSETS: dict[str, Callable[[], None]] = {}
SIZE = 512
Y, X = np.mgrid[:SIZE, :SIZE] / SIZE


def asset(build: Callable[[], None]) -> Callable[[], None]:
    def fresh() -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.context.scene["glTF2ExportSettings"] = {"export_apply": True}
        build()

    ASSETS[build.__name__] = fresh
    return fresh


def grain(seed: int, slope: float = 1.0) -> np.ndarray:
    """Noise from 0 to 1 that tiles. A steeper slope is smoother."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(SIZE)] * 2))
    frequency[0, 0] = 1
    white = np.random.default_rng(seed).normal(size=(SIZE, SIZE))
    noise = np.fft.ifft2(np.fft.fft2(white) / frequency**slope).real
    return (noise - noise.min()) / np.ptp(noise)


def joints(t: np.ndarray) -> np.ndarray:
    """The distance to the nearest whole number."""
    return np.minimum(t % 1, 1 - t % 1)


def normals_of(height: np.ndarray, steepness: float) -> np.ndarray:
    """A tangent-space normal map. `steepness` is the height of 1, in texels."""
    dx, dy = ((np.roll(height, -1, a) - np.roll(height, 1, a)) * steepness / 2 for a in (1, 0))
    normal = np.dstack([-dx, -dy, np.ones_like(height)])
    return 0.5 + 0.5 * normal / np.linalg.norm(normal, axis=2, keepdims=True)


def picture(name: str, values: np.ndarray, *, data: bool = False, kind: str = "JPEG") -> Any:
    planes = np.atleast_3d(values).clip(0, 1)
    pixels = np.ones((*planes.shape[:2], 4), np.float32)
    pixels[..., : max(planes.shape[2], 3)] = planes
    made = bpy.data.images.new(name, *planes.shape[1::-1], alpha=planes.shape[2] == 4)
    made.pixels.foreach_set(pixels.ravel())
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/{name}.{'jpg' if kind == 'JPEG' else 'png'}"
        made.filepath_raw, made.file_format = path, kind
        made.save()
        bpy.data.images.remove(made)
        image = bpy.data.images.load(path)
        image.pack()
    image.colorspace_settings.name = "Non-Color" if data else "sRGB"
    return image


def look(name: str, shader: Callable[[Graph], Socket]) -> Any:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    material.node_tree.nodes.clear()
    graph = Graph(material.node_tree, None)
    graph.node("OutputMaterial", {"Surface": shader(graph)})
    return material


def read(g: Graph, image: Any, vector: Socket | None = None, **props: Any) -> Socket:
    return g.out("TexImage", {"Vector": vector}, image=image, **props)


def grey(value: float) -> tuple[float, ...]:
    return (value, value, value, 1)


def box(
    name: str,
    at: tuple,
    size: tuple,
    material: Any,
    *,
    bevel: float = 0,
    smooth: int = 0,
    mirror: bool = False,
    tile: float | None = None,
) -> Any:
    """`tile` gives cube-projected UVs of that many metres; without it the box is unwrapped."""
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0 if mirror else at[0], *at[1:]))
    obj = bpy.context.object
    obj.name = obj.data.name = name
    for vertex in obj.data.vertices:
        vertex.co = np.multiply(vertex.co, size) + np.array((at[0] * mirror, 0, 0))
    bpy.ops.object.mode_set(mode="EDIT")
    if tile:
        bpy.ops.uv.cube_project(cube_size=tile)
    else:
        bpy.ops.uv.smart_project(island_margin=0.02)
    bpy.ops.object.mode_set(mode="OBJECT")
    obj.data.materials.append(material)
    if mirror:
        obj.modifiers.new("Mirror", "MIRROR")
    if bevel:
        edge = obj.modifiers.new("Bevel", "BEVEL")
        edge.width, edge.segments, edge.harden_normals = bevel, 2, not smooth
        obj.data.shade_smooth()
    if smooth:
        modifier = obj.modifiers.new("Subdivision", "SUBSURF")
        modifier.levels = modifier.render_levels = smooth
    return obj


def copy(obj: Any, at: tuple, turn: float = 0) -> None:
    twin = obj.copy()
    twin.location, twin.rotation_euler.z = at, turn
    bpy.context.scene.collection.objects.link(twin)


def add_variants(objects: list[Any], materials: list[Any]) -> None:
    """As the exporter's glTF Variants panel stores them."""
    bpy.context.preferences.addons["io_scene_gltf2"].preferences.KHR_materials_variants_ui = True
    for index, material in enumerate(materials):
        variant = bpy.context.scene.gltf2_KHR_materials_variants_variants.add()
        variant.variant_idx, variant.name = index, material.name
        for obj in objects:
            mapping = obj.data.gltf2_variant_mesh_data.add()
            mapping.material_slot_index, mapping.material = 0, material
            mapping.variants.add().variant.variant_idx = index


@asset
def chair() -> None:
    """Woven fabric in three variants, a decal, coated wood, worn paint, glass and a lit label."""
    across, along = np.abs(np.sin(16 * np.pi * X)), np.abs(np.sin(16 * np.pi * Y))
    over = (np.floor(16 * X) + np.floor(16 * Y)) % 2
    threads = np.where(over, across**0.6 * (0.6 + 0.4 * along), along**0.6 * (0.6 + 0.4 * across))
    height = 0.85 * threads + 0.15 * grain(1, 0.8)
    weave = picture("weave", (0.5 + 0.45 * height) * np.where(over, 1, 0.85))
    relief = picture("weave_height", height, data=True)
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    radius, star = np.hypot(x, y), 0.3 + 0.28 * np.abs(np.cos(2.5 * np.arctan2(x, y))) ** 3
    ink = (np.abs(radius - 0.785) < 0.065) | (radius < star)
    logo = picture("logo", np.dstack([0 * x + c for c in (0.95, 0.8, 0.3)] + [ink]), kind="PNG")

    def fabric(name: str, color: tuple, with_logo: bool = False) -> Any:
        def shader(g: Graph) -> Socket:
            uv = g.mapping(g.out("UVMap", uv_map="UVMap"), Scale=(12, 12, 12))
            base = g.mix("MULTIPLY", 1.0, read(g, weave, uv), (*color, 1))
            if with_logo:
                decal = read(g, logo, g.out("UVMap", uv_map="Decal"), extension="CLIP")
                base = g.mix("MIX", decal.node.outputs["Alpha"], base, decal)
            bump = g.out("Bump", {"Height": read(g, relief, uv), "Strength": 0.6, "Distance": 1e-3})
            sheen = (*(min(1, 1.5 * c + 0.1) for c in color), 1)
            layers = {"Sheen_Weight": 0.4, "Sheen_Roughness": 0.4, "Sheen_Tint": sheen}
            return g.bsdf(Base_Color=base, Roughness=0.85, Normal=bump, **layers)

        return look(name, shader)

    def walnut(g: Graph) -> Socket:
        place = g.coords("Object")
        rings = {0: g.mapping(place, Scale=(9, 1, 9)), "Scale": 2.5, "Distortion": 7, "Detail": 3}
        rings = g.node("TexWave", rings, wave_type="RINGS", rings_direction="Y").outputs[1]
        pores = g.out("TexNoise", {0: g.mapping(place, Scale=(300, 12, 300)), "Scale": 1})
        wood = g.ramp(rings, (0.1, (0.07, 0.025, 0.01, 1)), (0.9, (0.28, 0.12, 0.045, 1)))
        return g.bsdf(
            Base_Color=g.mix("MULTIPLY", 0.4, wood, pores),
            Roughness=g.ramp(pores, (0.3, grey(0.4)), (0.7, grey(0.6))),
            Coat_Weight=1,
            Coat_Roughness=0.08,
        )

    def worn_paint(g: Graph) -> Socket:
        normals = {0: g.out("Bevel", {"Radius": 0.012}), 1: g.node("NewGeometry").outputs["Normal"]}
        flatness = g.node("VectorMath", normals, operation="DOT_PRODUCT").outputs["Value"]
        chips = g.out("TexNoise", {0: g.coords("Object"), "Scale": 35, "Detail": 5})
        wear = g.math("MULTIPLY", g.out("MapRange", {0: flatness, 1: 1, 2: 0.94}), chips)
        paint = g.bsdf(Base_Color=(0.02, 0.025, 0.03, 1), Roughness=0.45)
        brass = g.bsdf(Base_Color=(0.9, 0.65, 0.28, 1), Metallic=1, Roughness=0.3)
        mask = g.ramp(wear, (0.15, grey(0)), (0.25, grey(1)))
        return g.out("MixShader", {0: mask, 1: paint, 2: brass})

    colors = {"Teal": (0.03, 0.25, 0.28), "Rust": (0.5, 0.1, 0.03), "Mustard": (0.6, 0.38, 0.04)}
    fabrics = [fabric(f"Fabric {name}", color) for name, color in colors.items()]
    soft = {"bevel": 0.03, "smooth": 2, "tile": 1}
    cushions = [
        box("Seat", (0, 0, 0.4), (0.6, 0.62, 0.15), fabrics[0], **soft),
        box("Back", (0, 0.33, 0.72), (0.6, 0.14, 0.58), fabrics[0], **soft),
        box("Arms", (0.37, 0.03, 0.5), (0.12, 0.66, 0.26), fabrics[0], mirror=True, **soft),
    ]
    add_variants(cushions, fabrics)
    printed = fabric("Pillow", (0.35, 0.05, 0.06), with_logo=True)
    mesh = box("Pillow", (0, 0.15, 0.65), (0.36, 0.11, 0.34), printed, **soft).data
    decal = mesh.uv_layers.new(name="Decal").data
    for face in mesh.polygons:
        for loop, vertex in zip(face.loop_indices, face.vertices, strict=True):
            place = np.array(mesh.vertices[vertex].co.xz) / 0.22 + 0.5
            decal[loop].uv = place if face.normal.y < -0.5 else (-1, -1)
    wood = look("Walnut", walnut)
    box("Armrests", (0.37, 0.02, 0.645), (0.13, 0.7, 0.03), wood, bevel=0.008, mirror=True)
    box("Frame", (0, 0.02, 0.3), (0.86, 0.68, 0.06), wood, bevel=0.008)
    for name, depth in (("Front Legs", -0.26), ("Rear Legs", 0.3)):
        box(name, (0.37, depth, 0.135), (0.055, 0.055, 0.27), wood, bevel=0.006, mirror=True)
    box("Cabinet", (0.75, 0, 0.2), (0.34, 0.34, 0.4), look("Worn Paint", worn_paint))

    bpy.ops.mesh.primitive_circle_add(radius=0.25, fill_type="NGON", location=(0.75, 0, 0.415))
    glass = {"Base_Color": (0.85, 0.95, 0.92, 1), "Transmission_Weight": 1, "Roughness": 0.02}
    bpy.context.object.data.materials.append(look("Glass", lambda g: g.bsdf(**glass)))
    bpy.context.object.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.012
    bpy.ops.object.text_add(location=(0.63, -0.174, 0.2), rotation=(np.pi / 2, 0, 0))
    text = bpy.context.object.data
    text.body, text.size, text.extrude = "NORD", 0.09, 0.002
    warm = look("Label", lambda g: g.out("Emission", {0: g.out("Blackbody", {0: 2700}), 1: 4}))
    text.materials.append(warm)


@asset
def level() -> None:
    """A tiled floor under broad dirt, box-projected walls and pillars, and tinted crates."""
    course = 4 * X + np.floor(12 * Y) % 2 / 2
    face = (14 * np.minimum(3 * joints(course), joints(12 * Y)) - 0.6).clip(0, 1)[..., None]
    batch = np.random.default_rng(2).random((12, 4))[(12 * Y).astype(int), course.astype(int) % 4]
    clay = np.multiply.outer(0.55 + 0.35 * batch + 0.35 * grain(3), (0.62, 0.3, 0.2))
    bricks = picture("brick", face * clay + (1 - face) * (0.7, 0.68, 0.62))
    mortar = picture("brick_height", 0.85 * face[..., 0] + 0.15 * grain(3), data=True)
    slab, stain = (50 * np.minimum(joints(4 * X), joints(4 * Y)) - 0.5).clip(0, 1), grain(5, 1.1)
    pale = (np.floor(4 * X) + np.floor(4 * Y)) % 2
    tiles = picture("tile", 0.15 + slab * (0.25 + 0.3 * pale + 0.25 * stain))
    tile_normals = picture("tile_normal", normals_of(slab + 0.3 * stain, 3), data=True)
    tile_roughness = picture("tile_roughness", 0.9 - 0.5 * slab + 0.2 * stain, data=True)
    cement = picture("concrete", 0.35 + 0.4 * grain(7))
    boards = (30 * joints(5 * Y)).clip(0, 1) * (0.6 + 0.4 * grain(9, 1.2))
    planks = picture("plank", np.multiply.outer(boards, (0.7, 0.5, 0.3)))

    def floor(g: Graph) -> Socket:
        uv = g.mapping(Scale=(12, 12, 12))
        patches = g.out("TexNoise", {0: g.coords("Object"), "Scale": 0.3})
        dirt = g.ramp(patches, (0.35, grey(0.45)), (0.65, grey(1)))
        return g.bsdf(
            Base_Color=g.mix("MULTIPLY", 1.0, read(g, tiles, uv), dirt),
            Roughness=read(g, tile_roughness, uv),
            Normal=g.normal_map(read(g, tile_normals, uv)),
        )

    def brick(g: Graph) -> Socket:
        boxed = {"vector": g.out("NewGeometry"), "projection": "BOX", "projection_blend": 0.2}
        bump = {"Height": read(g, mortar, **boxed), "Distance": 0.008, "Strength": 0.8}
        color = read(g, bricks, **boxed)
        return g.bsdf(Base_Color=color, Roughness=0.9, Normal=g.out("Bump", bump))

    def concrete(g: Graph) -> Socket:
        color = read(g, cement, g.coords("Object"), projection="BOX", projection_blend=0.3)
        return g.bsdf(Base_Color=color, Roughness=0.8)

    def crate(g: Graph) -> Socket:
        value = g.out("MapRange", {0: g.node("ObjectInfo").outputs["Random"], 3: 0.5, 4: 1.2})
        color = g.out("HueSaturation", {"Color": read(g, planks), "Value": value})
        return g.bsdf(Base_Color=color, Roughness=0.7)

    bpy.ops.mesh.primitive_plane_add(size=24)
    bpy.context.object.data.materials.append(look("Floor", floor))
    wall = look("Brick", brick)
    box("North Wall", (0, 12, 2), (24, 0.4, 4), wall)
    box("West Wall", (-12, 0, 2), (0.4, 24, 4), wall)
    box("Middle Wall", (-2, 4, 1.5), (8, 0.4, 3), wall)
    pillar = box("Pillar", (3, 4, 2), (0.6, 0.6, 4), look("Concrete", concrete), bevel=0.03)
    for place in ((7, 4, 2), (3, 8, 2), (7, 8, 2)):
        copy(pillar, place)
    first = box("Crate", (0, 2.8, 0.4), (0.8,) * 3, look("Crate", crate), bevel=0.02, tile=0.8)
    for index, place in enumerate(((1, 2.6), (-4, 2), (5, 6), (4, 1), (-7, 7), (6, -2), (2, -3))):
        copy(first, (*place, 0.4), 0.4 * index)


@asset
def quay() -> None:
    """World-mapped cobbles under moss, turned planks, rusty barrels and tinted instances."""
    cell = np.hypot(joints(8 * X + np.floor(8 * Y) / 2 + 0.5), joints(8 * Y + 0.5))
    dome = np.sqrt((1 - (cell / 0.52) ** 4).clip(0, 1))
    stones = picture(
        "cobbles", np.multiply.outer(0.3 + dome * 0.4 * (0.6 + grain(11)), (1, 0.97, 0.9))
    )
    relief = picture("cobble_height", 0.9 * dome + 0.1 * grain(12), data=True, kind="PNG")
    boards = picture("boards", (20 * joints(6 * X)).clip(0, 1) * (0.4 + 0.6 * grain(13, 1.3)))
    ribs = picture("ribs", 0.5 + 0.4 * np.sin(24 * np.pi * X) + 0.1 * grain(14), data=True)
    weathered = picture("weathered", 0.55 + 0.45 * grain(15, 1.1))

    def cobbles(g: Graph) -> Socket:
        place = g.mapping(g.out("NewGeometry"), Scale=(0.6,) * 3, Rotation=(0, 0, 0.5))
        patches = g.out("TexNoise", {0: g.out("NewGeometry"), "Scale": 0.25, "Detail": 1})
        moss = g.ramp(patches, (0.4, (0.45, 0.6, 0.3, 1)), (0.6, grey(1)))
        color = g.mix("MULTIPLY", 1.0, moss, read(g, stones, place))
        color = g.out("HueSaturation", {"Color": color, "Value": 0.8})
        bump = g.out("Bump", {"Height": read(g, relief, place), "Distance": 0.02})
        wet = g.out("MapRange", {0: read(g, relief, place), 3: 0.95, 4: 0.55})
        return g.bsdf(Base_Color=color, Roughness=wet, Normal=bump)

    def deck(g: Graph) -> Socket:
        place = g.mapping(g.coords("Generated"), Scale=(3, 8, 1))
        wood = (0.1, (0.05, 0.03, 0.02, 1)), (0.7, (0.4, 0.27, 0.15, 1))
        return g.bsdf(Base_Color=g.ramp(read(g, boards, place), *wood), Roughness=0.8)

    def container(g: Graph) -> Socket:
        boxed = {"vector": g.mapping(g.coords("Object"), Scale=(0.4,) * 3), "projection": "BOX"}
        paint = g.mix(
            "MULTIPLY", 1.0, read(g, weathered, **boxed), g.node("ObjectInfo").outputs["Color"]
        )
        bump = g.out("Bump", {"Height": read(g, ribs, **boxed), "Distance": 0.03})
        return g.bsdf(Base_Color=paint, Roughness=0.5, Normal=bump)

    def barrel(g: Graph) -> Socket:
        spots = g.out("TexNoise", {0: g.coords("Object"), "Scale": 5, "Detail": 3})
        steel = g.bsdf(Base_Color=grey(0.6), Metallic=1, Roughness=0.4)
        rust = g.bsdf(Base_Color=(0.2, 0.06, 0.02, 1), Roughness=0.9)
        mask = g.ramp(spots, (0.48, grey(0)), (0.58, grey(1)))
        return g.out("MixShader", {0: mask, 1: steel, 2: rust})

    ground = look("Cobbles", cobbles)
    box("Quay", (0, 0, -0.1), (20, 12, 0.2), ground)
    box("Pier", (0, -10, -0.05), (3, 8, 0.1), look("Deck", deck))
    first = box("Container", (-5, 3, 1.3), (6, 2.4, 2.6), look("Container", container))
    for place in ((2, 3.5, 1.3), (-4.5, 3, 3.9), (7, -1, 1.3)):
        copy(first, place, 0.2 * place[1])
    colors = ((0.6, 0.08, 0.05, 1), (0.05, 0.2, 0.5, 1), (0.7, 0.5, 0.05, 1), (0.1, 0.35, 0.15, 1))
    for obj, color in zip(
        [o for o in bpy.data.objects if o.data == first.data], colors, strict=True
    ):
        obj.color = color
    bpy.ops.mesh.primitive_cylinder_add(radius=0.3, depth=0.9, location=(1, -2, 0.45))
    drum = bpy.context.object
    drum.data.shade_smooth()
    drum.data.set_sharp_from_angle(angle=0.8)
    drum.data.materials.append(look("Barrel", barrel))
    for index in range(5):
        copy(drum, (1.7 + 0.7 * index, -2 + 0.3 * (index % 2), 0.45), index)


@asset
def radio() -> None:
    """Leather in two variants, a sand-blasted grille, a dial with a printed scale, and veneer."""
    pebble = grain(21, 0.9)
    hide = picture("hide", 0.6 + 0.4 * pebble)
    pores = picture("hide_height", pebble, data=True)
    veneer = picture(
        "veneer",
        np.multiply.outer(
            0.6 + 0.4 * np.sin(6 * np.pi * (3 * X + grain(22, 1.6))), (0.55, 0.35, 0.2)
        ),
    )
    ticks = (joints(20 * X) < 0.06) & (np.abs(Y - 0.5) < np.where(joints(4 * X) < 0.03, 0.35, 0.2))
    scale = picture("scale", np.dstack([0 * X + 0.05] * 3 + [ticks]), kind="PNG")

    def leather(name: str, color: tuple) -> Any:
        def shader(g: Graph) -> Socket:
            uv = g.mapping(Scale=(5, 5, 5))
            base = g.out(
                "Gamma", {0: g.mix("MULTIPLY", 1.0, read(g, hide, uv), (*color, 1)), 1: 1.3}
            )
            bump = g.out("Bump", {"Height": read(g, pores, uv), "Distance": 0.001})
            return g.bsdf(Base_Color=base, Roughness=0.55, Normal=bump)

        return look(name, shader)

    def grille(g: Graph) -> Socket:
        sand = g.out("TexNoise", {0: g.coords("Object"), "Scale": 9000, "Detail": 0})
        bump = g.out("Bump", {"Height": sand, "Distance": 3e-5})
        return g.bsdf(Base_Color=(0.9, 0.75, 0.45, 1), Metallic=1, Roughness=0.2, Normal=bump)

    def dial(g: Graph) -> Socket:
        x, _, z = g.node("SeparateXYZ", {0: g.coords("Generated")}).outputs
        marks = read(g, scale, g.out("CombineXYZ", {0: x, 1: z}), extension="CLIP")
        face = g.mix("MIX", marks.node.outputs["Alpha"], (0.9, 0.8, 0.55, 1), marks)
        return g.bsdf(Base_Color=face, Emission_Color=face, Emission_Strength=0.4, Coat_Weight=1)

    def wood(g: Graph) -> Socket:
        place = g.mapping(g.coords("Object"), Scale=(4, 4, 4))
        color = read(g, veneer, place, projection="BOX", projection_blend=0.1)
        return g.bsdf(Base_Color=g.out("BrightContrast", {0: color, 2: 0.1}), Roughness=0.35)

    hides = [leather("Tan", (0.55, 0.3, 0.12)), leather("Oxblood", (0.3, 0.06, 0.05))]
    add_variants([box("Case", (0, 0, 0.1), (0.3, 0.12, 0.2), hides[0], bevel=0.012, tile=1)], hides)
    box("Grille", (-0.05, -0.061, 0.1), (0.15, 0.004, 0.15), look("Grille", grille), bevel=0.001)
    box("Dial", (0.085, -0.061, 0.15), (0.09, 0.004, 0.04), look("Dial", dial))
    trim = look("Veneer", wood)
    box("Sides", (0.155, 0, 0.1), (0.012, 0.13, 0.21), trim, bevel=0.003, mirror=True)
    box("Handle", (0, 0, 0.225), (0.32, 0.02, 0.012), trim, bevel=0.003)
