"""Federated privileged distillation (FPD; SplitKD in arXiv 2205.15987).

A student that reads xA alone learns from the labels and from a federated teacher, so serving needs
no partner. On an aligned row the loss is a BCE(y, p) + (1 - a) KL(teacher || p), which up to a
constant is the cross-entropy against a y + (1 - a) teacher. Without a label, a is 0.
"""

from dataclasses import replace

from torch import nn

from colgame.federated.vertical.alone import LocalNetwork, head_start
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor, VerticalFit, fitted
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.mpd import mpd, pair_detector
from colgame.federated.vertical.splitnn import best_variant, zero_fill

LABEL_WEIGHTS = (0.5, 0.1)


def fpd(federation: Federation) -> VerticalFit[LocalNetwork]:
    return _distilled(federation, federation.once(zero_fill), None)


def mpd_fpd(federation: Federation) -> VerticalFit[LocalNetwork]:
    """The teacher is VFL-MPD, and the student starts from A's pre-trained bottom."""
    detector, _ = federation.once(pair_detector)
    return _distilled(federation, federation.once(mpd), detector.bottom)


def _distilled(
    federation: Federation, teacher: Predictor, bottom: nn.Module | None
) -> VerticalFit[LocalNetwork]:
    active, footing = federation.active, federation.once(head_start)
    taught = active.aligned(active.train)
    soft, hard = teacher(taught).sigmoid(), active.labels[taught]
    hard = hard.where(~hard.isnan(), soft)

    def fit(setting: AdamSetting, label_weight: float) -> VerticalFit[LocalNetwork]:
        student = LocalNetwork(federation, footing)
        if bottom is not None:
            student.bottom.load_state_dict(bottom.state_dict())
        student.targets = active.labels.index_put((taught,), soft.lerp(hard, label_weight))
        rows = active.train[~student.targets[active.train].isnan()]
        # The teacher's targets are far less noisy than labels, and so need less of a penalty.
        return fitted(student, rows, replace(setting, penalty=label_weight * setting.penalty))

    return best_variant(federation, fit, LABEL_WEIGHTS)
