"""The default target: a viewer that does all that the specification says."""

from ..brdf.material import Shading
from .engine import Engine

ENGINE = Engine("gltf", "glTF", "2.0", Shading)
