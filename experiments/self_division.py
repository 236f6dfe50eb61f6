"""Both estimators of an unseen partner against the truth: python -m experiments.self_division.

With a ratings file as argument, the constants that colgame ships are tried on that file instead.
"""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

import numpy as np

from colgame.curves.result import Curves
from colgame.data.read_ratings import read_ratings
from colgame.data.synthetic import synthetic_ratings
from colgame.game.payoffs import game_of
from colgame.game.rules import NO_CELL, decide
from colgame.game.terms import read_terms
from colgame.simulation.simulator import Procedure, read_procedure
from colgame.simulation.unseen.correction import FITTED
from colgame.simulation.unseen.uncertainty import SPREADS
from experiments.self_division_cases import Case, cases_of
from experiments.self_division_fitting import Calibration, calibrate
from experiments.shared import (
    RATING_SETS,
    data_file,
    markdown_table,
    own_file,
    publish,
)

PAGE = "unseen-partner.md"
SHIPPED = Calibration(FITTED, SPREADS)
TERMS = [read_terms(privacy_weight=weight) for weight in (0.1, 0.5, 1.0, 2.0)]
SYNTHETIC = {
    "Synthetic, tiny": {"users": 300, "items": 200, "ratings": 10_000},
    "Synthetic, sparse": {"users": 1500, "items": 1500, "ratings": 20_000},
    "Synthetic, dense": {"users": 900, "items": 200, "ratings": 36_000},
}
MEASURES = ["Error", "Coverage", "Half-width", "Verdict", "Recommendation"]


@dataclass(frozen=True)
class Trial:
    case: Case
    plain: Curves
    corrected: Curves


def tried(cases: Iterable[Case], calibration: Calibration) -> list[Trial]:
    return [
        Trial(case, calibration.estimate(case, "plain"), calibration.estimate(case, "corrected"))
        for case in cases
    ]


def answers(curves: Curves) -> np.ndarray:
    """The verdict and the recommendation at each privacy weight."""
    decisions = [decide(game_of(curves, terms)) for terms in TERMS]
    return np.array([[one.deal != NO_CELL, one.recommendation] for one in decisions], int)


def scores(pairs: list[tuple[Curves, Curves]]) -> list[str]:
    errors = np.abs([estimate.gains - truth.gains for estimate, truth in pairs])
    margins = np.array([estimate.gain_margins for estimate, _ in pairs])
    agreement = np.mean([answers(estimate) == answers(truth) for estimate, truth in pairs], (0, 1))
    return [
        f"{100 * errors.mean():.2f}",
        f"{np.mean(errors <= margins):.0%}",
        f"{100 * margins.mean():.2f}",
        *(f"{share:.0%}" for share in agreement),
    ]


def row(label: str, trials: list[Trial]) -> list[str]:
    plain = scores([(one.plain, one.case.truth) for one in trials])
    better = scores([(one.corrected, one.case.truth) for one in trials])
    truths = [one.case.truth for one in trials]
    noise = np.mean([one.repeat_gains.std(axis=0, ddof=1) / one.repeats**0.5 for one in truths])
    pairs = (f"{first} / **{second}**" for first, second in zip(plain, better, strict=True))
    return [label, *pairs, f"{100 * noise:.2f}"]


def rows_by(label_of: Callable[[Case], str], trials: list[Trial]) -> list[list[str]]:
    labels = dict.fromkeys(label_of(one.case) for one in trials)
    return [row(label, [one for one in trials if label_of(one.case) == label]) for label in labels]


def table(rows: list[list[str]]) -> str:
    return markdown_table(["Plain / **corrected**", *MEASURES, "Truth's noise"], rows)


def evaluation(trials: list[Trial]) -> str:
    return table(
        [
            row("**All**", trials),
            *rows_by(lambda case: case.data_set, trials),
            *rows_by(lambda case: f"Partner size {case.size:g}", trials),
            *rows_by(lambda case: f"{case.truth.mechanisms[0]}, {case.truth.protocol}", trials),
        ]
    )


def poster(cases: list[Case]) -> str:
    """The plain method in the poster's terms: differences of RMSE, joint, an equal partner."""

    def saved(curves: Curves) -> np.ndarray:
        return (curves.alone[:, :, None, None] - curves.together).mean(axis=0)

    rows = []
    equal = [case for case in cases if case.size == 1 and case.truth.protocol == "joint"]
    for pair in sorted(zip(equal[::2], equal[1::2], strict=True), key=lambda p: p[0].diagnostic):
        case = pair[0]
        errors = [np.abs(saved(one.plain) - saved(one.truth)).mean(axis=(1, 2)) for one in pair]
        rows.append(
            [
                f"{case.data_set}, {case.ratings:,}",
                f"{case.diagnostic:,.0f}",
                *(f"{saved(one)[:, 0, 0].mean():.4f}" for one in (case.truth, case.plain)),
                *(f"{first:.4f}, {second:.4f}" for first, second in errors),
            ]
        )
    header = ["Own ratings", "Density x ratings", "True", "Plain", "Suppression", "Bounded DP"]
    return markdown_table(header, rows)


def constants(calibration: Calibration) -> str:
    fitted = {"Correction": calibration.constants} | {
        f"Interval, {name}": spread for name, spread in calibration.spreads.items()
    }
    return "\n".join(
        f"- {title}: " + ", ".join(f"`{name}` {value:.2f}" for name, value in asdict(one).items())
        for title, one in fitted.items()
    )


def real_data(procedure: Procedure) -> None:
    cases = {
        name: list(cases_of(name, read_ratings(data_file(file)), procedure))
        for name, file in RATING_SETS.items()
    }
    everything = [case for some in cases.values() for case in some]
    trials = [
        trial
        for name, left_out in cases.items()
        for trial in tried(left_out, calibrate([c for c in everything if c.data_set != name]))
    ]
    publish(PAGE, "evaluation", evaluation(trials))
    publish(PAGE, "poster", poster(everything))
    publish(PAGE, "constants", constants(calibrate(everything)))


def synthetic_data(procedure: Procedure) -> None:
    trials = [
        trial
        for name, shape in SYNTHETIC.items()
        for trial in tried(cases_of(name, synthetic_ratings(**shape), procedure), SHIPPED)
    ]
    publish(PAGE, "synthetic", table(rows_by(lambda case: case.data_set, trials)))


def main() -> None:
    procedure = read_procedure()
    if path := own_file():
        cases = list(cases_of(path.name, read_ratings(path), procedure))
        print(evaluation(tried(cases, SHIPPED)), poster(cases), sep="\n\n")
    else:
        real_data(procedure)
        synthetic_data(procedure)


if __name__ == "__main__":
    main()
