from types import SimpleNamespace

import numpy as np
import pytest

from colgame.common.streams import stream
from colgame.data.scale import Scale
from colgame.recsys.surprise_learner import surprise_learner


@pytest.mark.parametrize("name", ["CoClustering", "SlopeOne"])
def test_fractions_of_a_star_are_not_cut_off(name):
    users, items = np.indices((12, 9)).reshape(2, -1)
    values = -3 + 0.37 * users + 0.21 * items
    data = SimpleNamespace(
        users=users, items=items, values=values, weights=np.ones(108), scale=Scale(-10, 10)
    )
    [fitter] = surprise_learner(name, factors=None, epochs=None, tuned=False).candidates
    assert fitter.fit(data, stream(0)).predict(users, items) == pytest.approx(values, abs=0.005)
