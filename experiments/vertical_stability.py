"""How far the worst of 20 seeds falls behind the median, on one split of Frappe's test file.

python -m experiments.vertical_stability

These are single fits at the default setting, with no tuning, head start or fallback to save them.
"""

import numpy as np

from colgame.data.read_table import read_table
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.alone import local_at, no_head_start
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.partnership import Columns, deal_table
from colgame.federated.vertical.runs import errors_when_tested
from colgame.federated.vertical.splitnn import zero_fill_at
from colgame.federated.vertical.trial import table_trial
from experiments.shared import data_file, publish
from experiments.vertical_real import PERSON

SEEDS = 20


def worst_excess(trial, fit):
    errors = []
    for seed in range(SEEDS):
        federation = Federation(trial.problem, seed)
        footing = no_head_start(federation)
        model = federation.seeded(fit, federation, footing, footing.setting)
        errors.append(errors_when_tested(trial, model)[0])
    print(fit.__name__, np.sort(errors).round(4))
    return max(errors) / np.median(errors) - 1


def main():
    table = read_table(data_file("frappe/frappe.test.libfm.gz"))
    parties = deal_table(table, Columns("label"), **PERSON, overlap=0.5, skew=0, seed=0)
    trial = table_trial(parties, 1.0, 0, 0)
    with one_thread():
        alone, split = (worst_excess(trial, fit) for fit in (local_at, zero_fill_at))
    text = (
        f"On Frappe's test file, the worst of {SEEDS} seeds has a log loss {alone:.1%} above the "
        f"median for Local, and {split:.1%} for zero fill."
    )
    publish("evidence/vertical.md", "stability", text)


if __name__ == "__main__":
    main()
