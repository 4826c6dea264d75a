"""Lays out a group from left to right: nodes within their frames, then the frames themselves."""

from collections.abc import Iterable
from typing import Any

from .build import add_node

Size = tuple[float, float]

_NODE_GAP, _FRAME_GAP = (50, 25), (160, 130)
_ROW = 23


def arrange(tree: Any) -> None:
    _give_frames_their_inputs(tree)
    links = [(link.from_node, link.to_node) for link in tree.links]
    sizes = {node: _size(node) for node in tree.nodes if node.type != "FRAME"}

    blocks: dict[Any, dict[Any, Size]] = {}
    for node, size in sizes.items():
        blocks.setdefault(node.parent or node, {})[node] = size
    within = {block: _place(nodes, links, _NODE_GAP) for block, nodes in blocks.items()}
    corners, _ = _place(
        {block: extent for block, (_, extent) in within.items()},
        [(a.parent or a, b.parent or b) for a, b in links],
        _FRAME_GAP,
    )
    for block, (places, _) in within.items():
        left, top = corners[block]
        for node, (x, y) in places.items():
            node.location = (left + x, top + y)


def _give_frames_their_inputs(tree: Any) -> None:
    """One Group Input node for each frame, showing only what it uses, saves the longest wires."""
    shared = next(node for node in tree.nodes if node.type == "GROUP_INPUT")
    outputs = list(shared.outputs)
    uses = [
        (outputs.index(link.from_socket), link.to_socket)
        for link in tree.links
        if link.from_node == shared
    ]
    tree.nodes.remove(shared)
    local: dict[Any, Any] = {}
    for index, target in uses:
        frame = target.node.parent
        if frame not in local:
            local[frame] = add_node(tree, "NodeGroupInput", parent=frame)
        tree.links.new(local[frame].outputs[index], target)
    for node in tree.nodes:
        if node.type in ("GROUP_INPUT", "NEW_GEOMETRY"):
            for socket in node.outputs:
                socket.hide = not socket.is_linked


def _size(node: Any) -> Size:
    """An estimate, because Blender measures a node only when it draws it."""
    if node.type == "BSDF_PRINCIPLED":
        return node.width, 16 * _ROW  # its panels are closed
    shown = [s for s in (*node.inputs, *node.outputs) if s.enabled and not s.hide]
    spread = [s for s in shown if s.type == "VECTOR" and not (s.is_output or s.is_linked)]
    return node.width, (3.5 + len(shown) + 3 * sum(not s.hide_value for s in spread)) * _ROW


def _place(
    sizes: dict[Any, Size], links: Iterable[tuple[Any, Any]], gap: Size
) -> tuple[dict[Any, Size], Size]:
    """Top left corners for boxes, each one column left of its first user, and their extent."""
    users: dict[Any, list[Any]] = {box: [] for box in sizes}
    for source, user in links:
        if source != user and source in sizes and user in sizes:
            users[source].append(user)

    depths: dict[Any, int] = {}

    def depth(box: Any) -> int:
        if box not in depths:
            depths[box] = max((depth(user) + 1 for user in users[box]), default=0)
        return depths[box]

    columns: list[list[Any]] = [[] for _ in range(max(map(depth, sizes)) + 1)]
    for box in sizes:
        columns[depth(box)].append(box)
    widths = [max(sizes[box][0] for box in column) + gap[0] for column in columns]
    heights = [sum(sizes[box][1] + gap[1] for box in column) for column in columns]

    corners: dict[Any, Size] = {}
    x = sum(widths)
    for column, width, height in zip(columns, widths, heights, strict=True):
        x, y = x - width, (height - max(heights)) / 2
        # Boxes in the order of their users' heights cross the fewest wires.
        column.sort(key=lambda b: -sum(corners[u][1] for u in users[b]) / max(len(users[b]), 1))
        for box in column:
            corners[box] = (x, y)
            y -= sizes[box][1] + gap[1]
    return corners, (sum(widths) - gap[0], max(heights) - gap[1])
