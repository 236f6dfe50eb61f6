"""CPU seconds to reach the same RMSE: the strong learner against myfm and cmfrec.

All fit the pooled training rows of one split on one thread, and all learn from who rated what.
A peer's data is laid out before its clock starts, and cmfrec's penalty is tuned for free. The
strong learner is timed from the raw rows, at the fewest sweeps that match the peer's test RMSE.
"""

import time
from functools import cache

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from colgame import read_ratings
from colgame.data.parties import form_parties
from colgame.data.trial import joined
from colgame.privacy.release import unprotected
from colgame.recsys.bayes.learner import Bayes
from colgame.recsys.learner import Recipe
from experiments.shared import RATING_SETS, data_file, markdown_table, publish
from experiments.timing import hardware, timed

MYFM_RANK, MYFM_SWEEPS = 16, (30, 100)
CMFREC_RANK, CMFREC_PENALTIES = 40, (0.05, 0.08, 0.12, 0.18)
SIZES = [(14, sweeps) for sweeps in (4, 6, 8, 10, 15, 24, 60)] + [(30, 24), (30, 60)]


def rmse(predictions, rows):
    return float(np.sqrt(np.mean(np.square(np.clip(predictions, 1, 5) - rows.values))))


def myfm(trial):
    """Bayesian SVD++ on both sides, in the relation blocks that make it fast."""
    from myfm import MyFMRegressor, RelationBlock

    training, test = joined(trial.training), joined(trial.test)
    users, items = shape = trial.setup.catalogue.shape
    rated = sparse.csr_matrix((np.ones(len(training)), (training.users, training.items)), shape)

    def table(pattern):
        scaling = sparse.diags(np.maximum(pattern.getnnz(axis=1), 1) ** -0.5)
        return sparse.hstack([sparse.identity(pattern.shape[0]), scaling @ pattern], format="csr")

    tables = table(rated), table(rated.T.tocsr())
    known, unknown = (
        [RelationBlock(rows.users, tables[0]), RelationBlock(rows.items, tables[1])]
        for rows in (training, test)
    )
    clock, predictions, nothing = [], [], sparse.csr_matrix((len(test), 0))
    scoring = 0.0

    def after_sweep(_sweep, model, *_):
        nonlocal scoring
        clock.append(time.process_time() - start - scoring)
        predicted, seconds = timed(lambda: model.predict_score(nothing, unknown))
        predictions.append(predicted.astype(np.float32))
        scoring += seconds
        return False, None

    start = time.process_time()
    MyFMRegressor(MYFM_RANK).fit(
        None,
        training.values,
        known,
        n_iter=max(MYFM_SWEEPS),
        n_kept_samples=1,
        group_shapes=[users, items, items, users],
        callback=after_sweep,
    )
    for sweeps in MYFM_SWEEPS:
        # It gets whichever burn-in serves it best.
        error = min(rmse(np.mean(predictions[n:sweeps], 0), test) for n in range(0, sweeps, 5))
        yield f"myfm, rank {MYFM_RANK}, {sweeps} sweeps", error, clock[sweeps - 1]


def cmfrec(trial):
    from cmfrec import CMF

    training, shape = joined(trial.training), trial.setup.catalogue.shape
    matrix = sparse.coo_matrix((training.values, (training.users, training.items)), shape)
    options = {"scale_lam": True, "add_implicit_features": True, "w_implicit": 0.5}
    options |= {"finalize_chol": False, "precompute_for_predictions": False, "nthreads": 1}

    def fit(penalty):
        return timed(lambda: CMF(k=CMFREC_RANK, lambda_=penalty, **options).fit(matrix))

    def error(model, parts):
        rows = joined(parts)
        return rmse(model.predict(rows.users, rows.items), rows)

    fits = [fit(penalty) for penalty in CMFREC_PENALTIES]
    best = min((model for model, _ in fits), key=lambda model: error(model, trial.validation))
    name = f"cmfrec, rank {CMFREC_RANK}, penalty {best.lambda_:g}"
    yield name, error(best, trial.test), min(seconds for _, seconds in fits)


def compared(trial):
    setup, test = trial.setup, joined(trial.test)
    releases = {n: unprotected(rows, setup.catalogue) for n, rows in enumerate(trial.training)}

    @cache
    def own(factors, sweeps):
        learner = Bayes(factors, sweeps)
        fits = [timed(lambda: learner.fit(Recipe(None, releases), setup)) for _ in range(3)]
        seconds = np.median([seconds for _, seconds in fits])  # the first may compile
        return rmse(fits[0][0].predict(test.users, test.items), test), seconds

    for peer in (myfm, cmfrec):
        for name, error, seconds in peer(trial):
            size = next((size for size in SIZES if own(*size)[0] <= error), None)
            if size is None:
                yield [name, f"{error:.4f}", f"{seconds:.1f}", "not reached"]
                continue
            needed = own(*size)[1]
            ours = f"{needed:.3f} ({seconds / needed:.0f}x; {size[0]} factors, {size[1]} sweeps)"
            yield [name, f"{error:.4f}", f"{seconds:.1f}", ours]


def main():
    rows = []
    for name in ("ML-100K", "ML-1M"):
        trial = form_parties([read_ratings(data_file(RATING_SETS[name]))]).trial(0, 0)
        with threadpool_limits(1):
            for row in compared(trial):
                rows.append([name, *row])
                print(rows[-1], flush=True)
    table = markdown_table(["Data", "Peer", "RMSE", "Seconds", "`bayes`, to that RMSE"], rows)
    publish("evidence/performance.md", "bayes-peers", f"{table}\n\nHardware: {hardware()}.")


if __name__ == "__main__":
    main()
