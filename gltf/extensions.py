"""The extensions that the reader understands."""

from .codecs import draco, meshopt
from .properties import PROPERTIES

IMAGE_SOURCES = ("KHR_texture_basisu", "EXT_texture_avif", "EXT_texture_webp")
"""Each gives a texture another image, which viewers prefer in this order."""

LIGHT_MAP = "MOZ_lightmap"
"""A texture info in a material. It is light, and no part of the material's own values."""

INSTANCING = "EXT_mesh_gpu_instancing"
VISIBILITY = "KHR_node_visibility"

_METADATA = {"KHR_xmp", "KHR_xmp_json_ld"}

ON_MATERIALS = frozenset(
    {row.owner for row in PROPERTIES.values() if row.owner.startswith("KHR_")}
    | {"KHR_materials_dispersion", "KHR_materials_unlit", LIGHT_MAP, *_METADATA}
)

KNOWN = ON_MATERIALS | {
    draco.EXTENSION,
    *meshopt.EXTENSIONS,
    *IMAGE_SOURCES,
    INSTANCING,
    VISIBILITY,
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    # These leave every surface as it stands.
    "EXT_lights_ies",
    "EXT_lights_image_based",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
}
