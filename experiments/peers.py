"""CPU seconds for each model of a privacy grid on ML-1M: colgame against Cornac and Surprise.

All three minimise the same objective with the same rate, penalty, passes, rows and noise, on one
thread. The peers are charged for their ``fit`` alone, on data that is laid out before the clock
starts. colgame is also charged for noise and scoring and, as a whole command, for all it does.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from colgame import read_ratings
from colgame.common.extras import import_surprise
from colgame.data.parties import form_parties
from colgame.evaluation.metrics import RMSE
from colgame.privacy.mechanisms import MECHANISMS
from colgame.privacy.noise import SeededNoise
from colgame.recsys.sgd import Sgd, SgdSettings
from colgame.recsys.surprise_learner import trainset
from colgame.simulation.designs import design_of
from colgame.simulation.simulator import Request, Simulator, read_procedure
from experiments.shared import RATING_SETS, data_file, markdown_table, publish
from experiments.timing import run_colgame, timed

PASSES, RATE, PENALTY = 20, 0.015, 0.04
MECHANISM = MECHANISMS["bounded-dp"]
LEVELS = tuple(step / 100 for step in range(11))
GRID = design_of(MECHANISM, "joint", LEVELS).request.lineups
ML_1M = data_file(RATING_SETS["ML-1M"])
TIMINGS = 3


@dataclass(frozen=True)
class PlainSgd(Sgd):
    """The peers' objective: a constant rate, one penalty, no priors and no tuning."""

    def tune(self, losses):
        return SgdSettings(RATE, 1, PENALTY, 0, PENALTY, 0)


@cache
def parties():
    return form_parties([read_ratings(ML_1M)])


@cache
def trial():
    return parties().trial(0, 0)


def colgame_seconds(factors, cells):
    """Seconds a model and each cell's RMSE. Laying out the repeat is outside, as for the peers."""
    run = replace(
        read_procedure(repeats=1, jobs=1, cache=False), learner=PlainSgd(factors, PASSES, False)
    )
    with Simulator(parties(), run) as simulator:
        simulator.figures([Request(((0.0, 0.0),))])
        [errors], seconds = timed(simulator.figures, [Request(tuple(cells), (MECHANISM,) * 2)])
        return seconds / len(cells), errors[0].mean(axis=1)


@cache
def training_rows():
    return trial().setup.in_turn(dict(enumerate(trial().training)))[0]


@cache
def rows_by_party():
    return [np.flatnonzero(trial().setup.turns == party) for party in (0, 1)]


def noisy_values(cell):
    setup = trial().setup
    values = training_rows().values.copy()
    for party, (level, rows) in enumerate(zip(cell, rows_by_party(), strict=True)):
        if level:
            noise = SeededNoise(setup.stream("noise", party))
            values[rows] = MECHANISM.protect(values[rows], level, setup.catalogue.scale, noise)
    mean, spread = values.mean(), values.std()
    return (values - mean) / spread, mean, spread


def peer_run(fit, factors, cell):
    """Its seconds and its RMSE."""
    values, mean, spread = noisy_values(cell)
    seconds, (b_u, b_i, p, q) = fit(trial().setup, values, factors)
    errors = []
    for rows in trial().test:
        products = np.einsum("ij,ij->i", p[rows.users], q[rows.items])
        predictions = mean + spread * (b_u[rows.users] + b_i[rows.items] + products)
        errors.append(RMSE(rows.values, predictions.clip(1, 5)))
    return seconds, np.mean(errors)


def start_values(setup, factors):
    return [
        0.1 * setup.stream("start", side).standard_normal((count, factors), "f")
        for side, count in (
            ("users", setup.catalogue.user_count),
            ("items", setup.catalogue.item_count),
        )
    ]


def fit_cornac(setup, values, factors):
    from cornac.data import Dataset
    from cornac.models import MF

    columns = training_rows().users.astype(np.int64), training_rows().items.astype(np.int64), values
    p, q = start_values(setup, factors)
    model = MF(
        k=factors,
        max_iter=PASSES,
        learning_rate=RATE,
        lambda_reg=PENALTY,
        seed=0,
        init_params={"U": p, "V": q},
    )
    _, seconds = timed(model.fit, Dataset(*setup.catalogue.shape, {}, {}, columns))
    return seconds, (model.u_biases, model.i_biases, model.u_factors, model.i_factors)


def fit_surprise(setup, values, factors):
    rows = trainset(training_rows().users, training_rows().items, values)
    model = import_surprise().SVD(factors, PASSES, lr_all=RATE, reg_all=PENALTY, random_state=0)
    _, seconds = timed(model.fit, rows)
    users = [rows.to_raw_uid(user) for user in rows.all_users()]
    items = [rows.to_raw_iid(item) for item in rows.all_items()]
    p, q = (
        np.zeros((setup.catalogue.user_count, factors)),
        np.zeros((setup.catalogue.item_count, factors)),
    )
    b_u, b_i = np.zeros(len(p)), np.zeros(len(q))
    b_u[users], b_i[items], p[users], q[items] = model.bu, model.bi, model.pu, model.qi
    return seconds, (b_u, b_i, p, q)


PEERS = {"Cornac": (fit_cornac, 5), "Surprise": (fit_surprise, 1)}  # and how many cells to time


def compare(factors, cells):
    """The peers take as long for every cell, so they run an evenly spread sample of them."""
    runs = [colgame_seconds(factors, cells) for _ in range(TIMINGS)]
    ours, errors = np.median([seconds for seconds, _ in runs]), runs[0][1]
    row, gaps = [f"{len(cells)} x {factors}", f"{ours:.3f}"], []
    for fit, count in PEERS.values():
        sample = np.linspace(0, len(cells) - 1, count).astype(int)
        seconds, theirs = np.transpose([peer_run(fit, factors, cells[n]) for n in sample])
        row.append(f"{np.median(seconds):.2f} ({np.median(seconds) / ours:.1f}x)")
        gaps.append(np.abs(theirs - errors[sample]).max())
    print(row, gaps, flush=True)
    return row, max(gaps)


def command_ratio(repeats):
    """Cornac's fits over the whole command, with Cornac timed just before and after it."""
    options = f"--mechanism bounded-dp --protocol joint --no-tune --epochs {PASSES} --jobs 1"
    levels = ",".join(map(str, LEVELS))
    before = [peer_run(fit_cornac, 8, cell)[0] for cell in GRID[:3]]
    cost = run_colgame(
        "measure", ML_1M, *options.split(), "--levels", levels, "--repeats", repeats, "--no-cache"
    )
    after = [peer_run(fit_cornac, 8, cell)[0] for cell in GRID[-3:]]
    print(repeats, cost, np.median(before + after), flush=True)
    return np.median(before + after) * len(GRID) * repeats / cost.cpu_seconds


def main():
    with threadpool_limits(1):
        results = [compare(8, GRID), compare(64, GRID[:16]), compare(8, GRID[60:61])]
        command_ratio(1)  # compiles, if need be
        once, usual = ([command_ratio(n) for _ in range(TIMINGS)] for n in (1, 5))
    table = markdown_table(["Models x factors", "colgame", *PEERS], [row for row, _ in results])
    publish(
        "evidence/performance.md",
        "peers",
        f"{table}\n\nRMSE agrees within {max(gap for _, gap in results):.4f}. As a whole "
        f"command, start-up, reading and attacks included, the first grid is {min(usual):.1f} to "
        f"{max(usual):.1f} times as fast as Cornac's fits at five repeats, and {min(once):.1f} "
        f"to {max(once):.1f} at one ({TIMINGS} runs).",
    )


if __name__ == "__main__":
    main()
