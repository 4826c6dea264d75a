"""Finds what a material refers to that is not there."""

from ..errors import BrdfError
from .shader import ShaderGraph


def require_whole(shader: ShaderGraph) -> None:
    """Cycles paints a missing image magenta, which would bake without complaint."""
    for output in shader.sources:
        node = output.node
        if node.image and node.image.problem:
            raise BrdfError(f'{node.title} in the material "{shader.name}" {node.image.problem}')
