"""Seconds for each model of a privacy grid on ML-1M: colgame against Cornac and Surprise.

All three minimise the same objective with the same rate, penalty, passes, rows and noise, and
score the same held-out rows. The peers run one fit on each core, in processes that are started
and given the data before the clock does.
"""

import multiprocessing
import time
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from colgame import read_ratings
from colgame.common.compiled import compiled
from colgame.common.surprise_import import import_surprise
from colgame.data.parties import form_parties
from colgame.evaluation.executors import core_count
from colgame.evaluation.metrics import RMSE
from colgame.privacy.mechanisms import MECHANISMS
from colgame.privacy.noise import SeededNoise
from colgame.recsys.lanes import Size, aligned_zeros, load, multiply_add, native_lanes, store
from colgame.recsys.sgd import Sgd, SgdSettings
from colgame.recsys.surprise_learner import trainset
from colgame.simulation.designs import design_of
from colgame.simulation.simulator import Request, Simulator, read_procedure
from experiments.shared import RATING_SETS, data_file, markdown_table, publish
from experiments.timing import hardware

PASSES, RATE, PENALTY = 20, 0.015, 0.04
MECHANISM = MECHANISMS["bounded-dp"]
GRID = design_of(MECHANISM, "joint", tuple(np.linspace(0, 0.1, 11).tolist())).request.cells


@dataclass(frozen=True)
class PlainSgd(Sgd):
    """The peers' objective: a constant rate, one penalty, no priors and no tuning."""

    def tune(self, losses):
        return SgdSettings(RATE, 1, PENALTY, 0, PENALTY, 0)


@cache
def parties():
    return form_parties([read_ratings(data_file(RATING_SETS["ML-1M"]))])


@cache
def trial():
    return parties().trial(0, 0)


def colgame_seconds(factors, cells, jobs):
    """Seconds a model and each cell's RMSE. Laying out the repeat is outside, as for the peers."""
    run = replace(
        read_procedure(repeats=1, jobs=jobs, cache=False), learner=PlainSgd(factors, PASSES, False)
    )
    with Simulator(parties(), run) as simulator:
        simulator.figures([Request(((0.0, 0.0),))])
        start = time.perf_counter()
        [errors] = simulator.figures([Request(tuple(cells), (MECHANISM,) * 2)])
        return (time.perf_counter() - start) / len(cells), errors[0].mean(axis=1)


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


def peer_error(fit, factors, cell):
    values, mean, spread = noisy_values(cell)
    b_u, b_i, p, q = fit(trial().setup, values, factors)
    errors = []
    for rows in trial().test:
        products = np.einsum("ij,ij->i", p[rows.users], q[rows.items])
        predictions = mean + spread * (b_u[rows.users] + b_i[rows.items] + products)
        errors.append(RMSE(rows.values, predictions.clip(1, 5)))
    return np.mean(errors)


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
    ).fit(Dataset(setup.catalogue.user_count, setup.catalogue.item_count, {}, {}, columns))
    return model.u_biases, model.i_biases, model.u_factors, model.i_factors


def fit_surprise(setup, values, factors):
    rows = trainset(training_rows().users, training_rows().items, values)
    model = import_surprise().SVD(factors, PASSES, lr_all=RATE, reg_all=PENALTY, random_state=0)
    model.fit(rows)
    users = [rows.to_raw_uid(user) for user in rows.all_users()]
    items = [rows.to_raw_iid(item) for item in rows.all_items()]
    p, q = (
        np.zeros((setup.catalogue.user_count, factors)),
        np.zeros((setup.catalogue.item_count, factors)),
    )
    b_u, b_i = np.zeros(len(p)), np.zeros(len(q))
    b_u[users], b_i[items], p[users], q[items] = model.bu, model.bi, model.pu, model.qi
    return b_u, b_i, p, q


def surprise_as_documented(factors, cell):
    """Its own loading and scoring, which ``fit_surprise`` and ``peer_error`` go around."""
    import pandas as pd

    surprise, rows = import_surprise(), training_rows()
    values, mean, spread = noisy_values(cell)
    frame = pd.DataFrame({"user": rows.users, "item": rows.items, "rating": values})
    reader = surprise.Reader(rating_scale=((1 - mean) / spread, (5 - mean) / spread))
    model = surprise.SVD(factors, PASSES, lr_all=RATE, reg_all=PENALTY, random_state=0)
    model.fit(surprise.Dataset.load_from_df(frame, reader).build_full_trainset())
    errors = []
    for test in trial().test:
        columns = test.users.tolist(), test.items.tolist(), ((test.values - mean) / spread).tolist()
        predictions = model.test(zip(*columns, strict=True))
        errors.append(spread * surprise.accuracy.rmse(predictions, verbose=False))
    return np.mean(errors)


# Each with the cells to time for every core, and how many tries to take the best of.
PEERS = {
    "Cornac MF": (partial(peer_error, fit_cornac), 4, 3),
    "Surprise SVD, as documented": (surprise_as_documented, 1, 2),
    "Surprise SVD, its fit only": (partial(peer_error, fit_surprise), 1, 2),
}


def peer_seconds(pool, error, factors, cells):
    start = time.perf_counter()
    errors = pool.starmap(error, [(factors, cell) for cell in cells], chunksize=1)
    return (time.perf_counter() - start) / len(cells), np.array(errors)


def best_of(count, measure, *arguments):
    return min((measure(*arguments) for _ in range(count)), key=lambda result: result[0])


def compare(pool, factors, cells):
    """The peers take as long for every cell, so they run an evenly spread sample of them."""
    cores = core_count()
    ours, errors = best_of(3, colgame_seconds, factors, cells, cores)
    row, gaps = [f"{ours:.4f}"], []
    for error, each, tries in PEERS.values():
        sample = np.linspace(0, len(cells) - 1, min(len(cells), each * cores)).astype(int)
        seconds, theirs = best_of(
            tries, peer_seconds, pool, error, factors, [cells[n] for n in sample]
        )
        row.append(f"{seconds:.3f} ({seconds / ours:.{0 if seconds > 20 * ours else 1}f}x)")
        gaps.append(np.abs(theirs - errors[sample]).max())
    print(factors, len(cells), row, gaps, flush=True)
    return [len(cells), factors, *row, f"{max(gaps):.4f}"], ours


@compiled
def multiply_over_and_over(matrix, count, size, lanes):
    sums, factor = load(matrix, 0, size), load(matrix, 0, lanes)
    for _ in range(count):
        sums = multiply_add(sums, factor, factor)
    store(matrix, 0, sums)


def seconds_a_multiplication():
    """For one vector of lanes, with sixteen under way at once."""
    size, count = Size(16 * native_lanes()), 20_000_000
    matrix, timings = aligned_zeros(1, size.count), []
    for _ in range(4):
        start = time.perf_counter()
        multiply_over_and_over(matrix, count, size, Size(native_lanes()))
        timings.append(time.perf_counter() - start)
    return min(timings) / count / 16


def prepare_worker():
    import cornac  # noqa: F401

    rows_by_party()


def main():
    with multiprocessing.get_context("spawn").Pool(core_count(), prepare_worker) as pool:
        results = [compare(pool, factors, GRID) for factors in (8, 4, 16, 64)]
        results += [compare(pool, factors, GRID[60:61]) for factors in (8, 64)]
    header = ["Models", "Factors", "colgame", *PEERS, "Largest RMSE gap"]
    # In turns, so that a slow spell of a shared machine hits both alike.
    turns = [[colgame_seconds(8, GRID, jobs)[0] for jobs in (1, core_count())] for _ in range(7)]
    one_core, all_cores = np.median(turns, axis=0)
    # A step multiplies 5 times for each factor, and 13 times for biases, penalties and scaling.
    steps = len(training_rows()) * PASSES
    limit = steps * (5 * 8 + 13) * seconds_a_multiplication() / native_lanes()
    publish(
        "performance.md",
        "peers",
        f"{markdown_table(header, [row for row, _ in results])}\n\n"
        f"At 8 factors, {core_count()} cores give {one_core / all_cores:.2f}x one (medians of 7). "
        f"One core takes {one_core * 1e3:.1f} ms a model, where its multiplications alone, at the "
        f"processor's measured peak, take {limit * 1e3:.1f} ms: {limit / one_core:.0%} of the "
        "limit.\n\n"
        f"Hardware: {hardware()}.",
    )


if __name__ == "__main__":
    main()
