"""FedMix (ICDE 2024): put each party's unaligned rows to use by mixing them into aligned ones.

For an aligned sample (xA, xB, y) the parties share a weight a ~ Beta(b, b), each picks another row
x' of its own, and feeds a x + (1 - a) x' to its bottom. With dA and dB fields, the target is

    a y + (1 - a) (dA y'A + dB y'B) / (dA + dB)

Under "full at a time" each party picks among all of its labelled rows. Under "one and aligned" one
party, drawn for each sample, picks an unaligned row and the other an aligned one. Once that has
converged, seasoning adds rows without labels to the pools, and training goes on.

With ratings, B's row is a user and has no label of its own, so the target takes A's alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.distributions import Beta
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.federated.vertical.fallback import Guarded
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor, VerticalFit, fitted
from colgame.federated.vertical.loop import AdamSetting, draw, evaluate
from colgame.federated.vertical.networks import Bottom
from colgame.federated.vertical.parties import FeatureTensors
from colgame.federated.vertical.splitnn import SplitNetwork, best_variant, zero_fill

_PARTNERS_A_CLASS = 8
_TYPICAL_ROWS = 512
SHAPES = (1.0, 0.1)  # b: the paper's, and one that leaves most rows nearly as they are
_NEWTON_STEPS = 6


class LabelledRows(NamedTuple):
    """Some of one party's rows, with the labels that A holds for them."""

    rows: Tensor
    labels: Tensor

    def joined(self, other: "LabelledRows") -> "LabelledRows":
        return LabelledRows(
            torch.cat([self.rows, other.rows]), torch.cat([self.labels, other.labels])
        )


@torch.no_grad()
def seasoned(
    network: SplitNetwork, own_rows: Tensor, partner_rows: Tensor, slope: float
) -> tuple[LabelledRows, LabelledRows]:
    """Data seasoning: soft labels for some of A's and of B's unaligned rows that have none.

    The paper pairs such a row with the other party's half of an aligned sample and, if the
    prediction is that sample's class, takes the runner-up class as its label. With two classes that
    is always the opposite one, so the rule labels most rows wrongly. We deviate on purpose:

        margin(row) = mean logit of the row beside class-balanced aligned halves
                      - the same for its party's aligned validation rows

    The half of the rows with the largest margins get the label sigmoid(logit(base rate) + margin).
    The logits are calibrated by ``slope``. A mixer's own logits are timid, and labels made from
    them would teach it to be more timid still.
    """
    active = network.active
    known = active.aligned(active.labelled)
    labels = active.labels[known]
    base = labels.mean()
    classes = (known[labels > base], known[labels <= base])
    halves = torch.cat([draw(rows, _PARTNERS_A_CLASS) for rows in classes if len(rows)])
    own_halves, partner_halves = network.own_embedding(halves), network.partner_embedding(halves)

    def own_logit(rows: Tensor) -> Tensor:
        own = network.own_embedding(rows)
        added = torch.stack([network.top(own, half.expand_as(own)) for half in partner_halves])
        return network.start[rows] + slope * added.mean(0)

    def partner_logit(rows: Tensor) -> Tensor:
        sent = network.passive.embed(network.partner_bottom, rows)
        added = torch.stack([network.top(half.expand_as(sent), sent) for half in own_halves])
        return slope * added.mean(0)

    def accepted(logit: Callable[[Tensor], Tensor], rows: Tensor, typical: Tensor) -> LabelledRows:
        margins = evaluate(logit, rows) - logit(typical).mean()
        surest = margins.abs().topk(len(rows) // 2).indices
        return LabelledRows(rows[surest], (base.logit(1e-3) + margins[surest]).sigmoid())

    # Not training rows: the network knows them by heart, and scores other rows differently.
    typical = draw(network.validation, _TYPICAL_ROWS)
    return (
        accepted(own_logit, own_rows, typical),
        accepted(partner_logit, partner_rows, active.links[typical]),
    )


class Mixer(SplitNetwork):
    """``aligned`` and ``unaligned`` each hold A's pool and B's."""

    def __init__(
        self,
        federation: Federation,
        unaligned: tuple[LabelledRows, LabelledRows],
        *,
        one_party: bool,
        shape: float = 1.0,
    ) -> None:
        super().__init__(federation)
        rows = self.active.aligned(self.active.labelled)
        labels = self.targets[rows]
        self.validation = self.active.aligned(self.validation)
        self.aligned = LabelledRows(rows, labels), LabelledRows(self.active.links[rows], labels)
        self.unaligned = unaligned
        self.one_party = one_party
        own_fields = self.active.inputs.schema.fields
        all_fields = own_fields + self.passive.schema.fields
        self.own_share = 1.0 if self.active.tastes else own_fields / all_fields
        self.shape, self.mean_label = shape, labels.mean()

    def picks(self, count: int) -> list[LabelledRows]:
        """The rows that A and that B mix into ``count`` samples."""
        turn = torch.randint(2, (count,))
        picked = []
        for party, (aligned, unaligned) in enumerate(
            zip(self.aligned, self.unaligned, strict=True)
        ):
            both, first = aligned.joined(unaligned), len(aligned.rows)
            places = torch.randint(len(both.rows), (count,))
            if self.one_party and len(unaligned.rows):
                among_unaligned = torch.randint(first, len(both.rows), (count,))
                places = among_unaligned.where(turn == party, torch.randint(first, (count,)))
            picked.append(LabelledRows(both.rows[places], both.labels[places]))
        return picked

    def weights(self, count: int) -> Tensor:
        """Below b = 1 most are near 0 or 1, and the sample itself gets the larger one."""
        drawn = Beta(self.shape, self.shape).sample([count])
        return drawn if self.shape >= 1 else drawn.maximum(1 - drawn)

    def loss(self, rows: Tensor) -> Tensor:
        weights, (own_picks, partner_picks) = self.weights(len(rows)), self.picks(len(rows))
        own = _mixed(self.bottom, self.inputs, rows, own_picks.rows, weights)
        received = self.passive.answer(
            lambda *request: _mixed(self.partner_bottom, *request),
            self.active.links[rows],
            partner_picks.rows,
            weights,
        )

        def blend(sample: Tensor, own_pick: Tensor, partner_pick: Tensor) -> Tensor:
            return partner_pick.lerp(own_pick, self.own_share).lerp(sample, weights)

        # The head start is mixed as the labels are; of B's pick it knows only the mean.
        chances = self.start[rows].sigmoid(), self.start[own_picks.rows].sigmoid()
        start = blend(*chances, self.mean_label).logit(1e-6)
        logits = start + self.top(own, received)
        target = blend(self.targets[rows], own_picks.labels, partner_picks.labels)
        return cross_entropy(logits, target)

    def calibration(self) -> Tensor:
        """Platt's slope and intercept for what the network adds, from the validation rows.

        Mixed targets pull predictions towards the mean. AUC, the paper's measure, does not
        mind, but log loss and RMSE would.
        """
        rows = self.validation
        added = evaluate(self, rows) - self.start[rows]
        design, line = torch.stack([added, torch.ones_like(added)], 1), torch.zeros(2)
        for _ in range(_NEWTON_STEPS):
            chances = (self.start[rows] + design @ line).sigmoid()
            curvature = design.T * (chances * (1 - chances)) @ design + torch.eye(2)
            slopes = design.T @ (chances - self.active.labels[rows]) + line
            line -= torch.linalg.solve(curvature, slopes)
        return line

    def calibrated(self) -> Predictor:
        slope, intercept = self.calibration()

        def predict(rows: Tensor) -> Tensor:
            logits, start = evaluate(self, rows), self.start[rows]
            return start + slope * (logits - start) + intercept

        return predict

    def error(self) -> float:
        return self.error_of(self.calibrated()(self.validation))


def full_at_a_time(federation: Federation) -> Predictor:
    return _fedmix(federation, one_party=False)


def one_and_aligned(federation: Federation) -> Predictor:
    if federation.problem.aligned.all() and not len(federation.passive.own_rows):
        return federation.once(full_at_a_time)  # there is no unaligned row to pick
    return _fedmix(federation, one_party=True)


def labelled_unaligned(federation: Federation) -> tuple[LabelledRows, LabelledRows]:
    own_rows, disclosed = (
        federation.active.unaligned(federation.active.labelled),
        federation.passive.disclose_labels(),
    )
    known = ~disclosed.isnan()
    own = LabelledRows(own_rows, federation.active.labels[own_rows])
    return own, LabelledRows(federation.passive.own_rows[known], disclosed[known])


def _fedmix(federation: Federation, *, one_party: bool) -> Predictor:
    active = federation.active
    own, partner = labelled_unaligned(federation)
    rows = active.aligned(active.labelled)

    def fit(setting: AdamSetting, shape: float) -> VerticalFit[Mixer]:
        mixer = Mixer(federation, (own, partner), one_party=one_party, shape=shape)
        return fitted(mixer, rows, setting)

    mixed = best_variant(federation, fit, SHAPES)
    mixer = mixed.model

    own_rest = active.unaligned(active.unlabelled)
    partner_rest = federation.passive.own_rows[
        ~torch.isin(federation.passive.own_rows, partner.rows)
    ]
    if len(own_rest) or len(partner_rest):
        slope, _ = mixer.calibration()
        own_extra, partner_extra = seasoned(mixer, own_rest, partner_rest, float(slope))
        mixer.unaligned = own.joined(own_extra), partner.joined(partner_extra)
        mixer.shape = max(SHAPES)  # or the new rows would hardly count
        fitted(mixer, rows, mixed.setting)
    # It learns nothing about unaligned users, so for them it always falls back.
    aligned = torch.as_tensor(federation.problem.aligned)
    return Guarded(mixer.calibrated(), federation.once(zero_fill), aligned, (False, True))


def _mixed(
    bottom: Bottom, inputs: FeatureTensors, rows: Tensor, others: Tensor, weights: Tensor
) -> Tensor:
    first, second = bottom.look_up(inputs[torch.cat([rows, others])]).chunk(2)
    return bottom.layers(second.lerp(first, weights[:, None]))
