"""Lets the work on many materials share Cycles' renders, each of which is slow to start.

A task is a generator that yields what it wants to know, and is sent the answer.
"""

from collections import deque
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from ..probe.pose import Pose
from ..probe.query import Query, Sample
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
    """Tasks that have begun go first, so that few of them hold textures at a time."""
    results: dict[int, T] = {}
    ready: deque[tuple[int, Any]] = deque((index, None) for index in range(len(tasks)))
    while ready:
        progress(len(results) / len(tasks), step)
        requests, points = {}, 0
        while ready and points < POINTS_PER_RENDER:
            index, answer = ready.popleft()
            try:
                requests[index] = tasks[index].send(answer)
                points += sum(len(query.points) for query, _ in requests[index])
            except StopIteration as end:
                results[index] = end.value
        answers: dict[int, list[list[Sample]]] = {i: [[] for _ in r] for i, r in requests.items()}
        found = [samples for answer in answers.values() for samples in answer]
        for place, sample in read_texels(prober, [q for r in requests.values() for q in r]):
            found[place].append(sample)
        ready.extendleft(reversed(answers.items()))
    return [results[index] for index in range(len(tasks))]
