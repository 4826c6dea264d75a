"""What the value of a node's output can depend on, beside the node's inputs."""

from .tree import Node, Output

# Nodes that give the same values on every copy of a mesh, wherever it stands and whoever owns it.
# fmt: off
_PLACELESS_KINDS = frozenset((
    "Blackbody", "BrightContrast", "Clamp", "CombineColor", "CombineXYZ", "FloatCurve", "Fresnel",
    "Gamma", "HueSaturation", "Invert", "LayerWeight", "Mapping", "MapRange", "Math", "Mix",
    "MixRGB", "RGB", "RGBCurve", "RGBToBW", "SeparateColor", "SeparateXYZ", "Tangent", "TexBrick",
    "TexChecker", "TexGabor", "TexGradient", "TexImage", "TexMagic", "TexNoise", "TexVoronoi",
    "TexWave", "TexWhiteNoise", "UVMap", "ValToRGB", "Value", "VectorCurve", "VectorMath",
    "VectorRotate", "VertexColor", "Wavelength",
))
# fmt: on
_VIEW_KINDS = frozenset(("CameraData", "Fresnel", "LayerWeight"))
_SURFACE_KINDS = _VIEW_KINDS | {"Tangent", "UVMap", "VertexColor"}
_VIEW_OUTPUTS = frozenset(("Backfacing", "Camera", "Incoming", "Reflection", "Window"))
_MOVING_OUTPUTS = frozenset(("Location", "Normal", "Position", "True Normal"))
_TRANSFORMS = ("location", "rotation_", "scale")

DEFAULT_UV, DEFAULT_COLOR = ".uv", ".color"
"""Stand for the UV map and the colour attribute that Cycles takes where a node names none."""

_BUILT_IN_ATTRIBUTES = ("N", "Ng", "generated", "pointiness", "random_per_island", "uv", "velocity")


def depends_on_view(output: Output) -> bool:
    is_geometry = output.node.kind in ("NewGeometry", "TexCoord")
    is_angle = output.node.kind in _VIEW_KINDS or (is_geometry and output.name in _VIEW_OUTPUTS)
    return is_angle or is_distance(output)


def is_distance(output: Output) -> bool:
    return output.name in ("Ray Length", "View Distance", "View Z Depth")


def attribute_behind(output: Output) -> str | None:
    """The attribute or UV map of the mesh that an output reads."""
    node, settings = output.node, output.node.settings
    if settings.get("from_instancer"):
        return None
    match node.kind:
        case "Attribute" if settings["attribute_type"] == "GEOMETRY":
            name = settings["attribute_name"]
            return None if name in _BUILT_IN_ATTRIBUTES else name
        case "VertexColor":
            return settings["layer_name"] or DEFAULT_COLOR
        case "UVMap" | "NormalMap" | "Tangent":
            way = settings.get("space") or settings.get("direction_type")
            return (
                (settings["uv_map"] or DEFAULT_UV) if way in (None, "TANGENT", "UV_MAP") else None
            )
        case "TexImage" if node.input("Vector").has_default_coordinates:
            return DEFAULT_UV
    return DEFAULT_UV if (node.kind, output.name) == ("TexCoord", "UV") else None


def varies_over_surface(output: Output) -> bool:
    """Whether a node can give different values from the same inputs."""
    kind = output.node.kind
    return kind not in _PLACELESS_KINDS or kind.startswith("Tex") or kind in _SURFACE_KINDS


def is_uniform(output: Output) -> bool:
    """Whether a node adds nothing that varies within one object."""
    is_of_object = output.node.settings.get("attribute_type", "GEOMETRY") != "GEOMETRY"
    return is_of_object or output.node.kind == "ObjectInfo" or not varies_over_surface(output)


def depends_on_placement(output: Output) -> bool:
    settings = output.node.settings
    if settings.get("from_instancer"):
        return True
    match output.node.kind:
        case "TexCoord":
            return bool(settings["object"]) or output.name not in ("UV", "Generated", "Object")
        case "Attribute":
            return settings["attribute_type"] != "GEOMETRY"
        case "NormalMap":
            return "WORLD" in settings["space"]
    return output.node.kind not in _PLACELESS_KINDS


def follows_motion(node: Node) -> bool:
    """Whether it gives other values on an object that has moved or turned."""
    match node.kind:
        case "NewGeometry" | "ObjectInfo":
            return not _MOVING_OUTPUTS.isdisjoint(node.linked_outputs)
        case "TexCoord":
            return bool(node.settings["object"]) and "Object" in node.linked_outputs
        case "Attribute":
            return node.settings["attribute_name"].startswith(_TRANSFORMS)
    return node.kind == "VectorTransform"
