"""Materials that export well enough by the specification, but that some engine gets wrong."""

from cases import BLUE, GOLD, MASK, NORMALS, RED, dome, material_of


def second_uv_map(g):
    return g.bsdf(Base_Color=g.albedo(g.out("UVMap", uv_map=g.second_uv())))


def seventh_uv_map(g):
    for _ in range(6):
        name = g.second_uv()
    return g.bsdf(Base_Color=g.albedo(g.out("UVMap", uv_map=name)))


def two_uv_maps(g):
    return g.bsdf(Base_Color=g.albedo(), Roughness=g.data(uv=g.out("UVMap", uv_map=g.second_uv())))


def turned_texture(g):
    return g.bsdf(Base_Color=g.albedo(g.mapping(Rotation=(0, 0, 0.6), Scale=(2, 3, 1))))


def mirrored_texture(g):
    return g.bsdf(Base_Color=g.albedo(g.mapping(Scale=(3, 3, 1)), extension="MIRROR"))


def tiled_normal_map(g):
    tiled = g.data(NORMALS, g.mapping(Scale=(1, 3, 1)))
    return g.bsdf(Base_Color=RED, Roughness=0.4, Normal=g.normal_map(tiled))


def strong_normal_map(g):
    normal = g.out("NormalMap", {"Color": g.data(NORMALS), "Strength": 2.0})
    return g.bsdf(Base_Color=BLUE, Normal=normal)


def two_tilings(g):
    return g.bsdf(Base_Color=g.albedo(), Roughness=g.data(uv=g.mapping(Scale=(2, 2, 1))))


def noise_on_tiled_uvs(g):
    for loop in g.obj.data.uv_layers[0].data:
        loop.uv *= 4
    return g.bsdf(Base_Color=g.ramp(g.noise(), (0, RED), (1, BLUE)))


def painted(g):
    mesh = g.obj.data
    layer = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    for vertex, value in zip(mesh.vertices, layer.data, strict=True):
        value.color = 0.5 + 0.4 * vertex.co.x, 0.3, 0.5 - 0.4 * vertex.co.y, 1
    return g.bsdf(Base_Color=g.out("VertexColor", layer_name="Paint"))


def bright_lamp(g):
    return g.bsdf(Base_Color=BLUE, Emission_Color=(0.1, 0.2, 1, 1), Emission_Strength=2.5)


def dull(g):
    return g.bsdf(Base_Color=g.albedo(), Specular_IOR_Level=0.15)


def high_ior(g):
    return g.bsdf(Base_Color=RED, IOR=2.0)


def lacquer(g):
    return g.bsdf(Base_Color=g.albedo(), Coat_Weight=1.0, Coat_Roughness=0.2)


def patchy_coat(g):
    return g.bsdf(Base_Color=RED, Coat_Weight=g.data(MASK), Coat_Roughness=0.25)


def hammered_coat(g):
    normal = g.normal_map(g.data(NORMALS))
    return g.bsdf(Base_Color=BLUE, Coat_Weight=1.0, Coat_Roughness=0.3, Coat_Normal=normal)


def velvet(g):
    return g.bsdf(Base_Color=RED, Roughness=0.8, Sheen_Weight=1.0, IOR=1.8)


def brushed(g):
    tangent = g.out("Tangent", direction_type="UV_MAP")
    return g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=0.4, Anisotropic=0.7, Tangent=tangent)


def glass(g):
    return g.bsdf(Base_Color=(0.6, 0.9, 0.7, 1), Roughness=0.2, Transmission_Weight=1.0)


PLACED = (
    second_uv_map,
    two_uv_maps,
    turned_texture,
    mirrored_texture,
    tiled_normal_map,
    strong_normal_map,
    two_tilings,
    noise_on_tiled_uvs,
    bright_lamp,
)
"""Every engine can show these exactly."""

LAYERED = (dull, high_ior, lacquer, patchy_coat, hammered_coat, velvet, brushed, glass)


def build(shaders):
    """A dome for each, in rows of six."""
    for place, shader in enumerate(shaders):
        obj = dome()
        obj.name, obj.location = shader.__name__, (2.2 * (place % 6), -2.2 * (place // 6), 0)
        obj.data.materials.append(material_of(shader, obj, shader.__name__))
