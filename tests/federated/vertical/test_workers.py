"""Where the networks are trained changes no result."""

import threading

import pytest

import colgame
from colgame.data.synthetic import synthetic_ratings
from colgame.evaluation import executors
from tests.federated.test_checkpoints import without_times
from tests.federated.vertical.test_vertical import people

pytestmark = pytest.mark.slow


def vertical(**workers):
    table = people(150).drop("spend")
    options = {"methods": "splitnn", "repeats": 2, "levels": 0, "partner_levels": 0.1}
    result = colgame.vertical(table, partner_mechanism="fixed-encoder", **options, **workers)
    return without_times(result.to_dict())


def compare(**workers):
    ratings = synthetic_ratings(users=40, items=30, ratings=600)
    return without_times(
        colgame.compare(ratings, methods="splitnn", repeats=2, **workers).to_dict()
    )


def test_a_second_process_changes_nothing(brief, monkeypatch):
    expected, take, joined = vertical(jobs=1), executors._Backlog.take, {}

    def take_after_the_worker(backlog, process):
        """So that it has a share of every stage, however long it takes to start."""
        turn = joined.setdefault(backlog, threading.Event())
        assert process or turn.wait(120)
        task = take(backlog, process)
        turn.set()
        return task

    def as_briefly(task):
        for target, value in brief.items():
            pytest.MonkeyPatch().setattr(target, value)
        return executors._run_here(task)

    monkeypatch.setattr(executors, "_run_here", as_briefly)
    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(executors._Backlog, "take", take_after_the_worker)
    assert vertical(jobs=2) == expected
    assert len(joined) >= 3


@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize("command", [vertical, compare])
def test_a_cluster_changes_nothing(command):
    """Its workers are threads of one process, and so share torch's seed."""
    distributed = pytest.importorskip("distributed")
    shape = {"n_workers": 2, "threads_per_worker": 2, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **shape) as cluster:
        remote = command(scheduler=cluster.scheduler_address)
    assert remote == command(jobs=1)
