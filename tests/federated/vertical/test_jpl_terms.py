"""Each of JPL's loss terms by itself: what minimises it, and how it enters the student's loss."""

import pytest
import torch
from torch.nn.functional import normalize

from colgame.federated.vertical import jpl
from colgame.federated.vertical.networks import WIDTH
from colgame.federated.vertical.runs import prepare
from colgame.federated.vertical.splitnn import SplitNetwork
from tests.federated.vertical.planted import telling_partner


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def minimiser(loss, *shape):
    point = torch.randn(shape, requires_grad=True)
    optimiser = torch.optim.Adam([point], 0.3, betas=(0.8, 0.9))
    for _ in range(300):
        optimiser.zero_grad()
        loss(point).backward()
        optimiser.step()
        optimiser.param_groups[0]["lr"] *= 0.985
    return point.detach()


def student_of(weights):
    federation = prepare(telling_partner()).federation
    sent = torch.randn(len(federation.active.labels), WIDTH)
    return jpl.Student(federation, SplitNetwork(federation), sent, weights)


def assert_near(found, expected):
    torch.testing.assert_close(found, expected, atol=0.05, rtol=0)


def test_aligned_feature_imitation_is_least_in_the_direction_of_the_real_embedding():
    real = torch.randn(20, 3)
    found = minimiser(lambda imitated: jpl.aligned_feature_loss(imitated, real), 20, 3)
    assert_near(normalize(found), normalize(real))


def test_unaligned_feature_imitation_is_least_where_the_partner_would_put_the_row():
    anchors, own, turn = torch.randn(20, 3), torch.randn(5, 3), torch.linalg.qr(torch.randn(3, 3)).Q

    def loss(imitated):
        heads = jpl.Heads(None, None, imitated, own, None)
        return jpl.unaligned_feature_loss(heads, anchors, anchors @ turn)

    assert_near(normalize(minimiser(loss, 5, 3)), normalize(own @ turn))


def test_rank_alignment_is_least_with_the_leaders_gaps_in_a_class_and_positives_on_top():
    labels, leader = torch.arange(12.0) % 2, torch.randn(12)
    found = minimiser(lambda follower: jpl.rank_loss(follower, leader - 5 * labels, labels), 12)
    for members in (labels == 0, labels == 1):
        shifts = (found - leader)[members]
        assert_near(shifts, shifts.mean().expand(6))
    assert found[labels == 1].min() > found[labels == 0].max()


@pytest.mark.slow
def test_logit_imitation_is_least_where_both_heads_say_what_they_say_of_the_real_embedding():
    student = student_of(jpl.Weights(1, 0, 0))
    anchor, real = 0.3 * torch.randn(2, 10, WIDTH)

    def loss(imitated):
        heads = jpl.Heads(None, student.teacher_top(anchor, imitated), imitated, anchor, 0)
        return student.logit_imitation(heads, real, torch.ones(10))

    found = minimiser(loss, 10, WIDTH)
    assert_near(student.teacher_top(anchor, found), student.teacher_top(anchor, real))
    assert_near(student.auxiliary(found), student.auxiliary(real))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("term", "weight"),
    [
        ("Student.logit_imitation", 2),
        ("aligned_feature_loss", 3),
        ("unaligned_feature_loss", 3),
        ("rank_loss", 5 + 5),  # once for the aligned rows and once for the others
    ],
)
def test_each_term_counts_by_its_weight(term, weight, monkeypatch):
    student = student_of(jpl.Weights(logit=2, feature=3, rank=5))

    def loss_at(value):
        monkeypatch.setattr(f"{jpl.__name__}.{term}", lambda *_: value)
        torch.manual_seed(0)
        return student.loss(student.active.labelled).item()

    assert loss_at(1.0) - loss_at(0.0) == pytest.approx(weight, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("with_unaligned", [False, True])
def test_rank_alignment_moves_the_federated_head_on_unaligned_rows_only(with_unaligned):
    student = student_of(jpl.Weights(0, 0, 1))
    rows = student.active.labelled if with_unaligned else student.taught
    student.loss(rows).backward()
    assert any(weight.grad.any() for weight in student.imitator.parameters()) == with_unaligned
