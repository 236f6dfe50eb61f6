import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from colgame import ColgameError, measure
from colgame.data.synthetic import synthetic_events
from colgame.evaluation import cluster as cluster_module
from colgame.evaluation.checkpoints import Checkpoints
from colgame.evaluation.executors import Task

pytestmark = pytest.mark.slow
OPTIONS = {"epsilons": [10, 5, 3], "repeats": 4, "cache": False}


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running


def test_a_cluster_gives_the_local_curves(small_ratings, scheduler):
    remote = measure(small_ratings, scheduler=scheduler.scheduler_address, **OPTIONS)
    assert remote.to_dict() == measure(small_ratings, **OPTIONS).to_dict()
    assert not [name for name in scheduler.scheduler.worker_plugins if "colgame" in name]


def test_a_cluster_gives_the_local_curves_on_events(scheduler):
    shop = synthetic_events(users=1500, items=60, events=9000)
    options = {"epsilons": 100, "split": "1:4", "repeats": 2, "tune": False, "cache": False}
    remote = measure(shop, scheduler=scheduler.scheduler_address, **options)
    assert remote.to_dict() == measure(shop, **options).to_dict()


def test_a_killed_worker_changes_nothing(small_ratings, scheduler, monkeypatch):
    expected = measure(small_ratings, **OPTIONS).to_dict()
    victims, add = [scheduler.workers[0].pid], Checkpoints.add

    def kill_after_the_first_task(self, values, **options):
        if victims:
            os.kill(victims.pop(), signal.SIGKILL)
        add(self, values, **options)

    monkeypatch.setattr(Checkpoints, "add", kill_after_the_first_task)
    remote = measure(small_ratings, scheduler=scheduler.scheduler_address, **OPTIONS)
    assert not victims
    assert remote.to_dict() == expected


def test_workers_of_another_version_are_refused(small_ratings, scheduler, monkeypatch):
    monkeypatch.setattr(cluster_module, "code_version", lambda: "colgame 0.0.1")
    with pytest.raises(ColgameError, match="same versions"):
        measure(small_ratings, scheduler=scheduler.scheduler_address, **OPTIONS)


def test_an_unreachable_scheduler_is_a_clear_error(ratings_file, cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        message = cli.error("measure", ratings_file, "--scheduler", address, "--no-cache")
    assert f"no Dask scheduler answers at {address}" in message


@pytest.fixture
def own_cluster():
    """In this process, and for one test to break."""
    from distributed import LocalCluster

    shape = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **shape) as running:
        yield running


def test_the_data_goes_when_its_client_is_killed(own_cluster):
    program = (
        "import os, sys; from colgame.evaluation.cluster import cluster\n"
        "with cluster('ratings', sys.argv[1], exclusive=False): print(flush=True); input()"
    )

    def held():
        names = [*own_cluster.scheduler.worker_plugins, *own_cluster.workers[0].plugins]
        return [name for name in names if "colgame" in name]

    command = [sys.executable, "-c", program, own_cluster.scheduler_address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        assert len(held()) == 2
        client.kill()
    deadline = time.monotonic() + 20
    while held() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not held()


@pytest.mark.parametrize(("lost", "message"), [("worker", "no workers"), ("scheduler", "--sched")])
def test_losing_the_last_worker_or_the_scheduler_ends_the_run(
    own_cluster, monkeypatch, lost, message
):
    monkeypatch.setattr(cluster_module, "WORKER_SECONDS", 0.2)
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    own_cluster.shutdown_scheduler = lost != "scheduler"  # Dask would knock for half a minute
    with cluster_module.cluster([1], own_cluster.scheduler_address, exclusive=False) as execute:
        server = own_cluster.scheduler if lost == "scheduler" else own_cluster.workers[0]
        own_cluster.sync(server.close)
        with pytest.raises(ColgameError, match=message):
            list(execute([Task(("key",), list)]))
