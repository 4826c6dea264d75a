"""Runs many measurements side by side, so that one render answers a question from each."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar

from ...batching import side_by_side
from ...gltf.surface import Points
from ...probe.material.shader import ShaderGraph
from ...probe.query import Query, Reading, Sample
from ...probe.scene.pose import Pose
from ...probe.texels import QueryReader
from ...progress import Progress, silent

T = TypeVar("T")

Question: TypeAlias = tuple[Query, Pose] | None
Steps: TypeAlias = Generator[Question, Reading | None, T]
"""Yields a query and is sent its reading. It yields None to let others use the stand-in too."""

_MOST_POINTS = 1 << 19  # waiting at one time


def run_together(
    jobs: Sequence[Steps[T]], prober: QueryReader | None, progress: Progress = silent
) -> list[T]:
    """Two files are compared without a `prober`."""

    def answer(questions: list[Question]) -> list[Reading | None]:
        by_pose, readings = defaultdict(list), dict[Query, Reading]()
        for query, pose in filter(None, questions):
            by_pose[pose].append(query)
        for pose, queries in by_pose.items():
            assert prober
            readings |= zip(queries, prober.read(queries, pose), strict=True)
        return [question and readings[question[0]] for question in questions]

    def points(question: Question) -> int:
        return len(question[0].points) if question else 0

    return side_by_side(
        jobs, answer, points, _MOST_POINTS, lambda done: progress(done, "Comparing materials")
    )


def sample_at(
    points: Points, like: Query, pose: Pose, shader: ShaderGraph, run: int = 1
) -> Steps[Sample | None]:
    """One material at other points of a query's surface."""
    reading = (yield replace(like, points=points, run=run), pose) if len(points) else None
    return next((s for s in reading.samples if s.shader is shader), None) if reading else None
