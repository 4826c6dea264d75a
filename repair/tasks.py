"""Lets the work on many materials share Cycles' renders, each of which is slow to start.

A task is a generator that yields what it wants to know, and is sent the answer.
"""

from collections.abc import Generator, Sequence
from typing import TypeVar

from ..batching import side_by_side
from ..probe.query import Query, Sample
from ..probe.scene.pose import Pose
from ..probe.texels import QueryReader, read_texels
from ..progress import Progress, silent

T = TypeVar("T")

Request = Sequence[tuple[Query, Pose]]
Task = Generator[Request, list[list[Sample]], T]
"""The answer holds, for each query, samples of the points that were found."""

POINTS_PER_RENDER = 1 << 20


def run(
    prober: QueryReader, tasks: Sequence[Task[T]], progress: Progress = silent, step: str = ""
) -> list[T]:
    def answer(requests: list[Request]) -> list[list[list[Sample]]]:
        answers: list[list[list[Sample]]] = [[[] for _ in request] for request in requests]
        found = [samples for each in answers for samples in each]
        for place, sample in read_texels(prober, [query for some in requests for query in some]):
            found[place].append(sample)
        return answers

    def points(request: Request) -> int:
        return sum(len(query.points) for query, _ in request)

    return side_by_side(tasks, answer, points, POINTS_PER_RENDER, lambda done: progress(done, step))
