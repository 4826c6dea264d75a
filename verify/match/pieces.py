"""Cuts what a file draws into pieces that each lie on one original, with rounding undone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...gltf.primitive import Primitive, Subset
from ...gltf.scene import Instance
from .nearest import grouped
from .originals import NOWHERE, Named, Originals, Traced
from .simplified import MILD, with_gap

_FLOAT_ERROR, _ROUNDED_ERROR = 2.0**-19, 2.0**-14
"""Of a transform, over the largest coordinate. Optimisers round those of instances too."""
_TURN_ERROR = 1e-3
"""Of an instance's rotation in 12 bits, in radians."""

_SLIVERS = 1e-3
"""So much of an instance may lie on nothing, as where rounding has turned thin triangles over."""


@dataclass(frozen=True)
class Piece:
    instance: Instance
    original: int
    """Its index among the originals, or NOWHERE."""
    is_copy: bool = False
    """It has the very triangles of that original, in their order."""


def cut(drawn: Sequence[Named], originals: Originals) -> list[list[Piece]]:
    """The pieces of each instance. One that is just like its original stays whole, as it is."""
    pieces = {
        index: [Piece(drawn[index].instance, original, is_copy=True)]
        for index, original in _unchanged(drawn, originals)
    }
    copies = defaultdict(list)
    for index, each in enumerate(drawn):
        if index not in pieces:
            copies[each.instance.primitive].append(index)
    for waiting in copies.values():
        are_alike = True
        while waiting:
            first = waiting.pop()
            traced = originals.trace(drawn[first], _reach(drawn[first].instance))
            pieces[first] = list(_pieces(drawn[first], traced, originals))
            if waiting and are_alike:
                others = [drawn[index] for index in waiting]
                alike = _cut_alike(drawn[first].instance, pieces[first], others, originals)
                pieces |= {waiting[index]: found for index, found in alike.items()}
                waiting = [index for index in waiting if index not in pieces]
                are_alike = len(alike) > 0.01 * len(others)  # or the tries would be quadratic
    return [pieces[index] for index in range(len(drawn))]


def cut_loosely(drawn: Named, pieces: list[Piece], originals: Originals) -> list[Piece]:
    """The better of `pieces` and those that are found if a simplifier has moved the vertices."""
    if not stray_share(pieces):
        return pieces
    whole = drawn.instance
    traced = originals.trace(drawn, _reach(whole) + MILD * whole.area**0.5, has_vertices=False)
    unmoved = replace(traced, corners=whole.positions()[:, whole.primitive.triangles])
    return min(pieces, list(_pieces(drawn, unmoved, originals)), key=stray_share)


def stray_share(pieces: list[Piece]) -> float:
    """The share of their area that lies on no original."""
    stray = sum(piece.instance.area for piece in pieces if piece.original == NOWHERE)
    return stray / sum(piece.instance.area for piece in pieces) if pieces else 1.0


def _reach(instance: Instance) -> float:
    """How far rounding may have moved its vertices in the world."""
    error = _ROUNDED_ERROR if instance.grid else _FLOAT_ERROR
    reach = instance.grid + np.abs(instance.bounds()).max() * error
    is_turned = np.count_nonzero(instance.matrix[:3, :3]) > 3
    return reach + _TURN_ERROR * instance.area**0.5 if instance.grid and is_turned else reach


def _unchanged(drawn: Sequence[Named], originals: Originals) -> Iterator[tuple[int, int]]:
    """Pairs with every corner in the same place, which spares a fresh export the rest."""
    firsts = np.array([_first_centre(each.instance) for each in drawn]).reshape(-1, 3).T
    reaches = np.array([_reach(each.instance) for each in drawn])
    point, candidate = originals.around(firsts, reaches)
    known: dict[Hashable, bool] = {}

    def is_same(instance: Instance, index: int, reach: float) -> bool:
        original = originals.instances[index]
        if (
            instance.grid
            or instance.primitive.triangles.shape != original.primitive.triangles.shape
        ):
            return False
        if not _is_near(_first_centre(instance), _first_centre(original), reach):
            return False
        # Copies of one mesh that lie alike on copies of another need not be compared again.
        lie = np.round(originals.inverses[index] @ instance.matrix, 4) + 0.0
        if (key := (instance.primitive, original.primitive, lie.tobytes())) not in known:
            known[key] = _is_near(_corners(instance), _corners(original), reach)
        return known[key]

    for index, pairs in grouped(point):
        same = [i for i in candidate[pairs] if is_same(drawn[index].instance, i, reaches[index])]
        if (original := originals.choose(drawn[index], same)) != NOWHERE:
            yield index, original


def _first_centre(instance: Instance) -> np.ndarray:
    primitive = instance.primitive
    corners = primitive.attribute("POSITION")[:, primitive.triangles[0]]
    return instance.matrix[:3] @ np.r_[corners.mean(axis=1, dtype=float), 1]


def _corners(instance: Instance) -> np.ndarray:
    """(3, T, 3), in the order that has each triangle's front on the same side."""
    return instance.positions().take(instance.primitive.triangles[:, :: instance.handedness], 1)


def _is_near(first: np.ndarray, second: np.ndarray, reach: float) -> bool:
    return bool(np.abs(first - second).max() <= reach)


def _pieces(drawn: Named, traced: Traced, originals: Originals) -> Iterator[Piece]:
    whole = drawn.instance
    for index, chosen in grouped(traced.original):
        part = _part(whole, chosen, traced.corners[:, chosen])
        if part.area and index != NOWHERE:
            yield Piece(with_gap(part, originals, index, drawn.uv_sets), index)
        elif part.area > _SLIVERS * whole.area:
            yield Piece(part, NOWHERE)


def _part(whole: Instance, chosen: np.ndarray, corners: np.ndarray) -> Instance:
    """Some triangles, with their corners at these places in the world.

    Its origin is among them, because float32 is too coarse far from the origin of a joined mesh.
    """
    matrix = whole.matrix.copy()
    matrix[:3, 3] = corners[:, 0, 0]
    local = np.linalg.pinv(matrix[:3, :3]) @ (corners.reshape(3, -1) - matrix[:3, 3:])
    return replace(whole, matrix=matrix, primitive=Subset(whole.primitive, chosen, local))


def _cut_alike(
    model: Instance, pieces: list[Piece], copies: list[Named], originals: Originals
) -> dict[int, list[Piece]]:
    """The pieces of those copies that lie on copies of the same originals, in the same way."""
    if any(piece.original == NOWHERE for piece in pieces):
        return {}
    moves = np.array([copy.instance.matrix for copy in copies]) @ np.linalg.pinv(model.matrix)
    reaches = 2 * np.array([_reach(copy.instance) for copy in copies])
    found: dict[int, list[Piece]] = defaultdict(list)
    for piece in pieces:
        on_original = originals.inverses[piece.original] @ piece.instance.matrix
        for index, candidates in _moved(piece.original, moves, reaches, originals):
            if (original := originals.choose(copies[index], candidates)) != NOWHERE:
                instance = replace(
                    copies[index].instance,
                    matrix=originals.matrices[original] @ on_original,
                    primitive=piece.instance.primitive,
                    gap=piece.instance.gap * float(np.linalg.norm(moves[index, :3, :3], 2)),
                )
                found[index].append(Piece(instance, original))
    return {index: parts for index, parts in found.items() if len(parts) == len(pieces)}


def _moved(
    index: int, moves: np.ndarray, reaches: np.ndarray, originals: Originals
) -> Iterator[tuple[int, list[int]]]:
    """For each move, the originals that are where it takes this one, and have the same mesh."""
    expected = moves @ originals.matrices[index]
    mesh: Primitive = originals.instances[index].primitive
    move, candidate = originals.around((expected @ [*mesh.centre, 1]).T[:3], reaches)
    fits = originals.mesh_numbers[candidate] == originals.mesh_numbers[index]
    error = expected[move] - originals.matrices[candidate]
    for corner in product(*mesh.bounds.T):
        fits &= np.linalg.norm(error @ [*corner, 1], axis=1) <= reaches[move]
    move, candidate = move[fits], candidate[fits]
    for number, pairs in grouped(move):
        yield number, candidate[pairs].tolist()
