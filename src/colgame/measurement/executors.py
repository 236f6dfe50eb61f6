"""Running tasks on this machine's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from colgame.measurement.tasks import Bench, Task

# Runs the tasks, and yields each with its values as it finishes.
Executor = Callable[[Sequence[Task]], Iterator[tuple[Task, list[Any]]]]


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def threads(bench: Bench, jobs: int) -> Iterator[Executor]:
    """The kernels release the GIL, so threads use all cores and share one copy of the data."""
    pool = ThreadPoolExecutor(jobs, thread_name_prefix="colgame")

    def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, list[Any]]]:
        futures = {pool.submit(task.run, bench): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()

    # The tasks fill the cores already; BLAS threads on top would fight them.
    with threadpool_limits(1):
        try:
            yield execute
        finally:
            pool.shutdown(cancel_futures=True)
