from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colgame.recsys.private.dp_als import train_dp_als
from colgame.recsys.private.dp_als_sender import MESSAGES, SWEEPS, AlsSender
from colgame.recsys.private.item_table import Contribution
from tests.privacy.tools import Scaled, overhear, public, random_rows, rows_of

pytestmark = pytest.mark.slow

USERS, ITEMS = 12, 30
ROWS = random_rows(np.random.default_rng(0), USERS - 1, ITEMS, 150)
PUBLIC = public(USERS, ITEMS)


def messages(rows, table, mean, rng, noise=1.0):
    sender = AlsSender(Contribution(rows, noise, rng), PUBLIC.catalogue)
    sent = sender.mean(), sender.counts(), *sender.equations(table, mean)
    return dict(zip(MESSAGES, sent, strict=True))


@given(
    values=st.lists(st.sampled_from([1, 2, 5]), min_size=1, max_size=ITEMS),
    size=st.sampled_from([0, 0.3, 3, 30]),
    mean=st.floats(1, 5),
    seed=st.integers(0, 100),
)
def test_one_user_moves_no_message_beyond_its_sensitivity(values, size, mean, seed):
    table = size * np.random.default_rng(seed).standard_normal((ITEMS, 4), np.float32)
    with_user = rows_of(
        [*ROWS.users, *[USERS - 1] * len(values)],
        [*ROWS.items, *range(len(values))],
        [*ROWS.values, *values],
    )
    before, after = (messages(rows, table, mean, Scaled(0)) for rows in (ROWS, with_user))
    for name, (sensitivity, _) in MESSAGES.items():
        assert np.linalg.norm(after[name] - before[name]) <= sensitivity * (1 + 1e-4)


def test_the_noise_on_all_messages_of_a_training_adds_up_to_the_budget(monkeypatch):
    heard = overhear(monkeypatch, AlsSender, "_noised")
    train_dp_als([Contribution(ROWS, 2.0, Scaled(1))], PUBLIC, 3)
    sent = Counter(str(arguments[0]) for _, arguments, _ in heard)
    assert sent == {"mean": 1, "counts": 1, "matrices": SWEEPS, "vectors": SWEEPS}

    nobody, table = rows_of([], [], []), np.zeros((ITEMS, 4), np.float32)
    pure_noise = [messages(nobody, table, 3.0, Scaled(1, seed), 2.0) for seed in range(300)]
    spent = sum(
        sent[name] * sensitivity**2 / np.var([one[name] for one in pure_noise])
        for name, (sensitivity, _) in MESSAGES.items()
    )
    assert spent == pytest.approx(1 / 2.0**2, rel=0.02)


def test_an_unprotected_party_sends_its_plain_sums():
    sent = messages(ROWS, np.zeros((ITEMS, 4), np.float32), 3.0, Scaled(1), noise=0.0)
    assert sent["mean"] == pytest.approx([len(ROWS), (ROWS.values - 3).sum() / 2])
    assert np.array_equal(sent["counts"], np.bincount(ROWS.items, minlength=ITEMS))
    assert sent["matrices"][:, 0, 0] / sent["counts"] == pytest.approx(0.7**2)


def test_the_release_depends_on_the_ratings_only_through_the_messages(monkeypatch):
    def train(rows):
        return train_dp_als([Contribution(rows, 0.05, Scaled(1))], PUBLIC, 3)

    heard = overhear(monkeypatch, AlsSender, "_noised")
    real, replayed = train(ROWS), iter(heard)
    monkeypatch.setattr(AlsSender, "_noised", lambda *_: next(replayed)[2])
    np.testing.assert_equal(vars(train(rows_of([], [], []))), vars(real))
