"""Running the same tasks on a Dask cluster, which is trusted with the raw data."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from colgame.common import progress
from colgame.common.errors import ColgameError
from colgame.evaluation.checkpoints import code_version
from colgame.evaluation.executors import Executor, Task, run_alone

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_RESUME = "Finished work is kept: run the same command again to resume."


class _Shipment(WorkerPlugin):
    """The scheduler hands a plugin once to each worker, also to one that joins later."""

    def __init__(self, shared: Any, exclusive: bool) -> None:
        self.shared, self.exclusive, self.version = shared, exclusive, code_version()


def _run(task: Task, shipment_name: str) -> Sequence[Any]:
    shipment = get_worker().plugins[shipment_name]
    if shipment.version != code_version():
        raise ColgameError(
            f"--scheduler: a worker runs {code_version()}, but this is {shipment.version}. "
            "Install the same versions on all machines."
        )
    return run_alone(task, shipment.shared) if shipment.exclusive else task.work(shipment.shared)


@contextmanager
def cluster(shared: Any, address: str, *, exclusive: bool) -> Iterator[Executor]:
    name = f"colgame-{uuid.uuid4().hex}"
    with _connect(address) as client:

        def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, Sequence[Any]]]:
            futures = {
                client.submit(_run, task, name, pure=False, priority=-position): task
                for position, task in enumerate(tasks)
            }
            try:
                for future in as_completed(futures, loop=client.loop):
                    yield futures[future], future.result()
            except (KilledWorker, CancelledError, OSError) as error:
                raise ColgameError(
                    f"--scheduler {address}: the cluster failed ({type(error).__name__}). Check "
                    f"its logs and its workers' memory. {_RESUME}"
                ) from error
            finally:
                if client.status == "running":
                    client.cancel([future for future in futures if not future.done()])

        try:
            client.register_plugin(_Shipment(shared, exclusive), name=name)
        except (ImportError, OSError, RuntimeError) as error:
            raise ColgameError(
                f"--scheduler {address}: the cluster could not take the data ({error}). Install "
                "colgame on the scheduler and on every worker."
            ) from error
        try:
            yield execute
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.unregister_worker_plugin(name)


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ColgameError(
            f"--scheduler: no Dask scheduler answers at {address}. Start one with `dask "
            "scheduler`, give the address that it prints, or leave --scheduler out."
        ) from error
    if not client.nthreads():
        progress.note(f"Waiting up to {WORKER_SECONDS} s for a worker to join {address}.")
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            client.close()
            raise ColgameError(
                f"--scheduler: {address} has no workers. Start one with `dask worker {address}`."
            ) from None
    return client
