"""Blames the step after the export that damaged a sound texture: encoding, scaling or rounding."""

import numpy as np

from ...gltf import images
from ...gltf.properties import PROPERTIES
from ...gltf.rounding import unexplained
from ...gltf.surface import Points
from ...gltf.textures import Texture
from ...probe.material.tree import Node
from ..compare.blame import perceived
from ..compare.faults import Fault, FaultKind
from ..compare.paired import PairedSamples
from ..measure.scene import Measured
from .codes import Cause

_NOISE = 0.04
"""As much as lossy encoding changes an even colour, on a scale whose steps look even."""


def substitute_cause(fault: Fault, node: Node | None, part: Measured) -> Cause | None:
    """For a delivered texture that is none of Blender's images, but a bake or a palette.

    If it holds what Blender shows but for noise, then the nodes are not what is at fault.
    """
    textures = part.surface.material.textures
    if not (part.surface.is_delivered and textures):
        return None
    paired = part.even
    fields = {
        FaultKind.VALUE: [fault.field],
        FaultKind.DISPLACEMENT: ["normal"],
        FaultKind.SHADER: sorted(paired.gaps, key=lambda field: -paired.gaps[field].max())[:1],
    }.get(fault.kind, ())
    for field in textures.keys() & fields:
        texture = textures[field]
        if not _is_an_image_of(texture, part) and differs_by_noise(paired, field):
            title = title_of(texture)
            coarse = Cause("LOW_RESOLUTION", node, f"{title} holds this, but too coarsely.")
            cause = rounded_uvs(texture, node, part) or lossy(texture, node, title)
            is_even = not np.ptp(getattr(paired.wanted, field), axis=-1).any()
            return cause or (None if is_even else coarse)
    return None


def copy_cause(field: str, node: Node, part: Measured) -> Cause | None:
    """For the file's copy of an image node's image, once the nodes are known to be sound."""
    texture = part.surface.material.textures[field]
    if not (node.image and differs_by_noise(part.even, field)):
        return None
    if cause := scaled_down(texture, node, node.title, node.image.size):
        return cause
    kind = images.format_of(texture.document, texture.image)
    # The exporter copies a JPEG or WebP as it is. An optimiser may have encoded it again.
    is_copied = kind.upper() == node.image.file_format and not part.surface.is_delivered
    cause = None if is_copied else lossy(texture, node, node.title)
    return cause or rounded_uvs(texture, node, part, texels=0.05)


def lossy(texture: Texture, node: Node | None, title: str) -> Cause | None:
    if not texture.is_lossy:
        return None
    kind = images.format_of(texture.document, texture.image)
    return Cause("LOSSY_COMPRESSION", node, f"compression as {kind} damages {title}.")


def scaled_down(
    texture: Texture, node: Node | None, title: str, size: tuple[int, int]
) -> Cause | None:
    if min(np.subtract(texture.size, size)) >= 0:
        return None
    sizes = (" × ".join(map(str, sides)) for sides in (size, texture.size))
    return Cause("LOW_RESOLUTION", node, f"{title} was scaled down from {' to '.join(sizes)}.")


def rounded_uvs(
    texture: Texture, node: Node | None, part: Measured, texels: float = 1.0
) -> Cause | None:
    """If the file's UVs are so many texels from Blender's, and their grid accounts for that."""
    points = part.sample.points
    if part.sample.uv is None:
        return None
    return rounding_cause(texture, node, points, part.sample.uv, texels)


def rounding_cause(
    texture: Texture, node: Node | None, points: Points, original: np.ndarray, texels: float
) -> Cause | None:
    primitive, name = points.instance.primitive, f"TEXCOORD_{texture.tex_coord}"
    if not (primitive.has(name) and (step := primitive.step(name))):
        return None
    uvs = points.uv(texture.tex_coord)
    # Draco keeps the UVs' scale. Without a fit, those that it rounds to one point show as moved.
    moved = np.median(np.linalg.norm(uvs - original, axis=0))
    error = moved if moved <= step else np.median(unexplained(uvs, original))
    count = error * np.linalg.norm(texture.transform.linear, 2) * max(texture.size)
    if error > step or count < texels:
        return None
    message = f"mesh compression rounds the UVs, and so moves the texture by {count:.2g} texels."
    return Cause("QUANTIZATION", node, message)


def title_of(texture: Texture) -> str:
    return f'the texture "{images.name_of(texture.document, texture.image)[:80]}"'


def differs_by_noise(paired: PairedSamples, field: str) -> bool:
    """Whether the file holds the same pattern, with an error that is small and has no bias."""
    shape = paired.points.normal if PROPERTIES[field].is_normal else 0
    values = (perceived(field, getattr(p, field)) - shape for p in (paired.wanted, paired.held))
    wanted, held = np.broadcast_arrays(*map(np.atleast_2d, values))
    error = held - wanted
    if np.abs(error).mean() < _NOISE and paired.material.textures[field].is_lossy:
        return True
    spread = np.sqrt(wanted.var(axis=1).sum())
    bias, noise = np.abs(error.mean(axis=1)).max(), np.sqrt(error.var(axis=1).sum())
    return bool(bias < _NOISE / 2 + 0.25 * noise and noise < 0.85 * spread)  # blur brightens


def _is_an_image_of(texture: Texture, part: Measured) -> bool:
    """The exporter names a texture after its images, and optimisers keep the name or drop it."""
    name = texture.document.get("images", texture.image).get("name", "")
    own = [node.image.name_full for node in part.sample.shader.material.nodes if node.image]
    return any(not name or image.partition(".")[0] in name for image in own)
