"""Explains a measured fault by reading the node tree. It never decides whether there is one."""

from collections.abc import Iterator

import numpy as np

from ...probe.material.closure import EMISSION, GLTF_PBR, PRINCIPLED, TRANSPARENT
from ...probe.material.leaves import Leaf
from ...probe.material.shader import ShaderGraph
from ...probe.material.traits import (
    attribute_behind,
    depends_on_view,
    is_distance,
    varies_over_surface,
)
from ...probe.material.tree import Input, Node, Output, upstream, upstream_nodes
from ..compare.blame import inputs_of
from ..compare.faults import Fault, FaultKind
from ..match.surfaces import Surface
from ..measure.scene import Measured
from .codes import Cause, listed
from .compression import substitute_cause
from .image_causes import image_cause
from .meaning import other_meaning, other_primaries
from .modifiers import UnappliedModifiers, attribute_phrase

_NO_PATTERNS = ("TexCoord", "TexImage")
_SYMPTOMS = ("VALUE_CHANGED", "CONSTANT_NOT_FOLDED", "TEXTURE_CHANGED", "TEXTURE_COORDINATES")


def diagnose(
    fault: Fault, shader: ShaderGraph, part: Measured, unapplied: UnappliedModifiers
) -> list[Cause]:
    """All that keeps the file from holding it. Each would do so without the others."""
    causes = _still_causes(fault, shader, part, unapplied)
    if not (in_time := _time_cause(fault, shader, part)):
        return causes
    # These only say that the values differ, which the animation accounts for.
    told = ("VALUE_CHANGED",) if part.surface.frame is None else _SYMPTOMS
    return [in_time, *(cause for cause in causes if cause.code not in told)]


def _still_causes(
    fault: Fault, shader: ShaderGraph, part: Measured, unapplied: UnappliedModifiers
) -> list[Cause]:
    leaf = None if fault.leaf is None else shader.leaves[fault.leaf]
    node = leaf.node if leaf else shader.output
    socket = node.input(fault.input) if leaf and node and fault.input in leaf.inputs else None
    if cause := (
        _misread_tree(fault, shader, leaf)
        or substitute_cause(fault, node, part)
        or _kind_cause(fault, shader, node)
    ):
        return [cause]
    outputs = list(upstream(socket)) if socket else shader.sources
    causes = [
        *_view_causes(outputs, shader, by_angle=socket is not None),
        *_modifier_causes(outputs, shader, part.surface, unapplied),
    ]
    if leaf and socket:
        causes += _node_causes(fault, socket, shader, part)
        # An image that is merely cut off by the causes so far is not one more of them.
        blamed = [cause.node for cause in causes if cause.node not in (None, socket.node)]
        cause = image_cause(fault, socket, part, list(filter(None, blamed)))
        if cause and (not causes or cause.code in ("NODE_SKIPPED", "TEXTURE_COORDINATES")):
            causes.append(cause)
        causes = causes or [_constant_cause(fault, socket)]
    else:
        causes += (
            _pattern_causes(fault, outputs) if causes else [_shader_cause(fault, shader, leaf)]
        )
    is_copied = causes[0].code in ("VALUE_CHANGED", "CONSTANT_NOT_FOLDED", "TEXTURE_CHANGED")
    if is_copied and leaf and (message := other_meaning(fault, leaf)):
        return [Cause("OTHER_MEANING", node, message)]
    return list({cause.code: cause for cause in reversed(causes)}.values())[::-1]


def _misread_tree(fault: Fault, shader: ShaderGraph, leaf: Leaf | None) -> Cause | None:
    """The exporter reads a part of the tree that Cycles does not use."""
    if shader.output and shader.material.output_is_skipped:
        message = (
            f"Cycles renders through {shader.output.title}, and the exporter does not read it."
        )
        return Cause("OUTPUT_SKIPPED", shader.output, message, is_whole=True)
    first = shader.material.first_principled
    if leaf is None or fault.kind != FaultKind.VALUE:
        return None
    intruder = {"alpha": TRANSPARENT, "emissive_color": EMISSION}.get(fault.field)
    for taken in (branch for branch in leaf.way if branch.node.kind == "MixShader"):
        for other in upstream_nodes(taken.node.input(3 - taken.index)):
            if (other is first and first is not leaf.node) or other.kind == intruder:
                message = f"the exporter ignores {taken.node.title} and reads {other.title}."
                return Cause("MIXED_SHADERS", taken.node, message, is_whole=True)
    return None


def _view_causes(outputs: list[Output], shader: ShaderGraph, by_angle: bool) -> Iterator[Cause]:
    """Shaders that are mixed by angle, as by a Fresnel node, may well fit a glTF material."""
    for output in filter(depends_on_view, outputs):
        node = output.node
        if is_distance(output):
            message = f"it changes with the {output.name} of {node.title}, which no texture can."
            yield Cause("DISTANCE_DEPENDENT", node, message)
        elif output.name == "Backfacing" and shader.is_two_faced:
            message = f"Backfacing of {node.title} gives each side a look, and the file has one."
            yield Cause("BACKFACING", node, message)
        elif output.name != "Backfacing" and by_angle:
            yield Cause("VIEW_DEPENDENT", node, f"{node.title} changes with the direction of view.")


def _modifier_causes(
    outputs: list[Output], shader: ShaderGraph, surface: Surface, unapplied: UnappliedModifiers
) -> Iterator[Cause]:
    changed = unapplied.changed_attributes(shader, surface.owner.holders)
    for output in outputs:
        if (name := attribute_behind(output)) in changed:
            message = attribute_phrase(name).format(listed(sorted(changed[name])))
            yield Cause("MODIFIER_LOOK", output.node, f"{message}.")


def _kind_cause(fault: Fault, shader: ShaderGraph, node: Node | None) -> Cause | None:
    match fault.kind:
        case FaultKind.DISPLACEMENT:
            assert shader.displacement is not None
            node = shader.displacement.node
            return Cause("DISPLACEMENT", node, f"the relief from {node.title} is not exported.")
        case FaultKind.VOLUME:
            return Cause("VOLUME", node, "the inside of the object looks different in the file.")
        case FaultKind.THICKNESS:
            message = "this glass bends light by its thickness, which the file does not match."
            return Cause("THICKNESS", node, message)
        case FaultKind.OCCLUSION:
            message = "its occlusion map is far darker than the geometry explains."
            return Cause("DARK_OCCLUSION", None, message)
        case FaultKind.SUBSURFACE:
            return Cause(
                "SUBSURFACE", node, "light spreads below this surface, and glTF has no such thing."
            )
        case FaultKind.FOREIGN:
            what = "a tint on a metal's edges" if fault.input == "Specular Tint" else "this input"
            return Cause("NO_COUNTERPART", node, f"glTF has no place for {what}, so it is dropped.")
    return None


def _has_stray_colors(shader: ShaderGraph, surface: Surface) -> bool:
    primitive = surface.instance.primitive
    if not primitive.has("COLOR_0") or shader.uses("VertexColor", "Attribute"):
        return False
    return bool(primitive.attribute("COLOR_0").min() < 0.95)


def _shader_cause(fault: Fault, shader: ShaderGraph, leaf: Leaf | None) -> Cause:
    if leaf is None:
        message = "no shader reaches the output, so Cycles shows black and the file does not."
        return Cause("SHADER_NOT_EXPORTED", shader.output, message)
    if leaf.node is None:
        message = "the material has no surface nodes, and the file holds a different stand-in."
        return Cause("SHADER_NOT_EXPORTED", shader.output, message)
    name = leaf.node.title
    if fault.kind == FaultKind.EMISSION:
        return Cause(
            "SHADER_NOT_EXPORTED", leaf.node, f"the glow of {name} is not exported as it is."
        )
    if leaf.way and (fault.kind == FaultKind.TRANSPARENCY or len(shader.leaves) > 1):
        joint = leaf.way[0].node
        what = (
            "the transparency" if fault.kind == FaultKind.TRANSPARENCY else "the blend of shaders"
        )
        return Cause("MIXED_SHADERS", joint, f"{what} from {joint.title} is not exported.")
    if leaf.kind in (PRINCIPLED, GLTF_PBR):
        return Cause("SHADER_NOT_EXPORTED", leaf.node, f"the file does not shade as {name} does.")
    return Cause("SHADER_NOT_EXPORTED", leaf.node, f"the exporter does not carry {name} over.")


def _node_causes(
    fault: Fault, socket: Input, shader: ShaderGraph, part: Measured
) -> Iterator[Cause]:
    if fault.field in ("base_color", "alpha") and _has_stray_colors(shader, part.surface):
        message = "the file tints it by vertex colours that it does not use."
        yield Cause("VERTEX_COLORS", socket.node, message)
    if primaries := other_primaries(fault, shader):
        yield Cause("WORKING_SPACE", socket.node, primaries)
    nodes = upstream_nodes(socket)
    for node in nodes:
        if node.kind == "Bump":
            yield Cause("BUMP", node, f"the exporter cannot turn {node.title} into a normal map.")
        elif node.kind == "NormalMap" and node.settings["space"] != "TANGENT":
            yield Cause("NORMAL_SPACE", node, f"{node.title} is not in tangent space.")
    if not any(node.kind == "Bump" for node in nodes):  # which is made to be fed a pattern
        yield from _pattern_causes(fault, list(upstream(socket, past_images=False)))


def _pattern_causes(fault: Fault, outputs: list[Output]) -> list[Cause]:
    nodes = (output.node for output in outputs)
    patterns = (n for n in nodes if n.kind.startswith("Tex") and n.kind not in _NO_PATTERNS)
    return [_procedural(fault, node) for node in patterns]


def _procedural(fault: Fault, node: Node) -> Cause:
    message = f"{node.title} is not an image, so the file holds {shown(fault.held)}."
    return Cause("PROCEDURAL", node, message)


def _constant_cause(fault: Fault, socket: Input) -> Cause:
    """For an input in which the exporter has found no image."""
    outputs = list(upstream(socket))
    if not outputs:
        return Cause("VALUE_CHANGED", socket.node, _value_message(fault))
    if varying := next(filter(varies_over_surface, outputs), None):
        return _procedural(fault, varying.node)
    node = outputs[0].node
    message = f"{node.title} gives {shown(fault.wanted)}, and the file holds {shown(fault.held)}."
    return Cause("CONSTANT_NOT_FOLDED", node, message)


def _time_cause(fault: Fault, shader: ShaderGraph, part: Measured) -> Cause | None:
    """If something that has a part in the fault changes from frame to frame."""
    sockets = [s for leaf in shader.leaves if leaf.node for s in (*leaf.node.inputs, *leaf.factors)]
    if fault.kind == FaultKind.VALUE:
        sockets = [s for s in sockets if s.name in inputs_of(fault.field) | {fault.input}]
    changing = part.surface.changing
    nodes = [socket.node for socket in sockets if socket in changing]
    nodes += [n for n in upstream_nodes(*sockets) if not changing.isdisjoint((n, *n.inputs))]
    if not nodes:
        return None
    frame = shader.material.frame if part.surface.frame is None else part.surface.frame
    return Cause("ANIMATED", nodes[0], f"{nodes[0].title} changes in time. See frame {frame}.")


def _value_message(fault: Fault) -> str:
    if fault.field == "specular":
        return "the exporter dims the reflection at grazing angles too, which Cycles does not."
    if fault.field == "anisotropy_direction":
        return "highlights stretch around the object in Blender, and along its UV map in glTF."
    if fault.field == "iridescence":
        return "the thin film is left out of the file."
    return f"Blender shades with {shown(fault.wanted)}, and the file holds {shown(fault.held)}."


def shown(value: np.ndarray | None) -> str:
    if value is None or np.ptp(value, axis=-1).max() > 1e-3:
        return "other values"
    numbers = [f"{number:.3g}" for number in np.atleast_1d(value[..., 0]).round(4) + 0.0]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"
