"""Running the same tasks on a Dask cluster, which is trusted with the raw data while they run."""

import asyncio
import gc
import logging
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
from distributed.protocol.pickle import dumps

from colgame.common import progress
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.evaluation.checkpoints import code_version
from colgame.evaluation.executors import Executor, Task, run_alone

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_CHECK_SECONDS = 1.0
_WATCH_SECONDS = 0.1
_RESUME = "Finished work is kept: run the same command again to resume."


class _Shipment(WorkerPlugin):
    """The scheduler hands a plugin once to each worker, also to one that joins during the run."""

    def __init__(self, shared: Any, exclusive: bool) -> None:
        self.shared, self.exclusive, self.version = shared, exclusive, code_version()

    def teardown(self, worker: Any) -> None:
        self.shared = None
        gc.collect()  # an idle worker might not get round to it


async def _lend(packed: bytes, name: str, client: str, dask_scheduler: Any) -> list[str]:
    """On the scheduler: hand out the shipment, and return the errors of workers that refuse it.

    A killed client cannot take its data back, so the scheduler does when the connection ends.
    """

    async def outlast_client() -> None:
        while name in dask_scheduler.worker_plugins:
            if client in dask_scheduler.clients:
                await asyncio.sleep(_WATCH_SECONDS)
            else:
                await _recall(name, dask_scheduler)

    try:
        replies = await dask_scheduler.register_worker_plugin(None, packed, name, idempotent=False)
    finally:
        dask_scheduler.loop.add_callback(outlast_client)
    return [reply["exception_text"] for reply in replies.values() if reply["status"] == "error"]


async def _recall(name: str, dask_scheduler: Any) -> None:
    if name in dask_scheduler.worker_plugins:
        del dask_scheduler.worker_plugins[name]
        # One worker that has just died must not stop the others from being told.
        await dask_scheduler.broadcast(msg={"op": "plugin-remove", "name": name}, on_error="ignore")


def _run(task: Task, shipment_name: str) -> Sequence[Any]:
    shipment = get_worker().plugins[shipment_name]
    if shipment.version != code_version():
        raise ColgameError(
            f"{flag('scheduler')}: a worker runs {code_version()}, but this is "
            f"{shipment.version}. Install the same versions on all machines."
        )
    return run_alone(task, shipment.shared) if shipment.exclusive else task.work(shipment.shared)


@contextmanager
def cluster(shared: Any, address: str, *, exclusive: bool) -> Iterator[Executor]:
    name = f"colgame-{uuid.uuid4().hex}"
    with _unlogged(), _connect(address) as client:

        def execute(tasks: Sequence[Task]) -> Iterator[tuple[Task, Sequence[Any]]]:
            futures: dict[Future[Any], Task] = {}
            finished: SimpleQueue[Future[Any]] = SimpleQueue()
            try:
                with _explained(client, address):
                    for position, task in enumerate(tasks):
                        future = client.submit(_run, task, name, pure=False, priority=-position)
                        futures[future] = task
                        future.add_done_callback(finished.put)
                    for _ in tasks:
                        future = _next_finished(finished, client, address)
                        yield futures[future], future.result()
            finally:
                if client.status == "running":
                    with suppress(OSError):
                        client.cancel([future for future in futures if not future.done()])

        try:
            with _explained(client, address):
                _await_worker(client, address)
                _ship(client, address, _Shipment(shared, exclusive), name)
            yield execute
        finally:
            if client.status == "running":
                with suppress(OSError, ImportError):
                    client.run_on_scheduler(_recall, name)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ColgameError(
            f"{flag('scheduler')}: no Dask scheduler answers at {address}. Start one with `dask "
            f"scheduler`, give the address that it prints, or leave {flag('scheduler')} out."
        ) from error


def _ship(client: Client, address: str, shipment: _Shipment, name: str) -> None:
    try:
        refusals = client.run_on_scheduler(_lend, dumps(shipment), name, client.id)
    except (ImportError, AttributeError, RuntimeError) as error:
        refusals = [str(error)]
    if refusals:
        raise ColgameError(
            f"{flag('scheduler', address)}: the cluster could not take the data ({refusals[0]}). "
            "Install this version of colgame on the scheduler and on every worker."
        )


def _next_finished(finished: SimpleQueue[Future[Any]], client: Client, address: str) -> Future[Any]:
    """Dask itself would wait for ever once the last worker has left."""
    while True:
        with suppress(Empty):
            return finished.get(timeout=_CHECK_SECONDS)
        _await_worker(client, address)


def _await_worker(client: Client, address: str) -> None:
    if client.nthreads():
        return
    progress.note(f"Waiting up to {WORKER_SECONDS} s for a worker to join {address}.")
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise ColgameError(
            f"{flag('scheduler')}: {address} has no workers. Start one with `dask worker "
            f"{address}`. {_RESUME}"
        ) from None


@contextmanager
def _explained(client: Client, address: str) -> Iterator[None]:
    """A client that has lost its scheduler raises errors of many types, plain ones among them."""
    try:
        yield
    except Exception as error:
        if client.status != "running":
            problem = "the connection to the scheduler was lost. Check that it is running."
        elif isinstance(error, KilledWorker | CancelledError | OSError):
            problem = (
                f"the cluster failed ({type(error).__name__}). Check its logs and its workers' "
                "memory."
            )
        else:
            raise
        raise ColgameError(f"{flag('scheduler', address)}: {problem} {_RESUME}") from error


@contextmanager
def _unlogged() -> Iterator[None]:
    """Dask's client logs a traceback for the failures that we put in a sentence."""

    def harmless(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR

    loggers = [logging.getLogger(name) for name in ("distributed.client", "tornado.application")]
    for logger in loggers:
        logger.addFilter(harmless)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(harmless)
