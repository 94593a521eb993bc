"""Spread trees over threads, in ways that leave the result independent of their number."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROWS_PER_TASK = 2**17


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 is every core, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}.")
    if n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + n_jobs)


def map_in_order(
    new_worker: Callable[[], Callable[[Item], Result]],
    items: Sequence[Item],
    n_threads: int,
    rows_each: int = _ROWS_PER_TASK,
) -> Iterator[Result]:
    """Each item's result, in order. Every thread makes one worker, which may keep buffers."""
    if n_threads == 1:
        yield from map(new_worker(), items)
        return

    local = threading.local()
    # Handing over a result takes the GIL from the workers, so small items travel together.
    size = max(1, min(_ROWS_PER_TASK // max(1, rows_each), len(items) // (2 * n_threads)))

    def work(first: int) -> list[Result]:
        if not hasattr(local, "worker"):
            local.worker = new_worker()
        return [local.worker(item) for item in items[first : first + size]]

    pool = ThreadPoolExecutor(n_threads)
    try:
        for results in pool.map(work, range(0, len(items), size)):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C waits for one task, not for the forest.
