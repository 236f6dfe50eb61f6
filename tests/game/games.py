"""Games that several test files use."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from colgame.game.normal_form.table import NormalForm
from experiments.planted import curves_of


def means(estimates):
    return [estimate.mean for estimate in estimates]


def normal_form(payoffs):
    table = np.array(payoffs, dtype=object) * Fraction(1)
    names = tuple(tuple(map(str, range(count))) for count in table.shape[1:])
    return NormalForm("", tuple(map(str, range(len(table)))), names, table)


@st.composite
def small_curves(draw):
    """Uneven grids with or without level 0, and gains in whole percent, so that ties are common."""
    level_lists = st.sets(st.sampled_from([0, 0.25, 0.5, 0.75]), min_size=1).map(sorted)
    levels = draw(level_lists), draw(level_lists)
    gains = arrays(int, (2, *map(len, levels)), elements=st.integers(-1, 4), fill=st.nothing())
    return curves_of(draw(gains) / 100, levels)


def _pairs(*values):
    return st.tuples(st.sampled_from(values), st.sampled_from(values))


small_terms = st.fixed_dictionaries(
    {
        "privacy_weight": _pairs(0, 1, 2, 4),
        "fixed_cost": _pairs(0, 0, 1),
        "rivalry": _pairs(0, 0, 50),
        "max_epsilon": st.sampled_from([None, None, 3, 1]),
    }
)
