"""One row for each property of a glTF material.

The reader, the verifier, the repair and the glTF PBR node group all work from this table.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Property:
    field: str
    """Its name in `brdf.parameters.Parameters`."""
    label: str
    """Its name for artists, and its socket on the glTF PBR group."""
    owner: str
    """Where it lives: "" for the material, "pbrMetallicRoughness", or an extension's name."""
    factor: str | None
    """The JSON key of its factor."""
    default: float | tuple[float, float, float]
    texture: str | None = None
    """The JSON key of its texture."""
    channels: str = ""
    """The channels of that texture which hold it."""
    principled: str | None = None
    """The Principled BSDF socket that stands for it."""
    gate: str | None = None
    """The field that must be above 0 for this one to matter."""
    minimum: float = 0.0
    maximum: float = 1.0

    @property
    def is_normal(self) -> bool:
        return self.field.endswith("normal")

    @property
    def is_color(self) -> bool:
        """Colours are the only textures that glTF stores as sRGB."""
        return isinstance(self.default, tuple) and not self.is_normal


_PBR = "pbrMetallicRoughness"
_STRENGTH = "KHR_materials_emissive_strength"
_IOR = "KHR_materials_ior"
_SPECULAR = "KHR_materials_specular"
_COAT = "KHR_materials_clearcoat"
_SHEEN = "KHR_materials_sheen"
_ANISOTROPY = "KHR_materials_anisotropy"
_FILM = "KHR_materials_iridescence"
_TRANSMISSION = "KHR_materials_transmission"
_DIFFUSE = "KHR_materials_diffuse_transmission"
_VOLUME = "KHR_materials_volume"

_WHITE, _BLACK, _UP = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)
_INF = math.inf

# fmt: off
_ROWS = (
    Property("base_color", "Base Color", _PBR, "baseColorFactor", _WHITE,
             "baseColorTexture", "RGB", "Base Color"),
    Property("alpha", "Alpha", _PBR, "baseColorFactor", 1.0,
             "baseColorTexture", "A", "Alpha"),
    Property("metallic", "Metallic", _PBR, "metallicFactor", 1.0,
             "metallicRoughnessTexture", "B", "Metallic"),
    Property("roughness", "Roughness", _PBR, "roughnessFactor", 1.0,
             "metallicRoughnessTexture", "G", "Roughness"),
    Property("normal", "Normal", "", None, _UP,
             "normalTexture", "RGB", "Normal"),
    Property("occlusion", "Ambient Occlusion", "", None, 1.0,
             "occlusionTexture", "R"),
    Property("emissive_color", "Emissive Color", "", "emissiveFactor", _BLACK,
             "emissiveTexture", "RGB", "Emission Color"),
    Property("emissive_strength", "Emissive Strength", _STRENGTH, "emissiveStrength", 1.0,
             principled="Emission Strength", maximum=_INF),
    Property("ior", "IOR", _IOR, "ior", 1.5,
             principled="IOR", minimum=1.0, maximum=_INF),
    Property("specular", "Specular", _SPECULAR, "specularFactor", 1.0,
             "specularTexture", "A", "Specular IOR Level"),
    Property("specular_color", "Specular Color", _SPECULAR, "specularColorFactor", _WHITE,
             "specularColorTexture", "RGB", "Specular Tint", maximum=_INF),
    Property("clearcoat", "Clearcoat", _COAT, "clearcoatFactor", 0.0,
             "clearcoatTexture", "R", "Coat Weight"),
    Property("clearcoat_roughness", "Clearcoat Roughness", _COAT, "clearcoatRoughnessFactor", 0.0,
             "clearcoatRoughnessTexture", "G", "Coat Roughness", "clearcoat"),
    Property("clearcoat_normal", "Clearcoat Normal", _COAT, None, _UP,
             "clearcoatNormalTexture", "RGB", "Coat Normal", "clearcoat"),
    Property("sheen_color", "Sheen Color", _SHEEN, "sheenColorFactor", _BLACK,
             "sheenColorTexture", "RGB", "Sheen Tint"),
    Property("sheen_roughness", "Sheen Roughness", _SHEEN, "sheenRoughnessFactor", 0.0,
             "sheenRoughnessTexture", "A", "Sheen Roughness", "sheen_color"),
    Property("anisotropy", "Anisotropy", _ANISOTROPY, "anisotropyStrength", 0.0,
             "anisotropyTexture", "B", "Anisotropic"),
    Property("anisotropy_direction", "Anisotropy Rotation", _ANISOTROPY, "anisotropyRotation", 0.0,
             "anisotropyTexture", "RG", "Anisotropic Rotation", "anisotropy", -_INF, _INF),
    Property("iridescence", "Iridescence", _FILM, "iridescenceFactor", 0.0,
             "iridescenceTexture", "R", "Thin Film Thickness"),
    Property("iridescence_ior", "Iridescence IOR", _FILM, "iridescenceIor", 1.3,
             principled="Thin Film IOR", gate="iridescence", minimum=1.0, maximum=_INF),
    Property("iridescence_thickness", "Iridescence Thickness", _FILM,
             "iridescenceThicknessMaximum", 400.0,
             "iridescenceThicknessTexture", "G", "Thin Film Thickness", "iridescence", 0.0, _INF),
    Property("transmission", "Transmission", _TRANSMISSION, "transmissionFactor", 0.0,
             "transmissionTexture", "R", "Transmission Weight"),
    Property("diffuse_transmission", "Diffuse Transmission", _DIFFUSE,
             "diffuseTransmissionFactor", 0.0, "diffuseTransmissionTexture", "A"),
    Property("diffuse_transmission_color", "Diffuse Transmission Color", _DIFFUSE,
             "diffuseTransmissionColorFactor", _WHITE, "diffuseTransmissionColorTexture", "RGB",
             gate="diffuse_transmission"),
    Property("thickness", "Volume Thickness", _VOLUME, "thicknessFactor", 0.0,
             "thicknessTexture", "G", maximum=_INF),
    Property("attenuation_distance", "Attenuation Distance", _VOLUME, "attenuationDistance", _INF,
             gate="thickness", maximum=_INF),
    Property("attenuation_color", "Attenuation Color", _VOLUME, "attenuationColor", _WHITE,
             gate="thickness"),
)
# fmt: on

PROPERTIES = {row.field: row for row in _ROWS}
