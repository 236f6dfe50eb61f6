"""Running tasks on this machine's cores, in threads or in processes."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from colgame.common.errors import ColgameError

# A new process takes seconds to import torch, so none is started for work that is over by then.
PATIENCE_SECONDS = 2.0

_ALONE = threading.RLock()
_shared_here: Any = None


@dataclass(frozen=True, eq=False)
class Task:
    """A piece of work that gives the same values wherever and whenever it runs.

    Attributes:
        keys: A name for each value that ``work`` returns.
        work: A function of what the run's tasks share. It must pickle.
        lasting: Whether the keys say all about the values, so that they may be kept on disk.
    """

    keys: tuple[str, ...]
    work: Callable[[Any], Sequence[Any]]
    lasting: bool = True


# Runs the tasks, and yields each with its values as it finishes.
Executor = Callable[[Sequence[Task]], Iterator[tuple[Task, Sequence[Any]]]]


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def threads(shared: Any, jobs: int) -> Iterator[Executor]:
    """For kernels that release the GIL: threads use all cores and share one copy of the data."""
    pool = ThreadPoolExecutor(jobs, thread_name_prefix="colgame")

    def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, Sequence[Any]]]:
        futures = {pool.submit(task.work, shared): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()

    # The tasks fill the cores already; BLAS threads on top would fight them.
    with threadpool_limits(1):
        try:
            yield execute
        finally:
            pool.shutdown(cancel_futures=True)


def run_alone(task: Task, shared: Any) -> Sequence[Any]:
    """With no other such task in this process, since torch's seed is global to it."""
    with _ALONE, threadpool_limits(1):
        return task.work(shared)


@contextmanager
def processes(shared: Any, jobs: int) -> Iterator[Executor]:
    """For work that holds the GIL: this process starts at once, and others join if it lasts.

    They take tasks from the far end, so that neighbouring tasks tend to run in one process.
    """
    from loky import ProcessPoolExecutor

    pools = [ProcessPoolExecutor(1, initializer=_keep, initargs=(shared,)) for _ in range(jobs - 1)]
    start = time.monotonic()

    def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, Sequence[Any]]]:
        waiting, over = deque(tasks), threading.Event()
        finished: SimpleQueue[tuple[Task, Future[Sequence[Any]]]] = SimpleQueue()

        def feed(pool: Any) -> None:
            if over.wait(start + PATIENCE_SECONDS - time.monotonic()) or not waiting:
                return
            # A process that cannot start takes no task, and leaves the work to this one.
            with suppress(IndexError, RuntimeError, OSError):
                pool.submit(int).result()
                while True:
                    task = waiting.pop()
                    wait([future := _submitted(pool, task)])
                    finished.put((task, future))

        for pool in pools[: len(tasks) - 1]:
            threading.Thread(target=feed, args=(pool,), daemon=True).start()
        try:
            for _ in tasks:
                task = _first(waiting) if finished.empty() else None
                yield (task, run_alone(task, shared)) if task else _result(*finished.get())
        finally:
            waiting.clear()
            over.set()

    try:
        yield execute
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _keep(shared: Any) -> None:
    global _shared_here
    _shared_here = shared


def _run_here(task: Task) -> Sequence[Any]:
    return run_alone(task, _shared_here)


def _submitted(pool: Any, task: Task) -> "Future[Sequence[Any]]":
    try:
        return pool.submit(_run_here, task)
    except RuntimeError as error:
        failed: Future[Sequence[Any]] = Future()
        failed.set_exception(error)
        return failed


def _first(waiting: deque[Task]) -> Task | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _result(task: Task, future: "Future[Sequence[Any]]") -> tuple[Task, Sequence[Any]]:
    try:
        return task, future.result()
    except BrokenExecutor:
        raise ColgameError(
            "A worker process died, most likely for lack of memory. Finished work is kept: run "
            "the same command again with fewer --jobs."
        ) from None
