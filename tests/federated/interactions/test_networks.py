from itertools import product

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

torch = pytest.importorskip("torch")

from colgame.common.streams import stream  # noqa: E402
from colgame.data.features import Features  # noqa: E402
from colgame.federated.interactions import network, training  # noqa: E402

TRAIN, VALIDATION = np.arange(1200), np.arange(1200, 1600)


@pytest.fixture(scope="module")
def rows():
    """Two categories that act only together, and a number that acts by itself."""
    generator = stream(0, "rows")
    codes, numbers = generator.integers(1, 5, (1600, 2)), generator.normal(size=(1600, 1))
    chances = expit(2.0 * (-1) ** codes.sum(axis=1) + numbers[:, 0])
    features = Features(("a", "b"), (5, 5), codes, ("x",), numbers.astype(np.float32))
    return features, chances, (generator.random(1600) < chances).astype(float)


def parts(features, labels):
    return features.take(TRAIN), labels[TRAIN], features.take(VALIDATION), labels[VALIDATION]


@pytest.fixture(scope="module")
def task(rows):
    return training.prepare(*parts(rows[0], rows[2]), stream(0))


@pytest.mark.slow
@pytest.mark.parametrize("name", network.BASELINES)
def test_every_baseline_but_lr_learns_an_interaction(task, name):
    loss = training.fit(task, network.BASELINES[name], penalty=4).validation_loss
    assert loss > 0.6 if name == "LR" else loss < 0.45


@pytest.mark.slow
def test_lr_is_logistic_regression(rows, task):
    features, _, labels = rows
    inputs = np.eye(task.fields.sizes.sum())[task.train.batch.values].sum(axis=0)
    inputs = np.column_stack([inputs, 100 * features.numbers[TRAIN]])  # all but unpenalised
    oracle = LogisticRegression(C=1 / 16, max_iter=1000).fit(inputs, labels[TRAIN])
    ours = training.fit(task, network.BASELINES["LR"], penalty=16)(features.take(TRAIN))
    assert np.abs(ours - oracle.predict_proba(inputs)[:, 1]).mean() < 0.04


def test_the_machine_sums_the_inner_products_of_all_pairs(task):
    model = network.Network(task.fields, network.NetworkParts(machine=True))
    vectors = model.embeddings(task.train.batch)
    expected = sum((vectors[:, i] * vectors[:, j]).sum(0) for i, j in [(0, 1), (0, 2), (1, 2)])
    assert torch.allclose(model(task.train.batch), expected, atol=1e-7)


def test_parameters_are_counted_only_for_the_methods_in_use(task):
    ignored, memorised = (
        network.count_parameters(
            network.Network(task.fields, network.NetworkParts(deep=True, methods=one))
        )
        for one in (np.array([0, 0, 0]), np.array([network.PairMethod.MEMORISE, 0, 0]))
    )
    combinations, first_layer = 4 * 4 + 1, 64
    assert memorised - ignored == (combinations + first_layer) * network.PAIR_WIDTH


@pytest.mark.slow
def test_a_search_forgets_what_it_memorised_before_each_epoch(task, monkeypatch):
    run, holds = training._run_epoch, []

    def watched(model, *others):
        table = model.pair_parts[0].memorised.lookup.table
        holds.append(bool(table.any()))
        run(model, *others)
        holds.append(bool(table.any()))

    monkeypatch.setattr(training, "_run_epoch", watched)
    monkeypatch.setattr(training, "_MOST_EPOCHS", 2)
    training.search(task)
    assert holds == [False, True, False, True]


@pytest.mark.slow
def test_parties_kept_apart_cannot_interact(task):
    allowed = np.array([[True, True, True], [False, True, False], [False, True, False]])
    found = training.search(task, allowed=allowed, sides=np.array([False, True, False]))
    codes = np.array(list(product([1, 2], repeat=2)))
    chances = found.fit(Features(("a", "b"), (5, 5), codes, ("x",), np.ones((4, 1), np.float32)))
    assert np.log(chances / (1 - chances)) @ [1, -1, -1, 1] == pytest.approx(0, abs=1e-5)
    assert found.methods[[0, 2]].tolist() == [network.PairMethod.IGNORE] * 2


@pytest.mark.slow
def test_soft_labels_are_learned_repeatably_and_leave_torch_as_it_was(rows):
    features, chances, _ = rows
    before = torch.get_rng_state(), torch.get_num_threads()
    first, again = (training.fit_optinter(*parts(features, chances), seed=0) for _ in range(2))
    assert np.abs(first(features) - chances).mean() < 0.03
    assert (first(features) == again(features)).all()
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]


@pytest.mark.parametrize("ideal", [1 / 16, 1.0, 64.0])
def test_tuning_walks_to_the_best_penalty(monkeypatch, ideal):
    def fit(task, architecture, penalty):
        return training.TrainedNetwork(None, None, penalty, abs(np.log(penalty / ideal)))

    monkeypatch.setattr(training, "fit", fit)
    assert training.tune(None, network.BASELINES["LR"]).penalty == ideal
