"""Self-training, the baseline of VFL-MPD for using aligned rows that have no label.

Zero fill scores those rows, a new network learns the scores, and is then fine-tuned on true labels.
A student of all the scores mostly copies its teacher, so the surer half is tried as well.
"""

from dataclasses import replace

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import VerticalFit, fitted
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.splitnn import SplitNetwork, best_variant, zero_fill

SHARES = (1.0, 0.5)


def self_training(federation: Federation) -> VerticalFit[SplitNetwork]:
    active, teacher = federation.active, federation.once(zero_fill)
    unlabelled = active.aligned(active.unlabelled)
    if not len(unlabelled):
        return teacher
    logits = teacher(unlabelled)
    targets = active.labels.index_put((unlabelled,), logits.sigmoid())
    surest_first = unlabelled[(logits - logits.median()).abs().argsort(descending=True)]

    def taught(setting: AdamSetting, share: float) -> VerticalFit[SplitNetwork]:
        student = SplitNetwork(federation)
        student.targets = targets
        rows = surest_first[: max(1, round(share * len(unlabelled)))]
        return fitted(student, rows, setting)

    student = best_variant(federation, taught, SHARES).model
    student.targets = active.labels
    # The bottoms move slowly, or they would forget what only the unlabelled rows showed.
    return fitted(student, active.labelled, replace(teacher.setting, bottom_pace=0.1))
