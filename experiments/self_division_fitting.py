"""Fitting the estimators' constants on some cases, and applying them to others."""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.optimize import least_squares, minimize

from colgame.curves.result import Curves
from colgame.simulation.unseen.correction import Constants, corrected, estimated_gains
from colgame.simulation.unseen.partner import ESTIMATORS, Resemblance
from colgame.simulation.unseen.uncertainty import Spread, estimator_error
from experiments.self_division_cases import Case


@dataclass(frozen=True)
class Calibration:
    constants: Constants
    spreads: dict[str, Spread]

    def estimate(self, case: Case, estimator: str) -> Curves:
        curves = _bare(case, estimator, self.constants)
        return replace(curves, estimator_error=_error(case, curves, self.spreads[estimator]))


def calibrate(cases: list[Case]) -> Calibration:
    constants = _fit_constants(cases)
    return Calibration(constants, {one: _fit_spread(cases, one, constants) for one in ESTIMATORS})


def _fit_constants(cases: list[Case]) -> Constants:
    """By about the least absolute error."""

    def errors(values):
        constants = Constants(*values)
        return np.ravel(
            [
                estimated_gains(one.evidence, one.halves, one.size, Resemblance(), constants)
                - one.truth.gains
                for one in cases
            ]
        )

    start = astuple(Constants(stakes=1.0, waning=0.5, caution=0.1))
    found = least_squares(errors, start, loss="soft_l1", f_scale=0.001, x_scale="jac", ftol=1e-4)
    return Constants(*found.x.tolist())


def _fit_spread(cases: list[Case], estimator: str, constants: Constants) -> Spread:
    """The parts' proportions minimise the interval score of 95% limits.

    The next data set may be a hard one, so their size is what the hardest of these needs.
    """
    estimates = [(case, _bare(case, estimator, constants)) for case in cases]
    misses = np.abs([curves.gains - case.truth.gains for case, curves in estimates])
    noise = np.array([curves.gain_margins for _, curves in estimates])
    units = [Spread(*row) for row in np.eye(len(Spread.__match_args__))]
    parts = np.array([[_error(*pair, unit) for pair in estimates] for unit in units])

    def variance(values):
        return 1.96**2 * np.tensordot(values**2, parts**2, 1)

    def score(values):
        margins = np.sqrt(noise**2 + variance(values))
        return 100 * np.mean(margins + 20 * np.maximum(0, misses - margins))

    best = np.abs(minimize(score, np.full(len(units), 0.1), method="Nelder-Mead").x)
    needed = np.sqrt(np.maximum(0, misses**2 - noise**2) / variance(best))
    names = np.array([case.data_set for case in cases])
    widening = max(1, *(np.quantile(needed[names == name], 0.95) for name in set(names)))
    return Spread(*(widening * best).tolist())


def _bare(case: Case, estimator: str, constants: Constants) -> Curves:
    if estimator == "plain":
        return replace(case.plain, estimator_error=None)
    return corrected(case.evidence, case.halves, case.size, Resemblance(), constants)


def _error(case: Case, curves: Curves, spread: Spread) -> np.ndarray:
    return estimator_error(curves.gains, curves.protocol, case.ratings, case.size, spread)
