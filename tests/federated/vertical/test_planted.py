"""What each method's key part gains where its idea applies, and that the gain goes with it."""

import math
from functools import cache

import numpy as np
import pytest
import torch

from colgame.federated.vertical import (
    autoencoder,
    completion,
    distillation,
    fedmix,
    jpl,
    mpd,
    refer,
    self_training,
    splitnn,
)
from colgame.federated.vertical.alone import local
from colgame.federated.vertical.fedmix import LabelledRows, seasoned
from colgame.federated.vertical.fitting import VerticalFit
from colgame.federated.vertical.loop import draw
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.networks import DENSE
from colgame.federated.vertical.parties import FeatureTensors
from colgame.federated.vertical.problem import with_shuffled_partner
from colgame.federated.vertical.runs import FederatedTrial, predictions, prepare
from colgame.federated.vertical.trial import group_scores
from tests.federated.vertical import planted

pytestmark = pytest.mark.slow

ALL, UNALIGNED = 0, 2
IMITATIONS = ("Student.logit_imitation", "aligned_feature_loss")
NO_ROWS = LabelledRows(torch.zeros(0, dtype=torch.int64), torch.zeros(0))


@cache
def repeat_of(build, **options):
    return prepare(build(**options))


def scores(repeat, name):
    """Of the method itself, which may not fall back here."""
    predict = repeat.federation.once(METHODS[name].load())
    return group_scores(repeat.trial, predictions(repeat.trial, predict, repeat.trial.test))


def error(repeat, name, users=ALL):
    return scores(repeat, name)[0][users, 0]


def gain(repeat, name, baseline):
    return 1 - error(repeat, name) / error(repeat, baseline)


def again(repeat, *, keeping, problem=None):
    """A federation that has forgotten all but the baseline."""
    return FederatedTrial(
        repeat.trial, repeat.federation.varied(problem or repeat.trial.problem, keeping=keeping)
    )


def unfitted(network, _, setting):
    return VerticalFit(network, setting, 0.0)


def shuffled(repeat):
    problem = with_shuffled_partner(repeat.trial.problem, np.random.default_rng(0))
    return again(repeat, keeping=local, problem=problem)


@pytest.mark.parametrize("name", ["splitnn", "zero-fill", "centralised"])
def test_baselines_gain_from_the_partners_features(name):
    repeat = repeat_of(planted.revealing_partner)
    assert gain(repeat, name, "local") > 0.1
    assert gain(shuffled(repeat), name, "local") < 0.02


@pytest.mark.parametrize("name", ["zero-fill", "completion"])
def test_filling_gains_from_unaligned_rows(name):
    repeat = repeat_of(planted.scarce_overlap)
    assert gain(repeat, name, "splitnn") > 0.15
    problem = planted.without_labels(repeat.trial, repeat.trial.problem.train[60:]).problem
    assert gain(again(repeat, keeping=splitnn.splitnn, problem=problem), name, "splitnn") < 0.08


def test_completion_gains_from_its_trained_generator(monkeypatch):
    repeat = repeat_of(planted.predictable_partner)
    filled = error(repeat, "zero-fill", UNALIGNED)
    assert error(repeat, "completion", UNALIGNED) < 0.5 * filled
    monkeypatch.setattr(completion, "_GENERATOR_STEPS", 0)
    assert error(again(repeat, keeping=splitnn.zero_fill), "completion", UNALIGNED) > 0.95 * filled


def test_fedmix_gains_from_unaligned_rows_and_not_from_mixup_alone(monkeypatch):
    """It does not beat zero fill here, which has the label holder's unaligned rows too."""
    repeat = repeat_of(planted.scarce_overlap)
    full = error(repeat, "fedmix")
    monkeypatch.setattr(fedmix, "labelled_unaligned", lambda _: (NO_ROWS, NO_ROWS))
    monkeypatch.setattr(fedmix, "seasoned", lambda *_: (NO_ROWS, NO_ROWS))
    mixup = error(again(repeat, keeping=splitnn.zero_fill), "fedmix")
    assert full < 0.9 * mixup
    assert full < error(repeat, "splitnn") < mixup


def test_fedmix_gains_from_seasoning(monkeypatch):
    repeat = repeat_of(planted.words_of_a_class)
    # Mixing can help by itself, so the baseline may mix too.
    with monkeypatch.context() as patch:
        patch.setattr(fedmix, "seasoned", lambda *_: (NO_ROWS, NO_ROWS))
        unseasoned = error(again(repeat, keeping=splitnn.zero_fill), "fedmix")
    baseline = min(unseasoned, error(repeat, "splitnn"))
    assert error(repeat, "fedmix") < 0.5 * baseline
    problem = planted.with_unrelated_columns(repeat.trial).problem
    assert error(again(repeat, keeping=splitnn.splitnn, problem=problem), "fedmix") > 0.8 * baseline


def test_seasoning_labels_rows_rightly_where_the_printed_rule_would_not():
    repeat = repeat_of(planted.common_cause)
    active, truth = repeat.federation.active, torch.as_tensor(repeat.trial.truth)
    network, rows = repeat.federation.once(mpd.mpd).model, active.unlabelled
    for pool in repeat.federation.seeded(
        seasoned, network, rows, active.links[rows], network.volume.item()
    ):
        assert len(pool.rows) == len(rows) // 2
        assert (pool.labels.round() == truth[pool.rows]).float().mean() > 0.9

    samples = repeat.federation.seeded(draw, active.labelled, len(rows))
    with torch.no_grad():
        logits = network.volume * network.top(
            network.own_embedding(rows), network.partner_embedding(samples)
        )
    accepted = (logits > 0) == truth[samples]
    runner_up = 1 - truth[samples]
    assert (runner_up == truth[rows])[accepted].float().mean() < 0.45


@pytest.mark.parametrize(("name", "fallback"), [("mpd", "zero-fill"), ("mpd-fpd", "fpd")])
def test_mpd_gains_from_matching_pairs(name, fallback):
    repeat = repeat_of(planted.common_cause)
    assert gain(repeat, name, fallback) > 0.25
    assert 1 - error(mismatched_pairs(), name) / error(repeat, fallback) < 0.12


def test_the_student_of_mpd_starts_from_its_pre_trained_bottom(monkeypatch):
    """Its gain above does not show this: the teacher's scores are enough for that."""
    federation = again(repeat_of(planted.common_cause), keeping=mpd.mpd).federation
    monkeypatch.setattr(distillation, "fitted", unfitted)
    student = federation.once(distillation.mpd_fpd).model
    detector, _ = federation.once(mpd.pair_detector)
    torch.testing.assert_close(student.bottom.state_dict(), detector.bottom.state_dict())


@cache
def mismatched_pairs():
    """Every row without a label is linked to somebody else's."""
    trial = planted.common_cause()
    unlabelled, links = trial.problem.train[60:], trial.problem.links.copy()
    links[unlabelled] = np.roll(links[unlabelled], 1)
    return prepare(planted.changed(trial, links=links))


def test_mpd_finds_nothing_where_the_sides_are_independent():
    _, related = repeat_of(planted.common_cause).federation.once(mpd.pair_detector)
    repeat = repeat_of(planted.common_cause, independent=True)
    assert related < 0.5
    assert repeat.federation.once(mpd.pair_detector)[1] == pytest.approx(math.log(2), abs=0.01)
    assert gain(repeat, "mpd", "zero-fill") < 0.03


def test_self_training_gains_from_rows_without_a_label(monkeypatch):
    repeat = repeat_of(planted.two_views)
    assert gain(repeat, "self-training", "zero-fill") > 0.4
    monkeypatch.setattr(self_training, "SHARES", (0.0,))
    assert gain(again(repeat, keeping=splitnn.zero_fill), "self-training", "zero-fill") < 0.1


def test_distillation_gains_from_its_teacher(monkeypatch):
    repeat = repeat_of(planted.revealing_partner)
    assert gain(repeat, "fpd", "local") > 0.08
    monkeypatch.setattr(distillation, "LABEL_WEIGHTS", (1.0,))
    assert gain(again(repeat, keeping=splitnn.zero_fill), "fpd", "local") < 0.01


def test_jpl_gains_from_imitating_the_partner(monkeypatch):
    repeat = repeat_of(planted.revealing_partner)
    assert gain(repeat, "jpl", "local") > 0.05
    assert gain(shuffled(repeat), "jpl", "local") < 0.02
    monkeypatch.setattr(jpl, "WEIGHTS", (jpl.Weights(0, 0, 0),))
    assert gain(again(repeat, keeping=splitnn.zero_fill), "jpl", "local") < 0.02


@cache
def jpl_auc(*imitations):
    """With only these ways to learn of the partner. Log loss would also reward mere caution."""
    repeat = repeat_of(planted.two_kinds_of_shop)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jpl, "WEIGHTS", (jpl.Weights(logit=1, feature=10, rank=0),))
        for term in set(IMITATIONS) - set(imitations):
            patch.setattr(f"{jpl.__name__}.{term}", lambda *_: 0)
        return scores(again(repeat, keeping=splitnn.zero_fill), "jpl")[1][ALL, 0]


@pytest.mark.parametrize("term", IMITATIONS)
def test_jpl_gains_from_either_imitation_by_itself(term):
    alone = scores(repeat_of(planted.two_kinds_of_shop), "local")[1][ALL, 0]
    assert jpl_auc(term) > alone + 0.015
    assert jpl_auc(term) > jpl_auc() + 0.015


@pytest.mark.parametrize(("known_to", "least"), [("partner", 0.4), ("label holder", 0.08)])
def test_refer_gains_from_cross_party_and_from_local_retrieval(known_to, least, monkeypatch):
    repeat = repeat_of(planted.neighbourhoods, known_to=known_to)
    assert gain(repeat, "refer", "zero-fill") > least

    def strangers(active, pool):
        return draw(pool, 5 * len(active.labels)).view(-1, 5)

    monkeypatch.setattr(refer, "neighbour_records", strangers)
    assert gain(again(repeat, keeping=splitnn.zero_fill), "refer", "zero-fill") < 0.03


def test_the_autoencoder_starts_from_bottoms_that_keep_the_cause_of_many_readings(monkeypatch):
    """No more is claimed: a steady gain in test error from that start was not found."""
    random, count = np.random.default_rng(0), planted.HELD_OUT + 2000
    causes = random.normal(size=(2, count, 1))
    sides = [planted.features(numbers=one + random.normal(size=(count, 200))) for one in causes]
    labels = planted.coin(random, causes.sum(axis=0)[:, 0])
    federation = prepare(planted.trial_of(*sides, labels, labelled=40, aligned=2000)).federation
    monkeypatch.setattr(splitnn, "fitted", unfitted)
    network = federation.once(autoencoder.autoencoder).model

    def along_the_cause(bottom, cause, inputs):
        """The share of the embeddings' variance."""
        embeddings = bottom(inputs).detach().numpy()
        return np.sum(np.cov(cause.T, embeddings.T)[0, 1:] ** 2) / embeddings.var(axis=0).sum()

    torch.manual_seed(0)
    bottoms = network.bottom, network.partner_bottom
    for bottom, cause, inputs in zip(bottoms, causes, map(FeatureTensors.of, sides), strict=True):
        untrained = along_the_cause(DENSE.bottom(inputs.schema), cause, inputs)
        assert along_the_cause(bottom, cause, inputs) > 1.3 * untrained
