"""What the value of a node's output can depend on, beside the node's inputs."""

from ..nodes.graph.links import Port

# Nodes that give the same values on every copy of a mesh, wherever it stands and whoever owns it.
# fmt: off
_PLACELESS_TYPES = frozenset((
    "BLACKBODY", "BRIGHTCONTRAST", "CLAMP", "COMBINE_COLOR", "COMBXYZ", "CURVE_FLOAT", "CURVE_RGB",
    "CURVE_VEC", "FRESNEL", "GAMMA", "HUE_SAT", "INVERT", "LAYER_WEIGHT", "MAPPING", "MAP_RANGE",
    "MATH", "MIX", "MIX_RGB", "RGB", "RGBTOBW", "SEPARATE_COLOR", "SEPXYZ", "TANGENT", "TEX_BRICK",
    "TEX_CHECKER", "TEX_GABOR", "TEX_GRADIENT", "TEX_IMAGE", "TEX_MAGIC", "TEX_NOISE",
    "TEX_VORONOI", "TEX_WAVE", "TEX_WHITE_NOISE", "UVMAP", "VALTORGB", "VALUE", "VECTOR_ROTATE",
    "VECT_MATH", "VERTEX_COLOR", "WAVELENGTH",
))
# fmt: on
_VIEW_TYPES = frozenset(("CAMERA", "FRESNEL", "LAYER_WEIGHT"))
_SURFACE_TYPES = _VIEW_TYPES | {"TANGENT", "UVMAP", "VERTEX_COLOR"}
_VIEW_OUTPUTS = frozenset(("Backfacing", "Camera", "Incoming", "Reflection", "Window"))


def depends_on_view(output: Port) -> bool:
    node = output.socket.node
    is_geometry = node.type in ("NEW_GEOMETRY", "TEX_COORD")
    return node.type in _VIEW_TYPES or (is_geometry and output.socket.name in _VIEW_OUTPUTS)


def varies_over_surface(output: Port) -> bool:
    """Whether a node can give different values from the same inputs."""
    kind = output.socket.node.type
    return kind not in _PLACELESS_TYPES or kind.startswith("TEX_") or kind in _SURFACE_TYPES


def depends_on_placement(output: Port) -> bool:
    node = output.socket.node
    if getattr(node, "from_instancer", False):
        return True
    match node.type:
        case "TEX_COORD":
            return bool(node.object) or output.socket.name not in ("UV", "Generated", "Object")
        case "ATTRIBUTE":
            return node.attribute_type != "GEOMETRY"
        case "NORMAL_MAP":
            return "WORLD" in node.space
    return node.type not in _PLACELESS_TYPES
