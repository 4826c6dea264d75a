"""The node patterns that stand for glTF's settings, as Blender's glTF importer builds them."""

from typing import Any

from .graph.feeds import Feed, Port


def alpha_clip(alpha: Feed) -> tuple[Feed, float | None]:
    """The alpha before it is clipped, and the cutoff, which is None if nothing clips it."""
    step = alpha.source
    if step is None:
        return alpha, None
    if step.operation == "ROUND":
        return step.input(0), 0.5
    inverted = step.operation == "SUBTRACT" and step.input(0).constant == 1
    comparison = step.input(1).source if inverted else step
    if comparison and comparison.operation in ("GREATER_THAN", "LESS_THAN"):
        kept, cutoff = comparison.input(0), comparison.input(1)
        if (comparison.operation == "LESS_THAN") != inverted:
            kept, cutoff = cutoff, kept
        if cutoff.constant is not None:
            return kept, cutoff.constant
    return alpha, None


def faded_occlusion(occlusion: Feed) -> tuple[Feed, float | None]:
    """The map, and how far a Mix node takes the occlusion from white towards it, if one does."""
    blend = occlusion.source
    node = blend and blend.socket.node
    if not (blend and node and node.type == "MIX" and node.blend_type == "MIX"):
        return occlusion, None
    kind = "Color" if node.data_type == "RGBA" else "Float"
    if (amount := blend.input("Factor_Float").constant) is not None:
        for white, other, strength in (("A", "B", amount), ("B", "A", 1 - amount)):
            if blend.input(f"{white}_{kind}").constant == 1:
                return blend.input(f"{other}_{kind}"), min(max(strength, 0.0), 1.0)
    return occlusion, None


def normal_scale(normal: Feed) -> float | None:
    """The strength of a Normal Map node."""
    source = normal.source
    return source.input(0).constant if source and source.socket.node.type == "NORMAL_MAP" else None


def offset(feed: Feed) -> tuple[float, Feed | None]:
    """A scalar as a constant plus what varies, if anything does."""
    if feed.constant is not None:
        return feed.constant, None
    step = feed.source
    if step and step.operation == "ADD":
        for constant, other in ((step.input(0), step.input(1)), (step.input(1), step.input(0))):
            if constant.constant is not None:
                return constant.constant, other
    return 0.0, feed


def direction_texture(angle: Feed) -> Port | None:
    """The input that takes glTF's anisotropy texture: Multiply Add, Separate XYZ, Arctan2."""
    step = angle.source
    split = step.input(0).source if step and step.operation == "ARCTAN2" else None
    signed = split.input(0).source if split and split.socket.node.type == "SEPXYZ" else None
    if signed and signed.operation == "MULTIPLY_ADD":
        return Port(signed.socket.node.inputs[0], signed.groups)
    return None


def image_channel(feed: Feed) -> tuple[Any, str] | None:
    """The image that a scalar's factor multiplies, and its "Color", "Alpha", "Red" and so on."""
    if len(feed.varying) != 1:
        return None
    (output,) = feed.varying
    split = output.socket.node.type == "SEPARATE_COLOR"
    nodes = [port.socket.node for port in (output.input(0).varying if split else feed.varying)]
    if len(nodes) == 1 and nodes[0].type == "TEX_IMAGE" and nodes[0].image:
        return nodes[0].image, output.socket.identifier
    return None
