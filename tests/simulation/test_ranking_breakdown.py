"""Gains in a ranking metric, for rare and popular items and light and heavy users."""

import math

import numpy as np
import pytest

from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_events
from colgame.evaluation.metrics import NDCG, choose_metric
from colgame.evaluation.ranking import examination
from colgame.evaluation.top_items import top_of_blocks
from colgame.planning.confirmation import confirm
from colgame.planning.result import Proposal
from colgame.privacy.suppression import Suppression
from colgame.recsys.learners import choose_learner
from colgame.simulation.breakdown import ranking_segments
from colgame.simulation.designs import design_of
from colgame.simulation.simulator import Procedure, Simulator, read_procedure


@pytest.fixture(scope="module")
def parties():
    return form_parties([synthetic_events(users=1500, items=300, events=9000)])


class Knows:
    """It finds these held-out pairs, and recommends nothing else."""

    def __init__(self, rows, shape):
        self.scores = np.full(shape, -np.inf)
        self.scores[rows.users, rows.items] = 1

    def top(self, query, count):
        ranked = self.scores[np.ix_(query.users, query.candidates)]
        return top_of_blocks(ranked.__getitem__, query, count)


def test_segments_find_where_a_model_is_right(parties):
    test, metric = parties.trial(0, 0).test_of(0), choose_metric("recall@3")
    (query, wanted), rows = examination(test), test.rows
    holders = np.bincount(test.training.items, minlength=300)
    sizes = np.bincount(test.training.users, minlength=test.catalogue.user_count)
    is_popular = holders[rows.items] > np.median(holders[wanted.items])
    is_heavy = sizes[rows.users] > np.median(sizes[query.users])
    for known, (missed, found) in ((is_popular, (1, 2)), (is_heavy, (3, 4))):
        model = Knows(rows.take(known), test.catalogue.shape)
        parts = ranking_segments(metric, model, test)
        assert (set(parts[missed].values), set(parts[found].values)) == ({0}, {1})
        np.testing.assert_array_equal(parts[0].values, metric.scores(model, test).values)
        np.testing.assert_array_equal(parts[-1].values, NDCG.scores(model, test).values)
    assert sorted([*parts[3].users, *parts[4].users]) == query.users.tolist()


@pytest.mark.filterwarnings("error")
def test_a_segment_without_a_hit_alone_has_no_gain(parties):
    workers = read_procedure(jobs=1, cache=False).workers
    procedure = Procedure(choose_learner("popularity"), NDCG, 2, 0, workers)
    unprotected = Proposal("", (0.0, 0.0))
    with Simulator(parties, procedure) as simulator:
        confirmed = confirm(simulator, design_of(Suppression(), "joint"), unprotected)
    assert all(math.isnan(gain.mean) for gain in confirmed.segments["rare items"])
    assert all(abs(gain.mean) < 0.3 for gain in confirmed.segments["popular items"])
