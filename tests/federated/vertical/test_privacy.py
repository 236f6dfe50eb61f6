"""That the mechanisms do what their guarantees assume."""

import math

import numpy as np
import polars as pl
import pytest
import torch

from colgame.curves.guarantee import level_of
from colgame.data.table import Table
from colgame.federated.vertical.protected import protected
from colgame.federated.vertical.runs import prepare
from colgame.privacy import accounting, encoders
from colgame.privacy.vertical import (
    DELTA,
    FIXED_ENCODER,
    LABEL_RESPONSE,
    PRIVATE_ENCODER,
    SCORE_RESPONSE,
    VERTICAL_MECHANISMS,
    WITHHOLDING,
    MechanismAtLevel,
    blind_codes,
    flipped,
)
from tests.federated.vertical.planted import changed, telling_partner

UNPROTECTED = MechanismAtLevel(WITHHOLDING, 0.0)


def served(trial, own, partner, method="zero-fill"):
    draws = np.random.default_rng(0).random((2, len(trial.truth)))
    predict = protected(
        prepare(trial).federation, method, (own, partner), trial.problem.partner.codes, draws
    )
    return predict(torch.as_tensor(trial.test))


@pytest.mark.parametrize(("epsilon", "rate"), [(1, 0.269), (2, 0.119), (4, 0.018)])
def test_labels_flip_at_the_rate_of_their_epsilon(epsilon, rate):
    labels = np.tile([0.0, 1.0], 100_000)
    flips = flipped(labels, level_of(epsilon), np.random.default_rng(0)) != labels
    assert [flips[::2].mean(), flips[1::2].mean()] == pytest.approx([rate, rate], abs=0.004)


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize(
    "partner",
    [
        UNPROTECTED,
        MechanismAtLevel(WITHHOLDING, 0.3),
        MechanismAtLevel(PRIVATE_ENCODER, 0.1),
        MechanismAtLevel(SCORE_RESPONSE, 0.1),
    ],
)
def test_the_partner_sees_nothing_that_depends_on_the_true_labels(partner, messages, monkeypatch):
    trial = telling_partner()
    labels = trial.problem.labels
    monkeypatch.setattr("colgame.federated.vertical.protected.flipped", lambda *_: labels)
    first = served(trial, MechanismAtLevel(LABEL_RESPONSE, 0.3), partner)
    count = len(messages)
    second = served(
        changed(trial, labels=1 - labels), MechanismAtLevel(LABEL_RESPONSE, 0.3), partner
    )
    assert len(messages) == 2 * count > 0
    for (_, one), (_, other) in zip(messages[:count], messages[count:], strict=True):
        assert torch.equal(one, other)
    assert np.corrcoef(first, second)[0, 1] < -0.5  # while the served model does use them


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize("mechanism", [FIXED_ENCODER, PRIVATE_ENCODER])
def test_each_aligned_row_is_released_once(mechanism, messages):
    trial = telling_partner()
    served(trial, UNPROTECTED, MechanismAtLevel(mechanism, 0.1))
    from_partner = [len(content) for kind, content in messages if kind != "label"]
    assert from_partner == [trial.problem.aligned.sum()]


@pytest.mark.usefixtures("brief")
def test_a_row_either_teaches_or_is_scored(messages):
    trial = telling_partner()
    served(trial, UNPROTECTED, MechanismAtLevel(SCORE_RESPONSE, 0.1))
    labels, predictions, scores = (len(content) for _, content in messages)
    assert labels == predictions == trial.problem.aligned.sum() - scores > 0


@pytest.mark.usefixtures("brief")
def test_withheld_users_are_never_asked_about(messages, monkeypatch):
    monkeypatch.setattr("colgame.federated.vertical.fallback.EVIDENCE", -1e9)
    trial, asked = telling_partner(), []
    for level in (0.3, 0.6):
        messages.clear()
        served(trial, UNPROTECTED, MechanismAtLevel(WITHHOLDING, level))
        requests = torch.cat([content for kind, content in messages if kind == "request"])
        asked.append(set(requests.tolist()))
        assert len(asked[-1]) / trial.problem.aligned.sum() == pytest.approx(1 - level, abs=0.08)
    assert asked[1] < asked[0]


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize("method", ["fedmix", "refer", "mpd"])
@pytest.mark.parametrize("mechanism", [WITHHOLDING, LABEL_RESPONSE])
def test_a_partner_that_protects_sends_no_labels_and_no_other_users(method, mechanism, messages):
    trial = telling_partner()
    served(trial, UNPROTECTED, MechanismAtLevel(mechanism, 0.5), method)
    draws = np.random.default_rng(0).random((2, len(trial.truth)))
    kept = trial.problem.links[(draws[1] >= 0.5) | (mechanism is LABEL_RESPONSE)]
    asked = [sent.flatten() for kind, sent in messages if kind == "request"]
    assert np.isin(torch.cat([one for one in asked if not one.is_floating_point()]), kept).all()
    assert "label" not in {kind for kind, _ in messages}


def test_embeddings_are_clipped_and_get_noise_for_a_sensitivity_of_two():
    torch.manual_seed(0)
    sent = encoders.released(
        torch.tensor([[30.0, 40.0]]).expand(50_000, 2), epsilon=4.38, delta=1e-5
    )
    assert sent.mean(0).tolist() == pytest.approx([0.6, 0.8], abs=0.03)
    assert sent.std(0).tolist() == pytest.approx([2, 2], abs=0.03)  # dp-accounting: z = 1


def test_one_row_moves_no_other_rows_fixed_embedding():
    def release(ages, towns):
        table = Table("b", pl.DataFrame({"age": ages, "town": towns}))
        codes = torch.as_tensor(blind_codes(table, ["age", "town"]))
        torch.manual_seed(0)
        return encoders.fixed_release(codes, epsilon=3)

    before = release(["30", "4e300", None], ["Pécs", "nan", "Gent"])
    after = release(["unknown", "4e300", None], ["Aalst", "nan", "Gent"])
    assert (before == after).all(1).tolist() == [False, True, True]


@pytest.mark.slow
@pytest.mark.parametrize("epsilon", [1.0, 30.0])
def test_the_private_encoder_stays_within_its_budget(epsilon, monkeypatch):
    from opacus.accountants import RDPAccountant
    from opacus.optimizers import DPOptimizer

    accountant, step, spent = RDPAccountant(), DPOptimizer.step, {}

    def counted(optimiser):
        accountant.step(noise_multiplier=optimiser.noise_multiplier, sample_rate=0.05)
        step(optimiser)

    monkeypatch.setattr(DPOptimizer, "step", counted)
    monkeypatch.setattr(encoders, "released", lambda logits, **cost: spent.update(cost) or logits)
    torch.manual_seed(0)
    codes = torch.randint(2, (4000, 1))
    logits = encoders.private_release(
        codes, torch.arange(4000), codes[:, 0].float(), epsilon=epsilon
    )
    training = accountant.get_epsilon(accounting.DELTA, alphas=range(2, 200))
    assert 0.9 * epsilon < 2 * training + spent["epsilon"] < 1.001 * epsilon
    assert (1 + math.exp(training)) * accounting.DELTA + spent["delta"] <= DELTA
    assert torch.equal(logits > 0, codes == 1)


def test_an_epsilon_is_claimed_only_where_one_holds():
    for mechanism in VERTICAL_MECHANISMS.values():
        asset = mechanism.guards or "features"
        assert mechanism.guarantee_at(0.0, asset).epsilon == math.inf
        expected = math.inf if mechanism is WITHHOLDING else 3
        assert mechanism.guarantee_at(0.25, asset).epsilon == expected
