"""A population drawn from a sample's posterior, beside the population that the sample came from."""

import numpy as np
import pytest

from colgame.common.streams import stream
from colgame.data.parties import form_parties
from colgame.data.read_ratings import read_ratings
from colgame.simulation.unseen.population import population

pytestmark = pytest.mark.slow

RANDOM = stream(0, "long tail")
WHOLE = read_ratings(
    (np.arange(12_000) // 20, RANDOM.zipf(1.5, 12_000), RANDOM.integers(1, 6, 12_000))
)
SAMPLE = WHOLE.subset(WHOLE.users % 4 == 0)
OWN = form_parties([read_ratings((SAMPLE.users, SAMPLE.items, SAMPLE.values))])


def test_it_meets_about_as_many_new_items_as_a_long_tail_holds():
    rows = population(OWN, 4, seed=0, draw=0).rows
    new, really = (len(np.unique(one.items)) - OWN.shape[1] for one in (rows, WHOLE))
    assert new == pytest.approx(really, rel=0.35)
    assert len(np.unique(rows.users)) == 600
    assert len(set(zip(rows.users, rows.items, strict=True))) == len(rows)
    assert rows.values.std() == pytest.approx(OWN.rows.values.std(), rel=0.01)


def test_new_users_share_the_tastes_of_the_own_ones():
    users, items = np.divmod(np.arange(2000), 20)
    own = form_parties([read_ratings((users, items, 1 + 4.0 * ((users + items) % 2)))])
    rows = population(own, 4, seed=0, draw=0).rows
    table = np.full((400, rows.items.max() + 1), 3.0)
    table[rows.users, rows.items] = rows.values
    real = np.corrcoef(own.rows.values.reshape(100, 20).T)
    assert np.mean(np.corrcoef(table[100:, :20].T) * real) > 0.6


def test_a_draw_is_decided_by_its_key():
    first, again, other = (population(OWN, 2, 0, draw).rows.values[:500] for draw in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
