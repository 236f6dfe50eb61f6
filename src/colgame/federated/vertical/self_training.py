"""Self-training, the baseline of VFL-MPD for using aligned rows that have no label.

A SplitNN scores those rows, a new one learns the scores, and is then fine-tuned on true labels.
"""

from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.local import or_local
from colgame.federated.vertical.model import Predictor, fitted
from colgame.federated.vertical.splitnn import SplitNetwork, splitnn


def self_training(bench: Bench) -> Predictor:
    active, teacher = bench.active, bench.once(splitnn)
    unlabelled = active.aligned(active.unlabelled)
    student = SplitNetwork(bench)
    student.targets = active.labels.index_put((unlabelled,), teacher(unlabelled).sigmoid())
    fitted(student, unlabelled, teacher.setting)
    return or_local(bench, fitted(student, active.aligned(active.labelled), teacher.setting))
