"""Babylon.js's .env file: every mip level of a cube as PNGs, and the irradiance as a polynomial."""

import json
import warnings
from pathlib import Path

import numpy as np

from ...brdf.algebra import max3
from ...imaging.formats import PNG, encode
from ..ktx2 import ClampWarning
from .cube import render_cube

_MAGIC = bytes.fromhex("86168796f6d69636")
_LOD_SCALE = 0.8
_BRIGHTEST = 255
_TERMS = ("x", "y", "z", "xx", "yy", "zz", "yz", "zx", "xy")


def roughnesses(size: int) -> list[float]:
    """Babylon reads the level 0.8 · log2(size · α)."""
    alphas = (2 ** (level / _LOD_SCALE) / size for level in range(1, size.bit_length()))
    return [0.0, *(min(alpha, 1.0) ** 0.5 for alpha in alphas)]


def write_env(path: Path, levels: list[np.ndarray], lambertian: np.ndarray) -> None:
    if (peak := max(float(level.max()) for level in levels)) > _BRIGHTEST:
        clamped = f"values up to {peak:.6g} are clamped to {_BRIGHTEST}, the most that it holds"
        warnings.warn(f"{path.name}: {clamped}", ClampWarning, stacklevel=2)
    images = [encode(_rgbd(level[:, face, ::-1]), PNG) for level in levels for face in range(6)]
    ends = np.cumsum([len(image) for image in images]).tolist()
    places = [
        {"length": len(i), "position": end - len(i)} for i, end in zip(images, ends, strict=True)
    ]
    manifest = {
        "version": 2,
        "width": levels[0].shape[-1],
        "imageType": PNG.mime_type,
        "irradiance": _polynomial(lambertian),
        "specular": {"mipmaps": places, "lodGenerationScale": _LOD_SCALE},
    }
    path.write_bytes(b"".join([_MAGIC, json.dumps(manifest).encode(), b"\0", *images]))


def _rgbd(face: np.ndarray) -> np.ndarray:
    """Colour with a gamma of 2.2, which is to be divided by the alpha."""
    peak = np.maximum(max3(face), 1)
    divisor = np.floor(255 / peak).clip(1, 255)
    color = face * np.minimum(divisor / 255, 1 / peak)
    return np.dstack([*np.rint(255 * color ** (1 / 2.2)), divisor]).astype(np.uint8)


def _polynomial(lambertian: np.ndarray) -> dict[str, list[float]]:
    """The quadratic in the normal that comes nearest, which its first nine harmonics are.

    Babylon undoes one Lambertian blur as it loads the terms, so they are blurred once more.
    """
    normals = render_cube(np.asarray, lambertian.shape[-1]).reshape(3, -1)
    axes = dict(zip("xyz", normals, strict=True))
    terms = np.array([np.prod([axes[axis] for axis in term], axis=0) for term in _TERMS])
    weights = np.abs(normals).max(axis=0) ** 1.5  # the root of each texel's solid angle
    fit = np.linalg.lstsq((terms * weights).T, (lambertian.reshape(3, -1) * weights).T, rcond=None)
    linear, squares, products = np.split(fit[0], 3)
    mean = squares.mean(axis=0)
    blurred = np.vstack([linear * 2 / 3, mean + (squares - mean) / 4, products / 4])
    return dict(zip(_TERMS, blurred.tolist(), strict=True))
