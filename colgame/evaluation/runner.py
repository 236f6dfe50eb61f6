"""The one way that long work runs: keyed tasks, with checkpoints, progress and workers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from colgame.common import progress
from colgame.common.extras import require_extra
from colgame.common.flags import flag
from colgame.common.options import whole_number
from colgame.common.stored import plain
from colgame.evaluation.checkpoints import Checkpoints
from colgame.evaluation.executors import Executor, Task, core_count, processes, threads

MOST_JOBS = 1024


@dataclass(frozen=True)
class Workers:
    """Where work runs, and whether it is kept. None of it changes a result."""

    jobs: int = 1
    scheduler: str | None = None
    cache: bool = False


def read_workers(
    *, jobs: int | None = None, scheduler: str | None = None, cache: bool = True
) -> Workers:
    if scheduler is not None:
        require_extra("cluster", flag("scheduler"))
    count = core_count() if jobs is None else whole_number(flag("jobs"), jobs, most=MOST_JOBS)
    return Workers(count, scheduler, cache)


class Runner:
    """Runs the tasks whose values it does not hold yet. A ``with`` block ends its workers.

    Values come back as JSON's own types, with None for NaN, from a worker as from a checkpoint.

    Args:
        shared: What every task's work is called with. It reaches each worker once.
        identity: All that decides the values, other than their keys; None rules out checkpoints.
        exclusive: Whether a task needs a process to itself, as it holds the GIL or seeds torch.
        fitting: From the jobs asked for to as many as memory allows; asked only if there is work.

    >>> with Runner([1, 2, 3], Workers(jobs=2)) as runner:
    ...     runner.each("Adding", {"sum": sum, "most": max})
    {'sum': 6, 'most': 3}
    """

    def __init__(
        self,
        shared: Any,
        workers: Workers,
        *,
        identity: dict[str, Any] | None = None,
        exclusive: bool = False,
        fitting: Callable[[int], int] = int,
    ) -> None:
        self._shared, self._workers = shared, workers
        self._exclusive, self._fitting = exclusive, fitting
        self._done = Checkpoints(identity if workers.cache else None)
        self._resources = ExitStack()
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor = None
        self._resources.close()

    def __contains__(self, key: str) -> bool:
        return key in self._done.values

    def __getitem__(self, key: str) -> Any:
        return self._done.values[key]

    def run(self, title: str, tasks: Iterable[Task]) -> None:
        missing = [task for task in tasks if not all(key in self for key in task.keys)]
        if not missing:
            return
        self._executor = self._executor or self._resources.enter_context(self._start())
        with progress.stage(title, sum(len(task.keys) for task in missing)) as advance:
            for task, values in self._executor(missing):
                found = dict(zip(task.keys, plain(list(values)), strict=True))
                self._done.add(found, lasting=task.lasting)
                advance(len(found))

    def each(self, title: str, works: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
        """``run`` for work with one value each, which it returns by key."""
        self.run(title, (Task((key,), partial(_listed, work)) for key, work in works.items()))
        return {key: self[key] for key in works}

    def _start(self) -> AbstractContextManager[Executor]:
        if self._workers.scheduler is not None:
            from colgame.evaluation.cluster import cluster

            return cluster(self._shared, self._workers.scheduler, exclusive=self._exclusive)
        local = processes if self._exclusive else threads
        return local(self._shared, self._fitting(self._workers.jobs))


def _listed(work: Callable[[Any], Any], shared: Any) -> Sequence[Any]:
    return [work(shared)]
