import math

import numpy as np
import pytest

pytest.importorskip("torch")

from colgame.common.streams import stream
from colgame.data.features import RARE
from colgame.federated.interactions.fields import MAX_PAIRS, fit_fields, information, inputs_of
from tests.federated.interactions.test_features import encoded


def test_a_missing_number_is_flagged_and_has_its_own_bin():
    features = encoded(4, x=[0.5, 1.5, 2.5, None])
    assert features.numeric == ("x", "x is missing")
    assert features.numbers[3].tolist() == [0, 1]
    fields = fit_fields(features, np.array([0.0, 1, 0, 1]), stream(0))
    assert fields.names == ("x",)
    assert (inputs_of(fields, features).values[0] == RARE).tolist() == [False, False, False, True]


def test_only_combinations_seen_twice_in_training_are_memorised():
    features = encoded(6, a=list("xxxyyyxy"), b=list("ppqqqppp"))
    fields = fit_fields(features.take(np.arange(6)), np.arange(6.0) % 2, stream(0))
    assert inputs_of(fields, features).crosses.tolist() == [[1, 1, RARE, 2, 2, RARE, 1, RARE]]


def test_a_wide_table_keeps_its_informative_pair():
    bits = stream(0, "bits").integers(2, size=(25, 400))
    features = encoded(400, **{f"c{number}": column for number, column in enumerate(bits)})
    fields = fit_fields(features, (bits[20] ^ bits[23]).astype(float), stream(0))
    assert len(fields.pairs) == MAX_PAIRS
    assert fields.pairs[fields.information.argmax()].tolist() == [20, 23]
    assert fields.information.max() == pytest.approx(math.log(2), abs=0.02)


def test_a_key_for_each_row_carries_no_information():
    labels = np.arange(100.0) % 2
    assert information(np.arange(100), labels, stream(0).permutation(labels)) == 0
