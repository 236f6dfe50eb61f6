import math

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from colgame import ColgameError
from colgame.common.streams import stream
from colgame.data.features import RARE, encode_features, encoding_findings
from colgame.data.read_table import read_table
from colgame.data.target import read_target
from colgame.evaluation.metrics import LOG_LOSS, RMSE, auc


def encoded(train, **columns):
    table = read_table(pl.DataFrame(columns))
    return encode_features(table, list(columns), np.arange(train))


def test_rare_and_unseen_values_share_a_code_and_missing_is_a_value():
    features = encoded(5, colour=["red", "red", None, None, "blue", "green", "green", "red"])
    assert features.codes[:, 0].tolist() == [2, 2, 1, 1, RARE, RARE, RARE, 2]
    assert features.sizes == (3,)


def test_numbers_are_scaled_by_training_rows_and_outliers_are_tamed():
    values = stream(0, "numbers").normal(50, 5, 1000).tolist()
    plain, wild = (encoded(1000, x=[*values, last]).numbers[:, 0] for last in (50.0, 1e12))
    assert (plain[:-1] == wild[:-1]).all()
    assert (plain.mean(), plain.std()) == pytest.approx((0, 1), abs=0.1)
    assert 3 < wild[-1] < 30


def test_whole_numbers_that_name_things_are_categories():
    rows = np.arange(1000)
    columns = {"shop_id": rows % 50 * 977, "age": 18 + rows % 60, "floor": rows % 4}
    table = read_table(pl.DataFrame({**columns, "member": rows % 400, "row": rows}))
    features = encode_features(table, table.frame.columns, rows)
    assert features.numeric == ("age",)
    assert list(map(str, encoding_findings(table, features))) == [
        "Numbers read as categories: shop_id, floor, member.",
        "Of no use, as no value recurs: row.",
    ]


def test_many_classes_need_a_positive_one():
    table = read_table(pl.DataFrame({"word": ["a", "b", "c"], "number": [1, 2, 3], "one": [1] * 3}))
    assert read_target(table, "word", "b").values.tolist() == [0, 1, 0]
    assert read_target(table, "number", 3).values.tolist() == [0, 0, 1]
    assert read_target(table, "number", None).positive is None
    for label, positive, message in [
        ("word", None, "--positive 'a'"),
        ("word", "d", "Choose from a, b, c"),
        ("one", None, "every label is '1'"),
    ]:
        with pytest.raises(ColgameError, match=message):
            read_target(table, label, positive)


def test_scores_agree_with_scikit_learn():
    generator = stream(0, "scores")
    labels, predicted = generator.integers(2, size=200), generator.integers(1, 10, size=200) / 10
    assert auc(labels, predicted) == pytest.approx(metrics.roc_auc_score(labels, predicted))
    assert LOG_LOSS(labels, predicted) == pytest.approx(metrics.log_loss(labels, predicted))
    assert RMSE(labels, predicted) ** 2 == pytest.approx(
        metrics.brier_score_loss(labels, predicted)
    )
    assert math.isnan(auc(np.ones(3), np.arange(3.0)))
