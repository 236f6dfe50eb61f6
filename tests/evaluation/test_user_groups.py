"""Intervals clustered by user, against closed forms and planted populations."""

import numpy as np
import pytest

from colgame.common.intervals import sampling_error, t_quantile
from colgame.common.streams import stream
from colgame.evaluation.metrics import MAE, RMSE, Scores
from colgame.evaluation.user_groups import paired_gain, with_variants


def test_one_score_a_user_gives_students_interval():
    users, errors = np.arange(200), stream(0, "errors").random(200)
    found = paired_gain(MAE, Scores(np.ones(200), users), Scores(errors, users))
    assert found.mean == pytest.approx(1 - errors.mean())
    margin = t_quantile(200) * errors.std(ddof=1) / np.sqrt(200)
    assert found.high - found.mean == pytest.approx(margin, rel=0.01)


def test_a_users_rows_count_as_one_piece_of_evidence():
    users, errors = np.arange(100), stream(0, "errors").random(100)
    once = paired_gain(RMSE, Scores(np.ones(100), users), Scores(errors, users))
    users, errors = np.repeat(users, 25), np.repeat(errors, 25)
    often = paired_gain(RMSE, Scores(np.ones(2500), users), Scores(errors, users))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_a_single_user_is_judged_by_rows():
    errors, user = stream(0, "errors").random(50), np.zeros(50, int)
    found = paired_gain(MAE, Scores(np.ones(50), user), Scores(errors, user))
    assert found.high - found.mean == pytest.approx(2 * errors.std() / np.sqrt(50), rel=0.05)


def test_the_components_keep_the_correlation_between_figures():
    users, errors = np.arange(640), stream(0, "errors").random(640)
    figures = with_variants(Scores(errors, users))
    [component] = sampling_error(np.stack([figures, 3 * figures + 1], axis=1)[None]).components
    assert component[1] == pytest.approx(3 * component[0])
