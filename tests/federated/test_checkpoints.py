"""The commands that train on tables, and ``compare``'s networks, lose no finished work."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.data.synthetic import synthetic_ratings
from colgame.evaluation.checkpoints import fingerprint

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the neural extra")
PARTIES = {"party_column": "site", "train_rows": 12, "landmarks": 4, "repeats": 1, "levels": "0.5"}
NETWORKS = {"methods": "splitnn", "repeats": 2}
# Each with its options, and the functions that do its training.
COMMANDS = {
    "multitask": (PARTIES, ["multitask.measure._records", "multitask.curves.profile_errors"]),
    "coalitions": (PARTIES | {"learner": "mocha"}, ["multitask.curves.profile_errors"]),
    "interactions": ({"models": "lr", "repeats": 1}, ["interactions.measure.score_model"]),
    "vertical": (
        NETWORKS | {"levels": 0, "partner_levels": 0.5},
        ["vertical.runs.run_method", "vertical.grid._error"],
    ),
    "compare": (NETWORKS, ["vertical.runs.run_method"]),
}
TABLE_CHANGES = [{"positive": 0}, {"ignore": "column_2"}]
PARTY_CHANGES = [*TABLE_CHANGES, {"landmarks": 5}, {"train_rows": 13}]
CHANGES = {
    "multitask": [*PARTY_CHANGES, {"exact": True}],
    "coalitions": [*PARTY_CHANGES, {"learner": "kapuccino"}],
    "interactions": [*TABLE_CHANGES, {"repeats": 2}, {"partner_columns": "column_1"}],
    "vertical": [*TABLE_CHANGES, {"overlap": 0.7}, {"labelled": 0.9}],
    "compare": [{"overlap": 0.7}],
}


@pytest.fixture(autouse=True)
def _own_cache_and_brief_networks(tmp_path, monkeypatch):
    monkeypatch.setenv("COLGAME_CACHE", str(tmp_path))
    if find_spec("torch"):
        monkeypatch.setattr("colgame.federated.vertical.loop.MAX_EPOCHS", 1)
        monkeypatch.setattr("colgame.federated.vertical.loop._LEAST_STEPS", 1)
        monkeypatch.setattr("colgame.federated.vertical.loop._STEPS_AN_EPOCH", 2)


def table():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(240, 3))
    label = (inputs.sum(axis=1) + random.normal(size=240) > 0).astype(int)
    return pl.DataFrame(inputs).with_columns(label=label, site=np.repeat(["a", "b"], 120))


class Training:
    """Counts the calls of some functions, and interrupts the one numbered ``stop_at``."""

    def __init__(self, monkeypatch, targets):
        self.calls, self.stop_at, self.first = 0, None, None
        for target in targets:
            module, name = f"colgame.federated.{target}".rsplit(".", 1)
            module = import_module(module)
            monkeypatch.setattr(module, name, self._counted(getattr(module, name)))

    def _counted(self, function):
        def counted(*arguments, **options):
            # A method's name, and a penalty from an earlier repeat, tell the steps apart.
            step = function.__name__, [one for one in arguments if isinstance(one, str | float)]
            self.first = self.first or step
            if self.calls == self.stop_at:
                self.stop_at = None
                raise KeyboardInterrupt(step)
            self.calls += 1
            return function(*arguments, **options)

        return counted


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key != "seconds"}
    return [without_times(item) for item in value] if isinstance(value, list) else value


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "multitask",
        "coalitions",
        *(pytest.param(one, marks=needs_torch) for one in ("interactions", "vertical", "compare")),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_result(command, monkeypatch):
    options, targets = COMMANDS[command]
    data = synthetic_ratings(users=40, items=30, ratings=600) if command == "compare" else table()
    training = Training(monkeypatch, targets)

    def run(source=data, **changes):
        return without_times(getattr(colgame, command)(source, **options | changes).to_dict())

    expected, whole = run(cache=False), training.calls
    training.stop_at = whole + whole // 2
    with pytest.raises(KeyboardInterrupt):
        run()
    assert run() == expected
    assert run() == expected
    assert training.calls == 2 * whole

    fewer = data.subset(np.arange(len(data)) > 0) if command == "compare" else data[1:]
    # Under a key that missed the change, the first thing trained would be a later one, or none.
    first = training.first
    for change in ({"cache": False}, {"seed": 1}, {"source": fewer}, *CHANGES[command]):
        training.stop_at = training.calls
        with pytest.raises(KeyboardInterrupt) as stopped:
            run(**change)
        assert stopped.value.args == (first,), change


@needs_torch
@pytest.mark.slow
def test_an_unwritable_cache_is_mentioned_once(cli, tmp_path, monkeypatch):
    table().write_csv(path := tmp_path / "table.csv")
    monkeypatch.setenv("COLGAME_CACHE", str(path / "cache"))
    result = cli.run("vertical", path, "--methods", "splitnn", "--repeats", 2, "--no-privacy")
    assert result.exit_code == 0
    assert result.stderr.count("without checkpoints") == 1


def test_fingerprints_tell_close_things_apart():
    def things():
        cells = [["1", None], ["1", ""], ["01", None], ["1,"]]
        return [
            *(pl.DataFrame({"a": column}) for column in cells),
            pl.DataFrame({"b": cells[0]}),
            *(np.zeros(shape, kind) for shape in ((2, 3), (3, 2)) for kind in ("f4", "i4")),
            *(("ab", "c"), ("a", "bc"), (("a",), "bc"), {"a": "bc"}, 1, "1", 1.5, None),
        ]

    first, again = ([fingerprint(thing) for thing in things()] for _ in "ab")
    assert first == again
    assert len(set(first)) == len(first)
    with pytest.raises(TypeError):
        fingerprint(object())
