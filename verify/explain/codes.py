"""Every kind of finding. The codes are stable: scripts and saved files refer to them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    meaning: str
    remedy: str


_BAKE = "Fix bakes it to a texture."
_FIT = "Fix fits the nearest glTF material and reports what remains."

CODES = {
    "PROCEDURAL": Code(
        "An input is computed by nodes that the exporter cannot turn into an image.", _BAKE
    ),
    "NODE_SKIPPED": Code(
        "The exporter passes over a node and writes the image behind it unchanged.", _BAKE
    ),
    "CONSTANT_NOT_FOLDED": Code(
        "Nodes compute one value for an input, and the exporter writes another.",
        "Type the value into the input, or let Fix do that.",
    ),
    "VALUE_CHANGED": Code(
        "A value typed into an input is left out of the file, or written differently.",
        "Fix writes it in a form that the exporter keeps.",
    ),
    "OTHER_MEANING": Code(
        "The exporter copies anisotropy or sheen as it is, but glTF means something else by it.",
        "Fix writes the values that look the same. So does converting to the glTF PBR group.",
    ),
    "WORKING_SPACE": Code(
        "A colour is exported in the file's working space, and glTF's colours are Rec.709.",
        "Fix converts it. A colour outside Rec.709 has to be made less saturated.",
    ),
    "TEXTURE_COORDINATES": Code(
        "An image is placed in a way that glTF's UV sets and texture transforms cannot hold.",
        "Use a UV map, at most one Mapping node and flat projection, or let Fix bake it.",
    ),
    "COLOR_SPACE": Code(
        "An image's colour space is not the one in which glTF reads that texture.",
        "Use sRGB for colours and Non-Color for data, or let Fix convert it and keep the look.",
    ),
    "IMAGE_ALPHA": Code(
        "Cycles darkens an image's colour by its unused alpha, and glTF does not.",
        "Set the image's Alpha to Channel Packed, or let Fix bake the darkened colour.",
    ),
    "TEXTURE_DROPPED": Code("An image on an input is left out of the file.", _BAKE),
    "TEXTURE_CHANGED": Code(
        "An image is exported, but glTF reads other values from it than Cycles does.", _BAKE
    ),
    "LOSSY_COMPRESSION": Code(
        "Saving a texture as JPEG or WebP visibly damages it.",
        "Raise Image Quality in the export dialog, or set Images to Automatic.",
    ),
    "BUMP": Code(
        "glTF has normal maps but no bump maps.", "Fix bakes it to a tangent-space normal map."
    ),
    "NORMAL_SPACE": Code(
        "A normal map is in object or world space. glTF's are in tangent space.",
        "Fix bakes it to a tangent-space normal map.",
    ),
    "DISPLACEMENT": Code(
        "The Material Output's Displacement is not exported.",
        "Fix bakes it to a normal map. To keep the outline too, use a Displace modifier.",
    ),
    "VIEW_DEPENDENT": Code(
        "An input changes with the direction of view, which no texture can hold.",
        "Use Sheen or Coat for the effect. Fix can only bake the look from one middling angle.",
    ),
    "NO_COUNTERPART": Code("glTF has nothing like this input.", _FIT),
    "SUBSURFACE": Code(
        "glTF has no subsurface scattering, so the surface looks harder.",
        "Lower the Subsurface Scale, or paint the glow into Base Color or Emission.",
    ),
    "VOLUME": Code(
        "The volume is not exported, or not as it is.",
        "glTF holds only even absorption in glass. Use Transmission and Volume Absorption; Fix "
        "writes the thickness and the attenuation that look the same.",
    ),
    "THICKNESS": Code(
        "Solid glass is exported as a thin wall, which bends no light, or with a wrong thickness.",
        "Fix writes the thickness that it measures on the mesh.",
    ),
    "MODEL_GAP": Code(
        "Even the best glTF values shade visibly differently from Cycles.",
        "Judge it in your engine. The glTF PBR group shows glTF's own shading in Blender.",
    ),
    "MIXED_SHADERS": Code("Shaders are mixed or added, and the exporter keeps only some.", _FIT),
    "SHADER_NOT_EXPORTED": Code("The surface is a shader that the exporter does not read.", _FIT),
    "OUTPUT_SKIPPED": Code(
        "The Material Output that Cycles uses is not the one that the exporter reads.",
        "Keep one output, with its target set to All, or let Fix do that.",
    ),
    "VERTEX_COLORS": Code(
        "The mesh is exported with vertex colours, which glTF multiplies into each material.",
        "In the export dialog set Use Vertex Color to Material or None, or move these faces to an "
        "object without a colour attribute.",
    ),
    "MISSING_IMAGE": Code(
        "An image cannot be loaded.",
        "Use File > External Data > Find Missing Files, or remove the node.",
    ),
    "NO_UV_MAP": Code(
        "A texture names a UV set that the exported mesh lacks, which glTF forbids.",
        "Unwrap the mesh and export its UVs, or let Fix do without the texture.",
    ),
    "NO_TANGENT_SPACE": Code(
        "A coat normal map or anisotropy has neither tangents nor a base normal map to make them "
        "from, which glTF forbids.",
        "Turn on Data > Mesh > Tangents in the export dialog, or let Fix add a flat normal map.",
    ),
    "OUT_OF_RANGE": Code(
        "A value in the file lies outside the range that glTF allows.",
        "Bring the input into range, or let Fix do that.",
    ),
    "EXCLUDED_EXTENSION": Code(
        "A material combines extensions that glTF forbids together.",
        "Export the material as either lit or unlit.",
    ),
    "IDLE_EXTENSION": Code(
        "An extension does nothing without another one that the material lacks.",
        "Raise Transmission Weight, or remove the volume settings.",
    ),
    "ENGINE_IGNORES": Code(
        "The file holds something that the target's loader ignores.",
        "Fix, with the same target, writes the nearest material that the engine does read.",
    ),
    "ENGINE_MISREADS": Code(
        "The target's loader reads something otherwise than the specification says.",
        "Fix, with the same target, writes it in a form that the engine reads rightly.",
    ),
    "ENGINE_BACK_FACES": Code(
        "The target draws the back of a double-sided, open surface wrongly.",
        "If that side can be seen, give it faces of its own, as a Solidify modifier does.",
    ),
    "OTHER_ENGINE": Code(
        "The file is right, but a common engine is known to misread it.",
        "If you ship to that engine, choose it as the target.",
    ),
    "ANIMATED": Code(
        "The material is animated, and only the exported frame was checked.",
        "To export the animation, turn on Animation Pointer in the export dialog.",
    ),
    "NO_SURFACE": Code(
        "The material is used only on points, lines or faces of no area.", "Nothing needs doing."
    ),
    "NOT_MEASURABLE": Code(
        "The material uses a node that only EEVEE or a script can evaluate, or passes its shader "
        "through a zone or a bundle.",
        "The exporter cannot read such a node either. Rebuild the material without it.",
    ),
    "NOT_MEASURED": Code(
        "Some of the exported surface was not found in the Blender scene.",
        "Check that the export comes from this scene as it is now.",
    ),
}
