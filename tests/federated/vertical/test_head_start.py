"""The models alone, the head start that they give, and falling back."""

import numpy as np
import pytest
import torch

from colgame.federated.vertical import alone
from colgame.federated.vertical.fallback import with_fallback
from colgame.federated.vertical.problem import out_of_fold
from colgame.federated.vertical.runs import prepare, run_method
from colgame.federated.vertical.table_models import boosted_trees, crossed_linear
from tests.federated.vertical.planted import (
    HELD_OUT,
    changed,
    coin,
    features,
    telling_partner,
    trial_of,
)

COUNT = HELD_OUT + 1500


def table(own, partner, labels):
    trial = trial_of(own, partner, labels, labelled=1500, aligned=1500)
    return changed(trial, from_scratch=False)


def liking(*, apart):
    """Each of 12 users likes half of 12 items. Neither says anything by itself."""
    random = np.random.default_rng(0)
    user, item = pair = random.integers(12, size=(2, COUNT))
    tastes = random.permuted(np.tile([-3, 3], (12, 6)), axis=1)
    own = features(codes=item if apart else pair.T)
    return table(own, features(codes=user), coin(random, tastes[user, item]))


@pytest.mark.parametrize("binary", [True, False])
def test_the_linear_model_finds_a_cross_and_the_trees_a_step(binary):
    crossed = changed(liking(apart=False), binary=binary).problem
    random = np.random.default_rng(0)
    numbers = random.normal(size=COUNT)
    sides = features(numbers=numbers), features(numbers=numbers)
    stepped = table(*sides, coin(random, np.where(abs(numbers) < 0.5, 3, -3)))
    stepped = changed(stepped, binary=binary).problem
    assert crossed.validation_error(crossed_linear(crossed).logits) < 0.3
    assert stepped.validation_error(boosted_trees(stepped, 0).logits) < 0.3


@pytest.mark.slow
def test_the_ceiling_and_a_split_network_find_a_cross_between_the_parties(quick, monkeypatch):
    monkeypatch.setattr("colgame.federated.vertical.loop.MAX_EPOCHS", 25)
    repeat = prepare(liking(apart=True))
    own, split, ceiling = (
        run_method(repeat, name).errors[0] for name in ("best-alone", "zero-fill", "centralised")
    )
    assert own > 0.64
    assert ceiling < 0.3
    assert split < 0.5


def test_no_rows_head_start_has_seen_its_label(brief, monkeypatch):
    """Each code has two rows and the labels are noise, which a model could learn by heart."""
    for rival in (
        "_network",
        "boosted_trees",
    ):  # or validation picks one that learns nothing at all
        monkeypatch.setattr(alone, rival, alone.crossed_linear)
    random = np.random.default_rng(0)
    sides = features(codes=np.arange(COUNT) // 2), features(numbers=np.zeros(COUNT))
    trial = table(*sides, coin(random, np.zeros(COUNT)))
    rows = trial.problem.labelled
    start = prepare(trial).federation.once(alone.head_start).logits[rows]
    in_sample = crossed_linear(trial.problem).logits[rows]
    assert np.corrcoef(in_sample, trial.truth[rows])[0, 1] > 0.5
    assert np.corrcoef(start, trial.truth[rows])[0, 1] < 0.08


def test_training_rows_of_one_class_give_a_head_start_all_the_same(brief):
    problem = telling_partner().problem
    labels = problem.labels.copy()
    labels[problem.labelled] = 0
    run = run_method(prepare(changed(telling_partner(), labels=labels)), "zero-fill")
    assert np.isfinite(run.errors).all()


def test_a_persons_rows_share_a_fold():
    people, rows = np.arange(100) // 4, np.arange(20, 100)
    folds = list(out_of_fold(rows, people, np.random.default_rng(0)))
    assert sorted(np.concatenate([left_out for _, left_out in folds])) == list(rows)
    assert not any(np.isin(people[kept], people[left_out]).any() for kept, left_out in folds)


@pytest.mark.parametrize(
    ("aligned", "unaligned", "fell_back"),
    [(1, -1, (False, True)), (-1, 1, (True, False)), (0, 0, (True, True))],
)
def test_each_group_of_users_falls_back_by_itself(aligned, unaligned, fell_back):
    trial = telling_partner()
    problem, rows = trial.problem, torch.as_tensor(trial.test)
    right = torch.as_tensor(np.where(problem.aligned, aligned, unaligned) * (2 * trial.truth - 1))
    method, constant = right.float().__getitem__, torch.zeros(len(right)).__getitem__
    guarded = with_fallback(problem, method, constant, apart=True)
    assert guarded.fell_back == fell_back
    declined = torch.as_tensor(np.where(problem.aligned, *fell_back))[rows]
    assert torch.equal(guarded(rows), method(rows) * ~declined)
