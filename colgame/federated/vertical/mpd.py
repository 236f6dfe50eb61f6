"""VFL-MPD (arXiv 2205.15987): pre-train by matched pair detection, which needs no label.

A SplitNN learns to tell whether xA and xB describe the same user. With one negative a row,

    L = -mean_i [ ln sigmoid(g0([hA_i; hB_i])) + ln sigmoid(-g0([hA_j; hB_i])) ]

where j is another row of the batch. The best logit is the pointwise mutual information of xA and
xB, so the bottoms keep what the two sides have in common. They then start the task's network.
"""

from torch import Tensor
from torch.nn.functional import softplus

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import VerticalFit, fitted
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.networks import HIDDEN, DenseTop
from colgame.federated.vertical.splitnn import SplitNetwork, fine_tuned

_SETTING = AdamSetting(rate=0.01, penalty=0.1, epochs=15)


class PairDetector(SplitNetwork):
    def __init__(self, federation: Federation) -> None:
        super().__init__(federation)
        self.top = DenseTop(1, HIDDEN)
        self.validation = self.active.aligned(self.validation)

    def loss(self, rows: Tensor) -> Tensor:
        own, partner = self.own_embedding(rows), self.partner_embedding(rows)
        others = own.roll(len(rows) // 2, 0)
        return (softplus(-self.top(own, partner)) + softplus(self.top(others, partner))).mean() / 2

    def error(self) -> float:
        """The held-out matching loss: ln 2 where the two sides are independent."""
        return float(self.loss(self.validation))


def pair_detector(federation: Federation) -> tuple[PairDetector, float]:
    """The pre-trained network and its held-out matching loss."""
    detector = PairDetector(federation)
    rows = federation.active.aligned(federation.active.train)
    return detector, fitted(detector, rows, _SETTING).error


def mpd(federation: Federation) -> VerticalFit[SplitNetwork]:
    detector, _ = federation.once(pair_detector)
    return fine_tuned(federation, detector.bottom, detector.partner_bottom)
