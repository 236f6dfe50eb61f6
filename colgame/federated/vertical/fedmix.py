"""FedMix (ICDE 2024): put each party's unaligned rows to use by mixing them into aligned ones.

For an aligned sample (xA, xB, y) the parties share a weight a ~ Beta(1, 1), each picks another row
x' of its own, and feeds a x + (1 - a) x' to its bottom. With dA and dB fields, the target is

    a y + (1 - a) (dA y'A + dB y'B) / (dA + dB)

Under "full at a time" each party picks among all of its labelled rows. Under "one and aligned" one
party, drawn for each sample, picks an unaligned row and the other an aligned one. Once that has
converged, seasoning adds rows without labels to the pools, and training goes on.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor, fitted, with_tuned_penalty
from colgame.federated.vertical.local import local, or_local
from colgame.federated.vertical.loop import evaluate
from colgame.federated.vertical.networks import Bottom
from colgame.federated.vertical.parties import FeatureTensors
from colgame.federated.vertical.seasoning import LabelledRows, seasoned
from colgame.federated.vertical.splitnn import SplitNetwork

_NEWTON_STEPS = 6


class Mixer(SplitNetwork):
    """``aligned`` and ``unaligned`` each hold A's pool and B's."""

    def __init__(
        self,
        federation: Federation,
        unaligned: tuple[LabelledRows, LabelledRows],
        *,
        one_party: bool,
    ) -> None:
        super().__init__(federation)
        rows = self.active.aligned(self.active.labelled)
        labels = self.targets[rows]
        self.aligned = LabelledRows(rows, labels), LabelledRows(self.active.links[rows], labels)
        self.unaligned = unaligned
        self.one_party = one_party
        own_fields = self.active.inputs.schema.fields
        self.own_share = own_fields / (own_fields + self.passive.schema.fields)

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

    def loss(self, rows: Tensor) -> Tensor:
        weights, (own_picks, partner_picks) = torch.rand(len(rows)), self.picks(len(rows))
        own = _mixed(self.bottom, self.active.inputs, rows, own_picks.rows, weights)
        partner = self.passive.answer(
            lambda *request: _mixed(self.partner_bottom, *request),
            self.active.links[rows],
            partner_picks.rows,
            weights,
        )
        mixed_in = partner_picks.labels.lerp(own_picks.labels, self.own_share)
        return cross_entropy(self.top(own, partner), mixed_in.lerp(self.targets[rows], weights))

    def calibration(self, logits: Tensor) -> Tensor:
        """Platt's slope and intercept for the validation rows' logits.

        Mixed targets pull predictions towards the mean. AUC, the paper's measure, does not
        mind, but log loss and RMSE would.
        """
        design = torch.stack([logits, torch.ones_like(logits)], 1)
        labels, line = self.active.labels[self.validation], torch.zeros(2)
        for _ in range(_NEWTON_STEPS):
            chances = (design @ line).sigmoid()
            curvature = design.T * (chances * (1 - chances)) @ design + torch.eye(2)
            line -= torch.linalg.solve(curvature, design.T @ (chances - labels) + line)
        return line

    def error(self) -> float:
        logits = evaluate(self, self.validation)
        slope, intercept = self.calibration(logits)
        return self.error_of(slope * logits + intercept)


def full_at_a_time(federation: Federation) -> Predictor:
    return _fedmix(federation, one_party=False)


def one_and_aligned(federation: Federation) -> Predictor:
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
    mixed = with_tuned_penalty(
        federation,
        lambda setting: fitted(
            Mixer(federation, (own, partner), one_party=one_party), rows, setting
        ),
        federation.once(local).setting,
    )
    mixer = mixed.model

    own_rest = active.unaligned(active.unlabelled)
    partner_rest = federation.passive.own_rows[
        ~torch.isin(federation.passive.own_rows, partner.rows)
    ]
    if len(own_rest) or len(partner_rest):
        slope, _ = mixer.calibration(evaluate(mixer, mixer.validation))
        own_extra, partner_extra = seasoned(mixer, own_rest, partner_rest, float(slope))
        mixer.unaligned = own.joined(own_extra), partner.joined(partner_extra)
        fitted(mixer, rows, mixed.setting)
    slope, intercept = mixer.calibration(evaluate(mixer, mixer.validation))
    return or_local(federation, lambda asked: slope * evaluate(mixer, asked) + intercept)


def _mixed(
    bottom: Bottom, inputs: FeatureTensors, rows: Tensor, others: Tensor, weights: Tensor
) -> Tensor:
    first, second = bottom.look_up(inputs[torch.cat([rows, others])]).chunk(2)
    return bottom.layers(second.lerp(first, weights[:, None]))
