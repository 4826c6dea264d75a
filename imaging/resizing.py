"""Changes the size of an image of 8 or 16 bits. Light is averaged, and not its codes."""

import numpy as np
import OpenImageIO as oiio

from ..brdf.color import linear_to_srgb, srgb_to_linear


def halved(size: tuple[int, int]) -> tuple[int, int]:
    return max(size[0] // 2, 1), max(size[1] // 2, 1)


def resized(codes: np.ndarray, size: tuple[int, int], is_color: bool) -> np.ndarray:
    """(height, width, channels) bytes, for a `size` of width and height."""
    if codes.shape[1::-1] == size and codes.dtype == np.uint8:
        return codes
    largest, planes = np.iinfo(codes.dtype).max, []
    linear = np.arange(largest + 1, dtype=np.float32) / largest
    for index in range(codes.shape[2]):
        is_srgb = is_color and index < (3 if codes.shape[2] > 2 else 1)
        table = srgb_to_linear(linear) if is_srgb else linear
        plane = _filtered(table.take(codes[..., index]), *size)
        planes.append(np.rint(255 * (linear_to_srgb(plane) if is_srgb else plane)))
    return np.dstack(planes).clip(0, 255).astype(np.uint8)


def _filtered(plane: np.ndarray, width: int, height: int) -> np.ndarray:
    """Halving is far faster than a filter, and nearly always enough."""
    while plane.shape[0] % (2 * height) == 0:
        plane = (plane[::2] + plane[1::2]) / 2
    while plane.shape[1] % (2 * width) == 0:
        plane = (plane[:, ::2] + plane[:, 1::2]) / 2
    if plane.shape == (height, width):
        return plane
    image, region = oiio.ImageBuf(plane[..., None]), oiio.ROI(0, width, 0, height)
    image = oiio.ImageBufAlgo.resize(image, filtername="triangle", roi=region)
    return image.get_pixels("float").reshape(height, width)
