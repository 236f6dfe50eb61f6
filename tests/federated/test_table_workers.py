"""Where the work on a table runs changes no result."""

from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.evaluation import executors

pytestmark = pytest.mark.slow

PARTIES = {"party_column": "site", "train_rows": 12, "landmarks": 4, "repeats": 1, "levels": "0.5"}
COMMANDS = {
    "multitask": PARTIES,
    "coalitions": PARTIES | {"learner": "mocha"},
    **({"interactions": {"models": "lr", "repeats": 2}} if find_spec("torch") else {}),
}


def run(command, **workers):
    inputs = np.random.default_rng(0).normal(size=(80, 2))
    label = (inputs.sum(axis=1) > 0).astype(int)
    table = pl.DataFrame(inputs).with_columns(label=label, site=np.repeat(["a", "b"], 40))
    return getattr(colgame, command)(table, cache=False, **COMMANDS[command], **workers).to_dict()


@pytest.fixture(scope="module")
def expected():
    return {command: run(command, jobs=1) for command in COMMANDS}


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"coalitions"}))
def test_a_second_process_gives_the_same_result(command, expected, monkeypatch):
    take, takers = executors._Backlog.take, set()

    def leave_all_but_the_last_to_others(backlog, process):
        if not process and sum(map(len, list(backlog.waiting.values()))) > 1:
            return None
        takers.add(process)
        return take(backlog, process)

    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(executors._Backlog, "take", leave_all_but_the_last_to_others)
    assert run(command, jobs=2) == expected[command]
    assert 1 in takers


def test_a_cluster_gives_the_same_results(expected):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = {name: run(name, scheduler=cluster.scheduler_address) for name in COMMANDS}
    assert remote == expected
