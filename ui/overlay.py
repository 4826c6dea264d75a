"""Drawing over the surfaces in the 3D viewport."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy


@contextmanager
def in_front(*, writes_depth: bool = False) -> Iterator[None]:
    """Brings depths a little toward the eye, or what is drawn would flicker in the surface."""
    import gpu

    view, projection = bpy.context.region_data, gpu.matrix.get_projection_matrix()
    if view.is_perspective:
        projection[2][3] *= 1.005
    else:
        projection[2][3] += projection[2][2] * 0.005 * view.view_distance
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(writes_depth)
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(projection)
        yield
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")
