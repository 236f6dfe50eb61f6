"""The split, the loop and the loss terms, against direct calculation."""

import math

import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity

from colgame import ColgameError
from colgame.federated.vertical import jpl
from colgame.federated.vertical.alone import local
from colgame.federated.vertical.completion import fit_generator
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fedmix import Mixer, labelled_unaligned
from colgame.federated.vertical.loop import AdamSetting, train
from colgame.federated.vertical.networks import WIDTH
from colgame.federated.vertical.parties import FeatureTensors
from colgame.federated.vertical.refer import attend, neighbour_records
from colgame.federated.vertical.runs import prepare
from colgame.federated.vertical.splitnn import SplitNetwork
from tests.federated.vertical.planted import (
    changed,
    neighbourhoods,
    telling_partner,
    two_kinds_of_shop,
)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture
def federation(brief):
    return prepare(changed(telling_partner(), from_scratch=True)).federation


def test_split_gradients_equal_those_of_the_network_in_one_piece(federation):
    network, rows = SplitNetwork(federation), federation.active.aligned(federation.active.labelled)
    weights = [weight for name, weight in network.named_parameters() if name != "filler"]
    own = network.bottom(federation.active.inputs[rows])
    partner = network.partner_bottom(
        FeatureTensors.of(federation.problem.partner)[federation.active.links[rows]]
    )
    whole = binary_cross_entropy_with_logits(
        network.start[rows] + network.top(own, partner), federation.active.labels[rows]
    )
    expected = torch.autograd.grad(whole, weights)

    network.loss(rows).backward()
    assert all(weight.grad is None for weight in network.partner_bottom.parameters())
    federation.channel.return_gradients()
    for weight, gradient in zip(weights, expected, strict=True):
        assert gradient.any()
        torch.testing.assert_close(weight.grad, gradient)


def test_a_step_costs_an_id_an_embedding_and_a_gradient_for_each_aligned_row(federation):
    rows = federation.active.labelled
    SplitNetwork(federation).loss(rows).backward()
    federation.channel.return_gradients()
    assert federation.channel.bytes_sent == len(federation.active.aligned(rows)) * (
        8 + 2 * 4 * WIDTH
    )


def test_the_loop_keeps_the_weights_that_validate_best():
    line = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(line.weight)
    least = train(
        line,
        torch.arange(100),
        AdamSetting(rate=0.01, penalty=0),
        loss=lambda _: (line.weight - 5).square().sum(),
        error=lambda: abs(line.weight.item() - 0.5),
    )
    assert abs(line.weight.item() - 0.5) == least < 0.05


def test_divergence_is_an_error():
    line = torch.nn.Linear(1, 1)
    with pytest.raises(ColgameError, match="diverged"):
        train(
            line,
            torch.arange(9),
            AdamSetting(rate=0.01, penalty=0),
            loss=lambda _: math.nan * line.weight.sum(),
            error=lambda: abs(line.weight.item()),
        )


def test_feature_imitation_follows_its_formulas():
    imitated, real, anchors, own = torch.randn(4, 5, 3)

    def cosines(first, second):
        return cosine_similarity(first[:, None], second[None], dim=2)

    squares, diagonal = (cosines(imitated, real) - cosines(real, real)) ** 2, torch.eye(5).bool()
    expected = squares[diagonal].mean() + squares[~diagonal].mean()
    torch.testing.assert_close(jpl.aligned_feature_loss(imitated, real), expected)
    torch.testing.assert_close(
        jpl.unaligned_feature_loss(jpl.Heads(None, None, imitated, own, None), anchors, real),
        (cosines(own, anchors) - cosines(imitated, real)).square().mean(),
    )


def test_rank_alignment_wants_the_leaders_order_and_positives_on_top():
    labels, leader = (
        torch.tensor([1.0, 1, 0, 0]),
        torch.tensor([21.0, 20, 1, 0], requires_grad=True),
    )
    assert jpl.rank_loss(leader + 3, leader, labels).item() == pytest.approx(-1)
    assert jpl.rank_loss(leader[[1, 0, 2, 3]], leader, labels) > -0.5
    assert jpl.rank_loss(leader[[2, 3, 0, 1]], leader, labels).item() == pytest.approx(0, abs=1e-6)
    assert jpl.rank_loss(leader, leader, torch.ones(4)) == 0
    assert not jpl.rank_loss(torch.zeros(4), leader, labels).requires_grad


def test_attention_weighs_neighbours_by_the_softmax_of_their_inner_products():
    values = torch.tensor([[[1.0, 0], [0, 1]]])
    mixed = attend(torch.tensor([[math.log(3), 0]]), values)
    torch.testing.assert_close(mixed, torch.tensor([[0.75, 0.25]]))


def test_neighbours_are_other_training_users_from_the_same_cluster():
    trial = neighbourhoods(known_to="partner")
    active, places = prepare(trial).federation.active, trial.problem.features.numbers
    records = neighbour_records(active, active.train).numpy()
    assert np.isin(records, trial.problem.train).all()
    assert (records != np.arange(len(records))[:, None]).all()
    assert (places[records] == places[:, None]).all(axis=2).mean() > 0.95


@pytest.mark.parametrize("one_party", [False, True])
def test_the_mixer_picks_rows_by_its_strategy(federation, one_party):
    pools = labelled_unaligned(federation)
    mixer = Mixer(federation, pools, one_party=one_party)
    own, partner = (
        torch.isin(picked.rows, pool.rows).float()
        for picked, pool in zip(mixer.picks(4000), pools, strict=True)
    )
    shares = [0.5, 0.5] if one_party else [100 / 200, 60 / 160]
    assert [own.mean(), partner.mean()] == pytest.approx(shares, abs=0.03)
    assert bool((own + partner == 1).all()) == one_party


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1.0, 0.01])
def test_the_generator_learns_what_the_partner_would_say(scale):
    cause = torch.randn(1000, 1)
    own, partner = 1 + scale * cause * torch.randn(WIDTH), cause * torch.randn(WIDTH)
    generated = fit_generator(own, partner)(own, torch.randn(1000, 8))
    assert (generated - partner).square().mean() < 0.2 * partner.square().mean()


@pytest.mark.slow
def test_no_seed_kills_a_network_whose_categories_have_few_rows():
    problem = two_kinds_of_shop().problem
    federations = [Federation(problem, seed) for seed in range(5)]
    errors = [one.once(local).error for one in federations]
    assert max(errors) < min(0.68, 1.05 * np.median(errors))
