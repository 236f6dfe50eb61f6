"""Ranking metrics against brute force, and what they must never reward."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from colgame import ColgameError
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, HeldOut, Rows
from colgame.evaluation.metrics import choose_metric, metric_label
from colgame.evaluation.ranking import examination
from colgame.evaluation.top_items import top_of_blocks
from colgame.evaluation.tuner import loss
from colgame.recsys.receiver import trusted

NDCG = choose_metric("ndcg@10")


@dataclass
class Table:
    scores: np.ndarray

    def top(self, query, count):
        ranked = self.scores[:, query.candidates]
        return top_of_blocks(lambda some: ranked[query.users[some]], query, count)


def rows_of(mask):
    users, items = np.array(np.nonzero(mask), np.int32)
    return Rows(users, items, np.ones(len(users), np.float32))


def held_out_of(parts):
    """``parts`` is [user, item]: 1 for training, 2 for validation and 3 for test."""
    catalogue = Catalogue(*parts.shape, Scale(0.0, 1.0, 0))
    return HeldOut(rows_of(parts == 3), rows_of(parts == 1), catalogue, rows_of(parts == 2))


def random_parts(users, items, seed=0):
    rng = np.random.default_rng(seed)
    parts = rng.choice(4, (users, items), p=[0.7, 0.15, 0.05, 0.1])
    parts[:, -2:] = 0  # a partner's own items
    parts[:, 0] *= parts[:, 0] == 3  # an item unknown to training
    parts[0] *= parts[0] != 1  # a user unknown to training
    return parts


@pytest.mark.parametrize(("users", "items"), [(60, 9), (50, 70), (300, 700)])
@pytest.mark.parametrize("count", [1, 10, 100])
@pytest.mark.parametrize("decimals", [0, 5], ids=["ties", "distinct"])
def test_the_figures_are_those_of_brute_force(users, items, count, decimals):
    parts = random_parts(users, items)
    scores = np.random.default_rng(1).normal(size=parts.shape).round(decimals).astype(np.float32)
    scores[:, -2:] = 100
    held_out = held_out_of(parts)
    order = examination(held_out)[0].candidates
    assert sorted(order) == np.flatnonzero(parts.any(axis=0)).tolist()
    expected = {}
    for user, own in enumerate(parts):
        if 1 in own and 3 in own:
            allowed = order[own[order] % 3 == 0]
            ranked = allowed[np.argsort(-scores[user, allowed], kind="stable")]
            ranks, most = np.flatnonzero(own[ranked[:count]]), min(count, np.sum(own == 3))
            ideal = np.sum(1 / np.log2(np.arange(most) + 2))
            expected[user] = np.sum(1 / np.log2(ranks + 2)) / ideal, len(ranks) / most
    for column, name in enumerate(["ndcg", "recall"]):
        found = choose_metric(f"{name}@{count}").scores(Table(scores), held_out)
        assert found.users.tolist() == list(expected)
        assert found.values == pytest.approx([both[column] for both in expected.values()])


@pytest.mark.parametrize("wanted", [slice(1, 11), slice(-10, None)])
def test_a_model_that_ties_everything_scores_by_chance_wherever_the_held_out_items_are(wanted):
    parts = np.zeros((3, 501), int)
    parts[:, 0], parts[:, wanted] = 1, 3
    held_out, model = replace(held_out_of(parts), one_shop=True), Table(np.zeros(parts.shape))
    found = [NDCG.scores(model, replace(held_out, stream_key=(0, n))).values for n in range(200)]
    assert np.mean(found) == pytest.approx(10 / 500, abs=0.01)


@pytest.mark.parametrize("flaw", [np.nan, -np.nan, np.inf])
def test_choices_go_up_and_pass_over_a_diverged_model(flaw):
    parts = random_parts(40, 300)
    held_out, right, wrong = held_out_of(parts), Table(1.0 * (parts == 3)), Table(1.0 * (parts < 3))
    diverged = Table(np.where(np.arange(300) == 150, flaw, right.scores))
    assert NDCG.scores(diverged, held_out) is None
    assert NDCG.scores(right, held_out).values == pytest.approx(1)
    assert min([diverged, wrong, right], key=lambda model: loss(NDCG, model, [held_out])) is right
    assert trusted(NDCG, [diverged, right], wrong, held_out) is right
    assert trusted(NDCG, [wrong], right, held_out) is right


def test_a_party_that_scores_nothing_leaves_the_choice_to_the_other():
    parts = random_parts(40, 300)
    hopeless = np.zeros_like(parts)
    hopeless[:, 1], hopeless[:, -1] = 1, 3
    scores = 1.0 * (parts == 3)
    scores[:, -1] = -np.inf
    right, worse = Table(scores), Table(scores[::-1])
    both = [held_out_of(hopeless), held_out_of(parts)]
    assert loss(NDCG, right, both) < loss(NDCG, worse, both)


def test_nobody_to_rank_for_is_an_error():
    with pytest.raises(ColgameError, match="no user has both"):
        NDCG.scores(Table(np.zeros((2, 2))), held_out_of(np.array([[1, 0], [0, 3]])))


def test_names_carry_the_length_of_the_list():
    metric = choose_metric("Recall@020")
    assert (metric.name, metric.better, metric.feedback) == ("recall@20", "higher", "events")
    assert [metric_label(name) for name in ("ndcg@5", "ndcg@x")] == ["NDCG@5", "ndcg@x"]
    for name in ("ndcg", "ndcg@0", "ndcg@K", "recall@1001", "rmse@10", "ndcg@1.5"):
        with pytest.raises(ColgameError, match=r"--metric.*ndcg@10"):
            choose_metric(name)
