"""Splits work into batches of a bounded size."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Question = TypeVar("Question")
Answer = TypeVar("Answer")


def batches(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Runs of items whose sizes add up to no more than `limit`. A larger item comes alone."""
    batch: list[T] = []
    total = 0
    for item in items:
        if batch and total + size(item) > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch


def side_by_side(
    jobs: Sequence[Generator[Question, Answer, T]],
    answer: Callable[[list[Question]], Iterable[Answer]],
    size: Callable[[Question], int],
    limit: int,
    on_round: Callable[[float], None] = lambda share_done: None,
) -> list[T]:
    """Runs generators that yield questions, and has as many answered at once as reach `limit`.

    Jobs that have begun go first, so that few of them hold their data at a time.
    """
    results: dict[int, T] = {}
    ready: deque[tuple[int, Any]] = deque((index, None) for index in range(len(jobs)))
    while ready:
        on_round(len(results) / len(jobs))
        questions, total = {}, 0
        while ready and total < limit:
            index, given = ready.popleft()
            try:
                questions[index] = jobs[index].send(given)
                total += size(questions[index])
            except StopIteration as end:
                results[index] = end.value
        answered = zip(questions, answer(list(questions.values())), strict=True)
        ready.extendleft(reversed(list(answered)))
    return [results[index] for index in range(len(jobs))]
