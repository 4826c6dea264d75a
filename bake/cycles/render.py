"""Renders the open scene to an array, with its own light paths, through any camera."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import OpenImageIO as oiio

from ...errors import BrdfError
from ...nodes.color_spaces import in_rec709
from ...probe.cycles.portal import read_channels


def has_denoiser() -> bool:
    """Debian and Ubuntu build Blender without Open Image Denoise."""
    return bool(import_module("_cycles").with_openimagedenoise)


def take_over(scene: Any) -> None:
    """Turns off whatever would make a render write files, or show anything but Cycles' light."""
    settings, cycles = scene.render, scene.cycles
    settings.engine, cycles.device = "CYCLES", "CPU"
    settings.use_compositing = settings.use_sequencer = settings.use_freestyle = False
    settings.use_border = settings.use_multiview = settings.use_stamp = False
    settings.use_motion_blur = settings.use_persistent_data = False
    settings.resolution_percentage, settings.dither_intensity = 100, 0
    cycles.time_limit, cycles.use_layer_samples = 0, "IGNORE"
    if has_denoiser():
        cycles.denoiser, cycles.denoising_use_gpu = "OPENIMAGEDENOISE", False
    cycles.denoising_input_passes, cycles.denoising_prefilter = "RGB_ALBEDO_NORMAL", "FAST"
    cycles.denoising_quality = "BALANCED"
    for layer in scene.view_layers:
        layer.use = layer == bpy.context.view_layer
        layer.cycles.use_denoising = True


def render(
    camera: Any, width: int, height: int, samples: int, *, denoise: bool = False
) -> np.ndarray:
    """(3, height, width): linear Rec.709, top row first."""
    scene = bpy.context.scene
    scene.camera = camera
    scene.timeline_markers.clear()  # A marker would switch to its own camera.
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.cycles.samples, scene.cycles.use_denoising = samples, denoise and has_denoiser()
    if scene.world and (sampling := scene.world.cycles).sampling_method == "AUTOMATIC":
        # Left to itself, Cycles spends seconds on a map of the world's light, for every render.
        sampling.sampling_method, sampling.sample_map_resolution = "MANUAL", 1024
    return np.maximum(in_rec709(saved(rendered(scene), scene, "OPEN_EXR", "32")[:3]), 0)


def bounced_light() -> np.ndarray:
    """Of the last render: the diffuse light that came by way of another surface."""
    scene = bpy.context.scene
    output = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        output.media_type = "MULTI_LAYER_IMAGE"
    output.file_format = "OPEN_EXR_MULTILAYER"
    with tempfile.TemporaryDirectory() as folder:
        render_result().save_render(str(path := Path(folder, "passes.exr")), scene=scene)
        passes = {".".join(name.split(".")[-2:]): v for name, v in read_channels(path).items()}
    name = "Diffuse Indirect" if bpy.app.version >= (5, 0) else "DiffInd"
    return np.maximum(in_rec709([passes[f"{name}.{letter}"][::-1] for letter in "RGB"]), 0)


def rendered(scene: Any) -> Any:
    """Blender's Render Result, after a render of `scene`."""
    try:
        bpy.ops.render.render(scene=scene.name)
    except RuntimeError as error:
        raise BrdfError(f"Cycles could not render: {str(error).strip()}") from error
    return render_result()


def render_result() -> Any:
    return next(image for image in bpy.data.images if image.type == "RENDER_RESULT")


def saved(image: Any, scene: Any, file_format: str, depth: str) -> np.ndarray:
    """(4, height, width): an image as Blender saves it. A PNG has had the view transform."""
    output = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        output.media_type = "IMAGE"
    output.file_format, output.color_mode, output.color_depth = file_format, "RGBA", depth
    output.color_management, output.compression, output.exr_codec = "FOLLOW_SCENE", 0, "NONE"
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "image.png" if file_format == "PNG" else "image.exr"))
        image.save_render(path, scene=scene)
        file = oiio.ImageInput.open(path, config)
        pixels = file.read_image("float")
        file.close()
    return np.nan_to_num(np.moveaxis(pixels, -1, 0), posinf=0, neginf=0)


def float_image(pixels: np.ndarray, *, is_data: bool = False) -> Any:
    """A Blender image of (3, height, width) values, top row first."""
    _, height, width = pixels.shape
    image = bpy.data.images.new("Values", width, height, float_buffer=True, is_data=is_data)
    rgba = np.ones((height, width, 4), np.float32)
    rgba[::-1, :, :3] = np.moveaxis(pixels, 0, -1)
    image.pixels.foreach_set(rgba.ravel())
    return image


@contextmanager
def in_scene(*objects: Any) -> Iterator[None]:
    """Puts new objects into the open scene, and deletes them afterwards."""
    for obj in objects:
        bpy.context.scene.collection.objects.link(obj)
    try:
        yield
    finally:
        bpy.data.batch_remove(objects)


def new_camera(**settings: Any) -> Any:
    lens = bpy.data.cameras.new("Camera")
    for name, value in settings.items():
        setattr(lens, name, value)
    return bpy.data.objects.new(lens.name, lens)
