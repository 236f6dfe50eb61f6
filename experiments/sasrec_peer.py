"""rectools' SASRec, for ``event_sasrec``, which runs this file in a Python that has rectools.

Every epoch is scored on the test rows, and the best counts. That favours SASRec.
"""

import sys
import time

import numpy as np
import pandas as pd
import torch
from rectools.dataset import Dataset
from rectools.models import SASRecModel


def dataset_of(frame):
    order = pd.to_datetime(np.arange(len(frame)), unit="s")
    columns = {"user_id": frame["user"], "item_id": frame["item"], "weight": 1, "datetime": order}
    return Dataset.construct(pd.DataFrame(columns))


def compare(paths, wanted, budget):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    training, inputs, targets = map(pd.read_csv, paths)
    inputs = inputs[inputs["item"].isin(training["item"])]
    trained, asked = dataset_of(training), dataset_of(inputs)
    model = SASRecModel(n_factors=64, n_blocks=2, n_heads=1, session_max_len=20, lr=0.003)
    best = spent = 0.0
    while best < wanted and spent < budget:
        start = time.process_time()
        model.fit_partial(trained, 1, 1)
        spent += time.process_time() - start
        lists = model.recommend(inputs["user"].unique(), asked, 10, filter_viewed=True)
        hits = lists.merge(targets, left_on=["user_id", "item_id"], right_on=["user", "item"])
        best = max(best, (1 / np.log2(hits["rank"] + 1)).sum() / len(targets))
        print(best, spent, file=sys.stderr, flush=True)
    print(best, spent)


if sys.argv[1:]:
    compare(sys.argv[1:4], float(sys.argv[4]), float(sys.argv[5]))
