"""The colours of the two false-colour pictures, as sRGB, for whatever draws them or their keys."""

ColorScale = dict[float, tuple[float, float, float]]
"""The colour at each of some values, in multiples of the tolerance."""

DIFFERENCE: ColorScale = {
    0.0: (0.05, 0.05, 0.08),
    2.0: (0.3, 0.12, 0.48),
    5.0: (0.8, 0.27, 0.55),
    10.0: (1.0, 0.92, 0.9),
}

LOSS: ColorScale = {
    0.0: (0.15, 0.31, 0.7),
    1.0: (0.25, 0.7, 0.88),
    1.001: (1.0, 0.93, 0.25),
    6.0: (0.93, 0.15, 0.15),
}
"""It jumps from blue to yellow where a material starts to fail."""
