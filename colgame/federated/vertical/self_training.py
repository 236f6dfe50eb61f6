"""Self-training, the baseline of VFL-MPD for using aligned rows that have no label.

A SplitNN scores those rows, a new one learns the scores, and is then fine-tuned on true labels.
A student of all the scores mostly copies its teacher, so the surer half is tried as well.
"""

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import (
    Predictor,
    VerticalFit,
    best_of,
    fitted,
    with_tuned_penalty,
)
from colgame.federated.vertical.local import or_local
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.splitnn import SplitNetwork, splitnn

SHARES = (1.0, 0.5)


def self_training(federation: Federation) -> Predictor:
    active, teacher = federation.active, federation.once(splitnn)
    unlabelled = active.aligned(active.unlabelled)
    logits = teacher(unlabelled)
    targets = active.labels.index_put((unlabelled,), logits.sigmoid())
    surest_first = unlabelled[(logits - logits.median()).abs().argsort(descending=True)]

    def taught(share: float) -> VerticalFit[SplitNetwork]:
        rows = surest_first[: max(1, round(share * len(unlabelled)))]

        def fit(setting: AdamSetting) -> VerticalFit[SplitNetwork]:
            student = SplitNetwork(federation)
            student.targets = targets
            return fitted(student, rows, setting)

        return with_tuned_penalty(federation, fit, federation.architecture.start)

    student = best_of(federation, taught, SHARES).model
    return or_local(federation, fitted(student, active.aligned(active.labelled), teacher.setting))
