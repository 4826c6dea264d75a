"""MikkTSpace tangents (Mikkelsen 2008), which glTF prescribes for a mesh that stores none.

Each triangle has a direction in which U grows. The corners round a vertex share the average of
theirs, weighted by angle, as far as their triangles are joined by edges and mirrored alike.
Corner c is corner c % 3 of triangle c // 3.
"""

import numpy as np

from ..brdf.algebra import dot, normalize


def corner_tangents(
    positions: np.ndarray, normals: np.ndarray, uvs: np.ndarray, triangles: np.ndarray
) -> np.ndarray:
    """(4, T, 3): the unit tangent, and the sign that turns cross(N, T) towards growing V."""
    corners = [positions.take(corner, axis=1).astype(np.float64) for corner in triangles.T]
    uv0, uv1, uv2 = (uvs.take(corner, axis=1).astype(np.float64) for corner in triangles.T)
    (du1, dv1), (du2, dv2) = uv1 - uv0, uv2 - uv0
    along_u = dv2 * (corners[1] - corners[0]) - dv1 * (corners[2] - corners[0])
    sign = np.sign(du1 * dv2 - du2 * dv1) * along_u.any(axis=0)
    along_u = normalize(along_u) * sign

    shares = np.empty((3, len(triangles), 3), np.float32)
    for i in range(3):
        normal = normalize(normals.take(triangles[:, i], axis=1).astype(np.float64))
        out, back, tangent = (
            normalize(v - normal * dot(normal, v))
            for v in (corners[(i + 1) % 3] - corners[i], corners[i - 1] - corners[i], along_u)
        )
        shares[:, :, i] = tangent * np.arccos(np.clip(dot(out, back), -1, 1))

    neighbour = next_round_vertex(weld(np.concatenate([positions, normals, uvs]))[triangles])
    beside = sign[neighbour // 3].reshape(-1, 3)
    for other in beside.T:  # a triangle with no area in UV space goes along with a neighbour
        sign = np.where(sign == 0, other, sign)
    sign = np.where(sign > 0, 1, -1).repeat(3)
    fan = _fans(np.where(sign[neighbour] == sign, neighbour, np.arange(len(sign))))

    sums = np.stack([np.bincount(fan, share.ravel(), len(fan)) for share in shares])
    sums[0, ~sums.any(axis=0)] = 1  # MikkTSpace's answer where the UVs give no direction
    tangents = normalize(sums.astype(np.float32)).take(fan, axis=1)
    return np.concatenate([tangents, sign[None].astype(np.float32)]).reshape(4, -1, 3)


def weld(vertices: np.ndarray) -> np.ndarray:
    """A number for each vertex, shared by those that are equal in every component."""
    hashes = np.zeros(vertices.shape[1], np.uint64)
    for bits in (vertices + np.float32(0)).view(np.uint32):  # adding 0 turns -0 into 0
        hashes = (hashes ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return np.unique(hashes, return_inverse=True)[1]


def next_round_vertex(triangles: np.ndarray) -> np.ndarray:
    """For each corner, the one at the same vertex across its outgoing edge, or else itself."""
    base = triangles.ravel().astype(np.int64) << 32
    outgoing, incoming = (base | np.roll(triangles, step, axis=1).ravel() for step in (-1, 1))
    sought, order = np.argsort(outgoing), np.argsort(incoming)
    found = np.searchsorted(incoming[order], outgoing[sought])  # far quicker with sorted queries
    across = np.empty_like(order)
    across[sought] = order.take(found, mode="clip")
    return np.where(incoming[across] == outgoing, across, np.arange(len(across)))


def _fans(following: np.ndarray) -> np.ndarray:
    """A label for each chain or ring of corners, found by doubling the stride along them."""
    least = np.arange(len(following))
    while True:
        lower, further = np.minimum(least, least[following]), following[following]
        if np.array_equal(lower, least) and np.array_equal(least[further], least[following]):
            return least[following]
        least, following = lower, further
