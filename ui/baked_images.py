"""Baked files as images of the open file."""

from pathlib import Path

import bpy

_MARK = "gltf_brdf_bake"
"""The custom property of an image that a bake made. It holds the file's name."""


def load(path: Path, *, pack: bool) -> bpy.types.Image:
    """A new image, which takes the place only of an untouched one from the same bake before."""
    earlier = [
        image
        for image in bpy.data.images
        if image.get(_MARK) == path.name
        and not (image.is_dirty or image.library)
        and (image.packed_file or Path(bpy.path.abspath(image.filepath)) == path)
    ]
    image = bpy.data.images.load(str(path), check_existing=False)
    image.colorspace_settings.is_data = True
    image.alpha_mode = "CHANNEL_PACKED"
    image.use_fake_user = True
    image[_MARK] = path.name
    if pack:
        image.pack()
    for old in earlier:
        old.user_remap(image)
        bpy.data.images.remove(old)
    if earlier:
        image.name = path.name
    return image
