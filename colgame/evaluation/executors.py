"""Running tasks on this machine's cores, in threads or in processes."""

import os
import pickle
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from colgame.common import progress
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.threads import one_blas_thread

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
        affinity: Alike for tasks that are cheaper in one process, which keeps their common part.
    """

    keys: tuple[str, ...]
    work: Callable[[Any], Sequence[Any]]
    lasting: bool = True
    affinity: Hashable = None


# Runs the tasks, and yields each with its values as it finishes.
Executor = Callable[[Sequence[Task]], Iterator[tuple[Task, Sequence[Any]]]]


def core_count() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()


@contextmanager
def threads(shared: Any, jobs: int) -> Iterator[Executor]:
    """An executor for kernels that release the GIL: threads share one copy of the data."""
    pool = ThreadPoolExecutor(jobs, thread_name_prefix="colgame")

    def work(task: Task) -> Sequence[Any]:
        """Only the caller's thread reports progress."""
        with progress.watched_by(None):
            return task.work(shared)

    def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, Sequence[Any]]]:
        # In the caller's context, so that an error names options as the caller types them.
        futures = {pool.submit(copy_context().run, work, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()

    with one_blas_thread():
        try:
            yield execute
        finally:
            pool.shutdown(cancel_futures=True)


def run_alone(task: Task, shared: Any) -> Sequence[Any]:
    """Run the task with no other such task in this process, since torch's seed is global to it."""
    with _ALONE, one_blas_thread():
        return task.work(shared)


@contextmanager
def processes(shared: Any, jobs: int) -> Iterator[Executor]:
    """An executor for work that holds the GIL: other processes join this one if it lasts."""
    from loky import wrap_non_picklable_objects as wrapped

    # Pickled before any task runs here, since tasks may cache their results on it.
    packed = pickle.dumps(wrapped(shared, keep_wrapper=False)) if jobs > 1 else b""
    pools: list[Any] = []
    seen: defaultdict[int, set[Hashable]] = defaultdict(set)
    start = time.monotonic()

    def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, Sequence[Any]]]:
        backlog, over = _Backlog(tasks, seen), threading.Event()
        finished: SimpleQueue[tuple[Task, Future[Sequence[Any]]]] = SimpleQueue()

        def feed(process: int, pool: Any) -> None:
            if over.wait(start + PATIENCE_SECONDS - time.monotonic()) or not backlog.waiting:
                return
            # A process that cannot start takes no task, and leaves the work to the others.
            failure = _submitted(pool, int).exception()
            while failure is None and not over.is_set() and (task := backlog.take(process)):
                future = _submitted(pool, _run_here, task)
                failure = future.exception()
                finished.put((task, future))

        pools.extend(_pool(packed) for _ in range(min(jobs, len(tasks)) - 1 - len(pools)))
        for process, pool in enumerate(pools, 1):
            threading.Thread(target=feed, args=(process, pool), daemon=True).start()
        try:
            for _ in tasks:
                task = backlog.take(0) if finished.empty() else None
                yield (task, run_alone(task, shared)) if task else _result(*finished.get())
        finally:
            over.set()

    try:
        yield execute
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


class _Backlog:
    """The tasks that nobody has begun. ``seen`` has the affinities that each process has met."""

    def __init__(self, tasks: Sequence[Task], seen: defaultdict[int, set[Hashable]]) -> None:
        self.waiting: defaultdict[Hashable, deque[Task]] = defaultdict(deque)
        self._seen, self._lock = seen, threading.Lock()
        for task in tasks:
            self.waiting[task.affinity].append(task)

    def take(self, process: int) -> Task | None:
        """A task of an affinity that the process has met, or else that the fewest have met.

        Process 0 takes from the front and the others from the back, so neighbours stay together.
        """
        with self._lock:
            if not self.waiting:
                return None
            own, everyones = self._seen[process], self._seen.values()
            affinity = min(
                self.waiting, key=lambda one: (one not in own, sum(one in met for met in everyones))
            )
            own.add(affinity)
            tasks = self.waiting[affinity]
            if len(tasks) == 1:
                del self.waiting[affinity]
            return tasks.pop() if process else tasks.popleft()


def _pool(packed: bytes) -> Any:
    """A pool of one process, which loky starts on first use and without importing ``__main__``."""
    from loky import ProcessPoolExecutor

    unlimited = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # or the models that it keeps pass for a leak
    return ProcessPoolExecutor(
        1, initializer=_settle, initargs=(packed, os.getpid()), env=unlimited
    )


def _settle(packed: bytes, parent: int) -> None:
    """Ctrl-C is left to the parent, which ends its workers; if it is killed, they follow."""
    import psutil

    def follow() -> None:
        with suppress(psutil.Error):
            psutil.Process(parent).wait()
        os._exit(1)

    global _shared_here
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    _shared_here = pickle.loads(packed)


def _run_here(task: Task) -> Sequence[Any]:
    return run_alone(task, _shared_here)


def _submitted(pool: Any, *call: Any) -> Future[Any]:
    try:
        return pool.submit(*call)
    except Exception as error:
        failed: Future[Any] = Future()
        failed.set_exception(error)
        return failed


def _result(task: Task, future: Future[Sequence[Any]]) -> tuple[Task, Sequence[Any]]:
    try:
        return task, future.result()
    except BrokenExecutor:
        raise ColgameError(
            "A worker process died, most likely for lack of memory. Finished work is kept: run "
            f"the same command again with fewer {flag('jobs')}."
        ) from None
