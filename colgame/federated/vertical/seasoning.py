"""FedMix's data seasoning: pseudo-labels for rows that are neither aligned nor labelled.

The paper pairs such a row with the other party's half of an aligned sample and, if the prediction
is that sample's class, takes the runner-up class as its label. With two classes the runner-up is
always the opposite one, so the rule labels most rows wrongly. This is a deliberate deviation:

    margin(row) = mean logit of the row beside class-balanced aligned halves
                  - the same for its party's aligned validation rows

The half of the rows with the largest margins get the soft label

    sigmoid(logit(base rate) + margin)

The logits are calibrated by ``slope``. A mixer's own logits are timid, and labels made from them
would teach it to be more timid still.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from colgame.federated.vertical.loop import draw, evaluate
from colgame.federated.vertical.splitnn import SplitNetwork

_PARTNERS_A_CLASS = 8
_TYPICAL_ROWS = 512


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
    """The accepted ones among A's and among B's rows without a label."""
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
