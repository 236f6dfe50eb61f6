"""What the experiments on dated logs share."""

from dataclasses import replace
from functools import cache

import numpy as np

from colgame import read_ratings
from colgame.common.intervals import replicates_of
from colgame.curves.gain import repeat_gains
from colgame.data.dataset import History
from colgame.data.holdout import choose_holdout
from colgame.data.parties import form_parties
from colgame.data.reading.canonical import only
from colgame.privacy.mechanisms import MECHANISMS
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.simulator import Request, Simulator, read_procedure
from experiments.shared import data_file

PAGE = "evidence/events.md"
LOGS = {
    "Beauty": "dated/amazon-beauty.csv.gz",
    "Sports": "dated/amazon-sports.csv.gz",
    "Ta-Feng": "dated/tafeng.csv.gz",
    "Online Retail": "events/online-retail-events.csv.gz",
}
MARKETS = {name: f"markets/{name}.csv.gz" for name in ("de", "uk", "fr", "ca")}
REPEATS = 5


@cache
def log_of(name):
    return read_ratings(data_file((LOGS | MARKETS)[name]))


def before(log, cut):
    """The log as it stood at ``cut``."""
    past = only(log, log.times < cut)
    events = past.events()
    history = History(*(column[events.times < cut] for column in vars(events).values()))
    return replace(past, history=log.history and history)


def last_tenth(log):
    """Its first time. Repeats of a pair count, as they do in the file."""
    return int(np.quantile(log.events().times, 0.9, method="inverted_cdf"))


def forward(*logs, split=None, holdout=None):
    return form_parties(logs, split=split, holdout=holdout or choose_holdout(logs, "time", REPEATS))


def simulated(parties, request, *, learner="blend", seed=0):
    """The first party's NDCG@10 as [window, variant, lineup], as ``colgame.measure`` finds it."""
    repeats = len(parties.holdout.windows)
    options = {"metric": "ndcg@10", "feedback": "events", "cache": False, "jobs": 1}
    procedure = read_procedure(learner=learner, repeats=repeats, seed=seed, **options)
    with Simulator(parties, procedure) as simulator:
        return simulator.variants([request])[0][..., 0]


def gains(parties, levels, seed=0):
    """The first party's mean score alone, and replicates of its gain at each level."""
    cells = tuple((OWN, level) for level in (ABSENT, *levels))
    figures = simulated(parties, Request(cells, (MECHANISMS["co-occurrence"],) * 2), seed=seed)
    found = repeat_gains(figures[..., :1], figures[..., 1:], "higher", forward=True)
    return figures[:, 0, 0].mean(), found


def replicates(found):
    """By level, for ``mean_interval`` and ``ratio_interval``."""
    return replicates_of(found, folds=True).T
