"""Joint privileged learning (JPL, arXiv 2209.15635): serve every user from xA alone.

A zero-fill teacher is trained and frozen, and B sends its final hB once. The student encodes
e = fS(xA) and has two heads, whose mean logit is the prediction:

    local       zL = gA(e)
    federated   zF = gT([fT(xA); u]),  where u = fAB(e) imitates hB and gT, fT are the teacher's

An auxiliary head zB = gB(u) serves training only. Beside the local head's cross-entropy the loss
has logit imitation, feature imitation and rank alignment, each a function below.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import normalize

from colgame.federated.vertical.alone import LocalNetwork, head_start
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import VerticalFit, fitted
from colgame.federated.vertical.loop import AdamSetting, draw, evaluate
from colgame.federated.vertical.networks import HIDDEN, WIDTH, DenseTop, perceptron
from colgame.federated.vertical.splitnn import SplitNetwork, best_variant, zero_fill

_PAIRWISE_ROWS = 96  # the pairwise terms are quadratic, so they see a sample of each batch


@dataclass(frozen=True)
class Weights:
    logit: float
    feature: float
    rank: float


WEIGHTS = (Weights(1.0, 1.0, 0.1), Weights(1.0, 0.1, 0.01))


class Heads(NamedTuple):
    """What the student makes of some rows."""

    local: Tensor  # zL
    federated: Tensor  # zF
    imitated: Tensor  # u
    anchor: Tensor  # fT(xA)
    start: Tensor  # the head start, which both logits include


class Student(LocalNetwork):
    def __init__(
        self, federation: Federation, teacher: SplitNetwork, sent: Tensor, weights: Weights
    ) -> None:
        super().__init__(federation, federation.once(head_start))
        self.imitator = perceptron(WIDTH, HIDDEN, WIDTH)
        self.auxiliary = DenseTop(0)
        self.teacher_top = deepcopy(teacher.top).requires_grad_(False)
        self.anchors = evaluate(teacher.own_embedding, torch.arange(len(self.targets)))
        self.sent = sent
        self.weights = weights
        self.taught = self.active.aligned(self.active.labelled)

    def heads(self, rows: Tensor) -> Heads:
        encoded, anchor, start = self.own_embedding(rows), self.anchors[rows], self.start[rows]
        imitated = self.imitator(encoded)
        federated = start + self.teacher_top(anchor, imitated)
        return Heads(start + self.top(encoded), federated, imitated, anchor, start)

    def forward(self, rows: Tensor) -> Tensor:
        heads = self.heads(rows)
        return (heads.local + heads.federated) / 2

    def loss(self, rows: Tensor) -> Tensor:
        """``rows`` come from all labelled rows; a small aligned batch is drawn to go with them."""
        taught = draw(self.taught, min(len(rows), _PAIRWISE_ROWS))
        both = self.heads(torch.cat([rows, taught]))
        batch, aligned = (Heads(*(part[span] for part in both)) for span in _spans(len(rows)))
        places = (~self.active.is_aligned(rows)).nonzero().squeeze(1)[:_PAIRWISE_ROWS]
        unaligned = Heads(*(part[places] for part in batch))
        labels, real = self.targets[rows], self.sent[taught]

        logit = cross_entropy(batch.federated, labels)
        logit = logit + cross_entropy(self.auxiliary(batch.imitated), labels)
        logit = logit + self.logit_imitation(aligned, real, self.targets[taught])
        feature = aligned_feature_loss(aligned.imitated, real)
        rank = rank_loss(aligned.local, aligned.federated, self.targets[taught])
        if len(places):
            feature = feature + unaligned_feature_loss(unaligned, aligned.anchor, real)
            rank = rank + rank_loss(unaligned.federated, unaligned.local, labels[places])
        weights = self.weights
        extra = weights.logit * logit + weights.feature * feature + weights.rank * rank
        return cross_entropy(batch.local, labels) + extra

    def logit_imitation(self, heads: Heads, real: Tensor, labels: Tensor) -> Tensor:
        """Both heads should say of u what they say of the real hB, which also teaches gB."""
        teacher, auxiliary = (
            heads.start + self.teacher_top(heads.anchor, real),
            self.auxiliary(real),
        )
        return (
            cross_entropy(heads.federated, teacher.sigmoid())
            + cross_entropy(self.auxiliary(heads.imitated), auxiliary.detach().sigmoid())
            + cross_entropy(auxiliary, labels)
        )


def aligned_feature_loss(imitated: Tensor, real: Tensor) -> Tensor:
    """With C = cos(U, HB) - cos(HB, HB): the mean of C_ii^2 plus the mean of the other C_ij^2."""
    count, real = len(real), normalize(real)
    squares = ((normalize(imitated) - real) @ real.T).square()
    diagonal = squares.trace()
    return diagonal / count + (squares.sum() - diagonal) / max(1, count * (count - 1))


def unaligned_feature_loss(unaligned: Heads, anchors: Tensor, real: Tensor) -> Tensor:
    """An unaligned row should resemble the aligned ones in B's space as it does in A's."""
    in_a = normalize(unaligned.anchor) @ normalize(anchors).T
    in_b = normalize(unaligned.imitated) @ normalize(real).T
    return (in_a - in_b).square().mean()


def rank_loss(follower: Tensor, leader: Tensor, labels: Tensor) -> Tensor:
    """Order rows of one class as ``leader`` does, and put positives above negatives.

    With R_ij = sigmoid(z_i - z_j) cut into blocks by label, and Frobenius norms:
    |R++ - lead++| / |lead++| + |R-- - lead--| / |lead--| - |R+-| / sqrt(size of R+-).
    A numeric label counts as positive above the batch's mean.
    """
    positive, leader = labels > labels.mean(), leader.detach()
    above, below = follower[positive], follower[~positive]
    total = follower.new_zeros(())
    for scores, lead in ((above, leader[positive]), (below, leader[~positive])):
        if len(scores):
            wanted = _order(lead, lead)
            total = total + (_order(scores, scores) - wanted).norm() / wanted.norm()
    if len(above) and len(below):
        across = _order(above, below)
        total = total - across.norm() / across.numel() ** 0.5
    return total


def jpl(federation: Federation) -> VerticalFit[Student]:
    active, teacher = federation.active, federation.once(zero_fill)
    taught = active.aligned(active.labelled)
    sent = torch.zeros(len(active.labels), WIDTH)
    sent[taught] = evaluate(teacher.model.partner_embedding, taught)

    def fit(setting: AdamSetting, weights: Weights) -> VerticalFit[Student]:
        student = Student(federation, teacher.model, sent, weights)
        return fitted(student, active.labelled, setting)

    return best_variant(federation, fit, WEIGHTS)


def _order(first: Tensor, second: Tensor) -> Tensor:
    return (first[:, None] - second).sigmoid()


def _spans(cut: int) -> tuple[slice, slice]:
    return slice(cut), slice(cut, None)
