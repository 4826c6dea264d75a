"""Spares a large bake the texels that a small one already tells, to within a code or so."""

import numpy as np

_SMOOTH = 2 / 255
"""Interpolation errs by an eighth of a smooth second difference, and by about half a noisy one."""


def curved(image: np.ndarray, limit: float) -> np.ndarray:
    """The texels of a (C, H, W) image whose second difference, in any channel, passes `limit`.

    It is taken of the square root, which weighs darks about as sRGB does.
    """
    found = np.zeros(image.shape[1:], bool)
    for plane in image:
        plane = np.sqrt(plane / max(plane.max(), 1))
        across, down = np.diff(plane, 2, axis=1), np.diff(plane, 2, axis=0)
        found[:, 1:-1] |= np.abs(across, out=across) > limit
        found[1:-1] |= np.abs(down, out=down) > limit
    return found


def enlarge(image: np.ndarray, covered: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Interpolates `image` into the larger `out`, and returns where that can be trusted."""
    trusted = np.pad(covered & ~curved(image, _SMOOTH), 1)
    trusted = trusted[:-2] & trusted[1:-1] & trusted[2:]
    trusted = trusted[:, :-2] & trusted[:, 1:-1] & trusted[:, 2:]
    (rows, down), (columns, right) = map(_cells, image.shape[1:], out.shape[1:])
    for plane, large in zip(image, out, strict=True):
        wide = plane.take(columns, axis=1) + np.diff(plane).take(columns, axis=1) * right
        np.multiply(np.diff(wide, axis=0)[rows], down[:, None], out=large)
        large += wide[rows]
    return trusted.take(columns, axis=1)[rows]


def _cells(small: int, large: int) -> tuple[np.ndarray, np.ndarray]:
    """For each large texel, the small one before it and how far it lies towards the next."""
    place = ((np.arange(large) + 0.5) * small / large - 0.5).clip(0, small - 1)
    before = np.minimum(place.astype(np.intp), small - 2)
    return before, (place - before).astype(np.float32)


def spot_checks(shape: tuple[int, ...]) -> np.ndarray:
    """One texel in 61, in a pattern that crosses every row, column and diagonal."""
    rows, columns = (np.arange(length) for length in shape)
    return np.equal.outer((23 * rows % 61).astype(np.uint8), (columns % 61).astype(np.uint8))
