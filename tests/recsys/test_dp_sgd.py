import math
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from colgame.recsys.private.dp_sgd import (
    COUNT_PART,
    COUNTING_STEPS,
    SAMPLING,
    SgdSender,
    train_dp_sgd,
)
from colgame.recsys.private.dp_sgd_kernel import BIAS_FEATURE
from colgame.recsys.private.item_table import Contribution
from tests.privacy.tools import Scaled, overhear, public, random_rows, rows_of

USERS, ITEMS = 12, 9
ROWS = random_rows(np.random.default_rng(0), USERS, ITEMS, 80)
TABLE = np.random.default_rng(1).normal(0, 0.4, (USERS + ITEMS, 4)).astype(np.float32)


def scripted(sampled, normals=None):
    """A source that samples the given ratings, and adds the given noise or none."""
    return SimpleNamespace(
        coins=lambda *_: np.array(sampled),
        add_gaussian=lambda sums, deviation: (
            sums if normals is None else sums + deviation * normals
        ),
    )


def opacus_step(batch, offset, *, noise, clip, seed):
    """The table after one step of rate 1, and the norm of each rating's gradient."""
    import torch
    from opacus import GradSampleModule
    from opacus.optimizers import DPOptimizer

    table = torch.nn.Embedding.from_pretrained(torch.tensor(TABLE), freeze=False)
    module = GradSampleModule(table, loss_reduction="sum")
    optimizer = DPOptimizer(
        torch.optim.SGD(module.parameters(), lr=1),
        noise_multiplier=noise,
        max_grad_norm=clip,
        expected_batch_size=None,
        loss_reduction="sum",
        generator=torch.Generator().manual_seed(seed),
    )
    pairs = module(torch.tensor(np.stack([batch.users, USERS + batch.items], axis=1)).long())
    predictions = BIAS_FEATURE * pairs[:, :, 0].sum(1) + pairs[:, :, 1:].prod(1).sum(1)
    ((predictions - torch.tensor(batch.values - 3 - offset)).square().sum() / 2).backward()
    norms = table.weight.grad_sample.flatten(1).norm(dim=1).numpy()
    optimizer.step()
    return table.weight.detach().numpy(), norms


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_one_step_equals_that_of_opacus():
    import torch

    sampled = np.arange(len(ROWS)) % 3 == 0
    normals = torch.randn(TABLE.shape, generator=torch.Generator().manual_seed(7)).numpy()
    sender = SgdSender(
        Contribution(ROWS, 1.3, scripted(sampled, normals)), public(USERS, ITEMS).catalogue
    )
    expected, norms = opacus_step(ROWS.take(sampled), 0.5, noise=1.3, clip=sender.clip, seed=7)
    assert norms.min() < sender.clip < norms.max()
    assert TABLE - sender.gradient(TABLE, 0.5) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_an_unprotected_party_is_neither_clipped_nor_noised():
    sampled = np.ones(len(ROWS), bool)
    sender = SgdSender(
        Contribution(ROWS, 0.0, scripted(sampled, TABLE)), public(USERS, ITEMS).catalogue
    )
    expected, _ = opacus_step(ROWS, 0.0, noise=0, clip=1e9, seed=0)
    assert TABLE - sender.gradient(TABLE, 0.0) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("value", [-40, 1, 3, 5, 90])
@pytest.mark.parametrize("size", [0, 1, 1000])
def test_one_rating_moves_no_message_beyond_its_bound(value, size):
    sender = SgdSender(
        Contribution(rows_of([2], [3], [value]), 2.0, scripted([True])),
        public(USERS, ITEMS).catalogue,
    )
    assert np.linalg.norm(sender.count()) <= 1 + 1e-6
    assert np.linalg.norm(sender.gradient(size * TABLE, 0.3)) <= sender.clip * (1 + 1e-5)


def test_rows_that_nobody_rated_get_the_full_noise():
    sender = SgdSender(
        Contribution(rows_of([], [], []), 2.0, Scaled(1)), public(3000, 3000).catalogue
    )
    gradient = sender.gradient(np.zeros((6000, 4), np.float32), 0.0)
    assert gradient.all()
    assert gradient.std() == pytest.approx(2 * sender.clip, rel=0.02)
    assert sender.count().std() == pytest.approx(2, rel=0.03)


def test_batches_are_poisson_samples_at_the_accounted_rate():
    sender = SgdSender(Contribution(ROWS, 1.0, Scaled(0)), public(USERS, ITEMS).catalogue)
    sizes = np.array([sender.count()[:USERS].sum() / COUNT_PART for _ in range(2000)])
    expected = len(ROWS) * SAMPLING.rate
    assert sizes.mean() == pytest.approx(expected, rel=0.02)
    assert sizes.std() == pytest.approx(math.sqrt(expected * (1 - SAMPLING.rate)), rel=0.06)


def test_training_spends_exactly_the_accounted_steps(monkeypatch):
    heard = overhear(monkeypatch, SgdSender, "count", "gradient")
    train_dp_sgd([Contribution(ROWS, 1.0, Scaled(1))], public(USERS, ITEMS), 3)
    spent = Counter(name for name, _, _ in heard)
    assert spent == {"count": COUNTING_STEPS, "gradient": SAMPLING.steps - COUNTING_STEPS}


def test_the_release_depends_on_the_ratings_only_through_the_messages(monkeypatch):
    def train(rows):
        return train_dp_sgd([Contribution(rows, 0.3, Scaled(1))], public(USERS, ITEMS), 3)

    heard = overhear(monkeypatch, SgdSender, "count", "gradient")
    real, messages = train(ROWS), iter(heard)
    for method in ("count", "gradient"):
        monkeypatch.setattr(SgdSender, method, lambda *_: next(messages)[2])
    np.testing.assert_equal(vars(train(rows_of([], [], []))), vars(real))
