"""Every kind of finding. The codes are stable: scripts and saved files refer to them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ...engines import TANGENTS_ADVICE
from ...probe.material.tree import Node
from ..result import NO_MATERIALS, Finding, Severity


@dataclass(frozen=True)
class Code:
    meaning: str
    advice: str
    """What the user can do by hand."""
    fix: str = ""
    """What Fix does, if it can do anything."""

    @property
    def remedy(self) -> str:
        return f"{self.advice} {self.fix}".strip()


@dataclass(frozen=True)
class Cause:
    code: str
    node: Node | None
    message: str
    is_whole: bool = False
    """It accounts for every input that differs."""


def finding(
    code: str,
    severity: Severity,
    message: str,
    name: str = "Surface",
    node: Node | None = None,
    loss: float = 0.0,
    area: float = 0.0,
    *,
    objects: tuple[str, ...] = (),
    fixable: bool = True,
) -> Finding:
    """`name` is the input's. `fixable=False` says that Fix cannot help in this very case."""
    row, path = CODES[code], node.path if node else ()
    fixable = fixable and bool(row.fix)
    remedy = row.remedy if fixable else row.advice
    return Finding(code, severity, name, path, loss, area, message, remedy, objects, fixable)


def without_fix(found: Finding) -> Finding:
    """The same finding, where Fix cannot mend it or has just failed to."""
    return (
        replace(found, remedy=CODES[found.code].advice, fixable=False) if found.fixable else found
    )


def settled(findings: Iterable[Finding], ignored: Collection[str]) -> tuple[Finding, ...]:
    """Each once and the worst first, with the ignored ones as notes."""
    kept = (f.ignored() if f.code in ignored else f for f in findings)
    return tuple(sorted(dict.fromkeys(kept), key=lambda found: found.rank))


def listed(names: Sequence[str]) -> str:
    """Names for a message: all of one or two, or the first of many."""
    if len(names) > 2:
        return f'"{names[0]}" and {len(names) - 1} more'
    return " and ".join(f'"{name}"' for name in names)


_BAKE = "Bake the input to an image, and link that straight to it.", "Fix does that."
_NORMAL_MAP = "Bake it to a tangent-space normal map.", "Fix does that."
_FIT = "Fix fits the nearest glTF material and reports what remains."
_ONE_BSDF = "Rebuild the look with one Principled BSDF."
_APPLY = "Turn on Data > Mesh > Apply Modifiers in the export dialog, or apply them in the scene."

CODES = {
    "PROCEDURAL": Code(
        "An input is computed by nodes that the exporter cannot turn into an image.", *_BAKE
    ),
    "NODE_SKIPPED": Code(
        "The exporter passes over a node and writes the image behind it unchanged.", *_BAKE
    ),
    "CONSTANT_NOT_FOLDED": Code(
        "Nodes compute one value for an input, and the exporter writes another.",
        "Type the value into the input.",
        "Fix does that.",
    ),
    "VALUE_CHANGED": Code(
        "A value typed into an input is left out of the file, or written differently.",
        "The glTF PBR group has inputs that are exported as they stand.",
        "Fix writes the right value.",
    ),
    "OTHER_MEANING": Code(
        "The exporter copies anisotropy or sheen as it is, but glTF means something else by it.",
        "Convert the material to the glTF PBR group.",
        "Fix writes the values that look the same.",
    ),
    "WORKING_SPACE": Code(
        "A colour is exported in the file's working space, and glTF's colours are Rec.709.",
        "Work in Linear Rec.709. A colour outside it has to be made less saturated.",
        "Fix converts it.",
    ),
    "TEXTURE_COORDINATES": Code(
        "An image is placed in a way that glTF's UV sets and texture transforms cannot hold.",
        "Use a UV map, at most one Mapping node and flat projection.",
        "Fix bakes it.",
    ),
    "COLOR_SPACE": Code(
        "An image's colour space is not the one in which glTF reads that texture.",
        "Use sRGB for colours and Non-Color for data.",
        "Fix converts it and keeps the look.",
    ),
    "IMAGE_ALPHA": Code(
        "Cycles darkens an image's colour by its unused alpha, and glTF does not.",
        "Set the image's Alpha to Channel Packed.",
        "Fix bakes the darkened colour.",
    ),
    "TEXTURE_DROPPED": Code("An image on an input is left out of the file.", *_BAKE),
    "TEXTURE_CHANGED": Code(
        "An image is exported, but glTF reads other values from it than Cycles does.", *_BAKE
    ),
    "LOSSY_COMPRESSION": Code(
        "Saving a texture as JPEG, WebP, KTX2 or AVIF visibly damages it.",
        "Raise the quality in the export dialog or the optimiser, or keep this texture lossless. "
        "In KTX2, UASTC is finer than ETC1S.",
        "Fix encodes it again.",
    ),
    "LOW_RESOLUTION": Code(
        "The file's texture has too few texels for what it stands for.",
        "Allow it a larger size in the step that made it or scaled it down.",
    ),
    "QUANTIZATION": Code(
        "Mesh compression rounds the UVs so coarsely that a texture visibly moves.",
        "Give the UVs more bits. They are spread over their whole range, so bring stray islands "
        "back as well.",
    ),
    "BUMP": Code("glTF has normal maps but no bump maps.", *_NORMAL_MAP),
    "NORMAL_SPACE": Code(
        "A normal map is in object or world space. glTF's are in tangent space.",
        *_NORMAL_MAP,
    ),
    "DISPLACEMENT": Code("The Material Output's Displacement is not exported.", *_NORMAL_MAP),
    "TRUE_DISPLACEMENT": Code(
        "The material moves the surface. Its shading is checked, but not the outline that is lost.",
        "To keep the outline, use a Displace modifier.",
    ),
    "VIEW_DEPENDENT": Code(
        "An input changes with the direction of view, which no texture can hold.",
        "Use Sheen or Coat for the effect.",
    ),
    "DISTANCE_DEPENDENT": Code(
        "An input changes with the distance from the camera or the length of a ray.",
        "Leave fog and fading to the engine. For tinted glass, use Volume Absorption.",
    ),
    "BACKFACING": Code(
        "The two sides of a face differ, and a glTF material is the same on both.",
        "Double the faces, flip the copies, and give each side a material with Backface Culling.",
    ),
    "SIDEDNESS": Code(
        "Faces that Blender shows are culled in the file, or the other way round.",
        "Use Mesh > Normals > Recalculate Outside, or change the material's Backface Culling.",
        "Fix sets the material's sides as Blender shows them.",
    ),
    "NEEDLESS_BLEND": Code(
        "An alpha of only 1, or only 0 and 1, is exported as BLEND. Viewers then sort the faces "
        "badly, and far ones show through near ones.",
        "Unlink Alpha, or put a Math node set to Round before it.",
        "Fix writes OPAQUE or MASK.",
    ),
    "UNSORTED_BLEND": Code(
        "A cut-out is exported as BLEND on a mesh that overlaps itself, as leaves do. No engine "
        "sorts triangles, so far ones are drawn over near ones.",
        "Put a Math node set to Round before Alpha.",
        "Fix writes MASK.",
    ),
    "WRONG_UVS": Code(
        "Some faces are exported with other UVs, or another UDIM tile, than Blender uses.",
        "Keep each UV island inside one UDIM tile and off its border, and export again.",
        "Fix bakes the faces anew.",
    ),
    "NO_COUNTERPART": Code(
        "glTF has nothing like this input.", "Leave the input at its default.", _FIT
    ),
    "SUBSURFACE": Code(
        "glTF has no subsurface scattering, so the surface looks harder.",
        "Lower the Subsurface Scale, or paint the glow into Base Color or Emission.",
    ),
    "VOLUME": Code(
        "The volume is not exported, or not as it is.",
        "glTF holds only even absorption in glass. Use Transmission and Volume Absorption.",
        "Fix writes the thickness and the attenuation that look the same.",
    ),
    "THICKNESS": Code(
        "Solid glass is exported as a thin wall, which bends no light, or with a wrong thickness.",
        "Set Thickness on a glTF Material Output node.",
        "Fix writes the thickness that it measures on the mesh.",
    ),
    "MODEL_GAP": Code(
        "Even the best glTF values shade visibly differently from Cycles.",
        "Judge it in your engine. For all but sheen, the glTF PBR group previews glTF's shading.",
    ),
    "MIXED_SHADERS": Code(
        "Shaders are mixed or added, and the exporter keeps only some.", _ONE_BSDF, _FIT
    ),
    "SHADER_NOT_EXPORTED": Code(
        "The surface is a shader that the exporter does not read.", _ONE_BSDF, _FIT
    ),
    "OUTPUT_SKIPPED": Code(
        "The Material Output that Cycles uses is not the one that the exporter reads.",
        "Keep one output, with its target set to All.",
        "Fix does that.",
    ),
    "VERTEX_COLORS": Code(
        "The mesh is exported with vertex colours, which glTF multiplies into each material.",
        "In the export dialog set Use Vertex Color to Material or None, or move these faces to an "
        "object without a colour attribute.",
        "Fix takes the colours off these faces.",
    ),
    "MISSING_IMAGE": Code(
        "An image, or its tile or frame, cannot be loaded. The material is not measured.",
        "Use File > External Data > Find Missing Files, or remove the node.",
    ),
    "MISSING_LIBRARY": Code(
        "A linked material, node group or mesh, or a node's type, is not there. What needs it is "
        "not measured.",
        "Relocate the library in the Outliner's Blender File view, or replace what is missing.",
    ),
    "MISSING_ATTRIBUTE": Code(
        "A node reads an attribute or UV map that the object lacks. That surface is not measured.",
        "Add it to the object, or correct its name in the node.",
    ),
    "COLORS_OUT_OF_RANGE": Code(
        "Vertex colours lie outside 0 to 1, which glTF forbids.",
        "Paint them within that range, and use Emission for a glow.",
        "Fix brings them into range.",
    ),
    "NO_UV_MAP": Code(
        "A texture names a UV set that the exported mesh lacks, which glTF forbids.",
        "Unwrap the mesh and export its UVs.",
        "Fix does without the texture.",
    ),
    "NO_TANGENT_SPACE": Code(
        "A coat normal map or anisotropy has neither tangents nor a base normal map to make them "
        "from, which glTF forbids.",
        TANGENTS_ADVICE,
        "Fix adds what is missing.",
    ),
    "OUT_OF_RANGE": Code(
        "A value in the file lies outside the range that glTF allows.",
        "Bring the input into range.",
        "Fix does that.",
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
        "Do without it for this engine.",
        "Fix, with the same target, writes the nearest material that the engine does read.",
    ),
    "ENGINE_MISREADS": Code(
        "The target's loader reads something otherwise than the specification says.",
        "Avoid that for this engine.",
        "Fix, with the same target, writes it in a form that the engine reads rightly.",
    ),
    "ENGINE_REFUSES": Code(
        "The file needs a compression or other extension that the target does not have.",
        "Export or optimise the file without it.",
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
        "The material changes from frame to frame, and the file does not follow it.",
        "Key the Principled BSDF's own inputs, and export with Animation Pointer in Scene mode. "
        "To ship it still, ignore this finding.",
        "Fix writes the animation, if it is one of factors, texture transforms or a dissolve.",
    ),
    "MODIFIER_LOOK": Code(
        "A modifier sets a material, an attribute, UVs or smooth shading, and is not applied.",
        _APPLY,
        "Fix exports with it, or bakes what it sets.",
    ),
    "MODIFIER_SHAPE": Code(
        "A modifier, such as a Mirror or an Array, shapes an object and is not applied.",
        _APPLY,
        "Fix exports with it.",
    ),
    "MODIFIER_INSTANCES": Code(
        "The instances that a modifier scatters are not exported.",
        "Turn on Apply Modifiers and Data > Scene Graph > Geometry Nodes Instances in the export "
        "dialog, or realize the instances.",
        "Fix exports with them.",
    ),
    "VARIANTS_DROPPED": Code(
        "A mesh has material variants, and the exporter leaves them out.",
        "Turn on Material Variants in the glTF add-on's preferences, and apply the mesh's "
        "modifiers in the scene.",
        "Fix puts them back.",
    ),
    "FACES_DROPPED": Code(
        "The exporter leaves out faces whose UVs lie in no tile of a UDIM image.",
        "Move their UVs into a tile, or add the tiles that they need.",
    ),
    "NOT_A_MESH": Code(
        "The exporter leaves out hair, metaballs, point clouds, volumes and Grease Pencil.",
        "Convert them to meshes, or leave them out of the export.",
    ),
    "LEFT_OUT": Code(
        "The export's settings or the selection leave out objects, so those were not checked.",
        "If they are meant to be exported, see what Include in the export dialog limits it to.",
    ),
    "CUT_SHORT": Code(
        "A check ends at a material's first plain failure. Once that is ignored, the sidebar does "
        "not know what else the material loses.",
        "Press Verify.",
    ),
    "REPAIRED_AT_EXPORT": Code(
        "A failing material is one that Fix could not repair in the scene, and repairs in each "
        "exported file.",
        "Export with the add-on enabled, or with `gltf-brdf fix`, and check that file.",
    ),
    "INSIDE_OUT": Code(
        "Faces point the other way in the file, as those of a mirrored, skinned object do.",
        "Apply the object's scale, and then recalculate its normals.",
    ),
    "DARK_OCCLUSION": Code(
        "An occlusion map is far darker than the geometry explains. Viewers dim the sky by it.",
        "Bake it again, or unlink it from the glTF Material Output node.",
    ),
    "CUTOUT_THINS": Code(
        "A fine cut-out thins away with distance, because its mipmaps fall below the cutoff.",
        "Link the image's alpha straight to Alpha, so that it is blended, or make the parts wider.",
        "Fix writes BLEND, unless the faces overlap.",
    ),
    "HIDDEN_OBJECT": Code(
        "An object that is hidden in Blender is exported, and viewers show it.",
        "Under Include in the export dialog, limit it to Visible Objects if the viewport hides it, "
        "and to Renderable Objects if renders do.",
    ),
    "NO_MATERIAL_ON_FACES": Code(
        "Faces have no material, and glTF's default is a rough white metal.",
        "Give them a material.",
    ),
    NO_MATERIALS: Code(
        "The export has no material to check, so it counts as unchecked.",
        "Give the objects materials, or see what Include in the export dialog leaves out.",
    ),
    "VIEW_TRANSFORM": Code(
        "The scene's view transform, look or exposure is not exported. Each viewer has its own.",
        "To see what most viewers show, set Color Management to Khronos PBR Neutral at exposure 0. "
        "To keep the look, run `bake look`.",
    ),
    "LAMP_DROPPED": Code(
        "Lamps are exported, but not this one. glTF has only suns, points and spots.",
        "Use a spot in its place, or run `bake look`, which bakes every lamp.",
    ),
    "LAMP_CHANGED": Code(
        "A lamp has another strength or colour in the file than in Cycles.",
        "Put the whole strength in one place, and 1 in the other: the exporter reads a sun's "
        "from its Emission node, if it has one, and any other's from the lamp. "
        "Avoid the Raw lighting mode. Or run `bake look`.",
    ),
    "LAMP_UNITS": Code(
        "Lamps are in lux or candela, 683 times Blender's watts. Most viewers show that as white.",
        "Set Data > Lighting > Lighting Mode to Unitless in the export dialog, or divide the "
        "viewer's exposure by 683. Or run `bake look`.",
    ),
    "METAL_UNLIT": Code(
        "Metal only reflects, so without an environment it is black but for its highlights.",
        "Give the viewer a panorama: `bake environment` makes one of the world, and `bake look` "
        "one of the whole scene.",
    ),
    "SOLID_VIEW_COLOR": Code(
        "A colour is set under Viewport Display, which only Solid view shows.",
        "If it is meant to be exported, set it as the Base Color.",
    ),
    "OLD_DEFAULT_IOR": Code(
        "An IOR of 1.45, Blender's former default, is exported as 1.5. That can hardly be seen.",
        "To be rid of the note, set IOR to 1.5.",
    ),
    "NO_SURFACE": Code(
        "The material is used only on points, lines or faces of no area.", "Nothing needs doing."
    ),
    "NOT_MEASURABLE": Code(
        "The material uses a node that only EEVEE or a script can evaluate, or passes its shader "
        "through a zone or a bundle.",
        "The exporter cannot read such a node either. Rebuild the material without it.",
    ),
    "NOT_IN_FILE": Code(
        "The file lacks a material, or an object that has it.",
        "Export again with all the objects, or name those that the file holds with --object.",
    ),
    "FILES_DIFFER": Code(
        "A material of one glTF file is not as it is in the file that it was made from.",
        "Find the step between the two that changes it, and turn that off for this material.",
    ),
    "UNKNOWN_EXTENSION": Code(
        "A material has an extension that the check does not know, such as specular-glossiness.",
        "Convert the material to metallic-roughness, or ignore this code to check the rest of it.",
    ),
    "NOT_MEASURED": Code(
        "Some of the exported surface was not found in the Blender scene.",
        "Check that the export comes from this scene as it is now.",
    ),
}
