"""The estimate for an unseen partner against the truth: python -m experiments.unseen_partner

Some users are "you", and others the hidden partner. The truth is what ``colgame measure`` finds
with both files. It is slow, so it is kept in build/true-gains: delete that when a learner changes.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import colgame
from colgame.curves.result import Curves
from colgame.data.dataset import Dataset
from colgame.data.parties import form_parties
from colgame.privacy.mechanism import levels_at
from colgame.privacy.mechanisms import choose_mechanism
from colgame.simulation.designs import design_of, measure_designs
from colgame.simulation.simulator import Simulator, read_procedure
from colgame.simulation.unseen.correction import corrected
from colgame.simulation.unseen.estimate import estimate_curves, own_parties
from colgame.simulation.unseen.evidence import Evidence, gather_evidence
from colgame.simulation.unseen.partner import Partner, Resemblance
from colgame.simulation.unseen.ratings import SPREADS, density_times_ratings, estimator_error
from experiments.samples import part, places
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

DESIGNS = [
    design_of(choose_mechanism("suppression"), "joint", (0.0, 0.2, 0.4, 0.6)),
    design_of(choose_mechanism("bounded-dp"), "joint", levels_at(30, 10, 5)),
    design_of(choose_mechanism("suppression"), "exchange", (0.0, 0.2, 0.6, 0.9)),
    design_of(choose_mechanism("bounded-dp"), "exchange", levels_at(10, 3, 1)),
]
SIZES = (0.25, 1, 4)
FILES = RATING_SETS | {"Douban books": "douban/book.csv.gz", "Douban music": "douban/music.csv.gz"}
TURNED = " turned"  # with the items as users
# Each data set with the share of its users that is "you", and the number of samples.
GROUPS = {
    "Left out": [("Douban books", 0.2, 2), ("Douban music", 0.2, 2), ("ML-latest-small", 0.2, 2)],
    "Used for choices": [
        ("ML-1M", 0.2, 1),
        ("ML-1M", 0.04, 1),
        ("ML-1M" + TURNED, 0.04, 1),
        ("ML-100K", 0.2, 2),
        ("MovieTweetings", 0.2, 1),
        ("Jester", 0.2, 1),
        ("Jester", 0.05, 1),
    ],
}
RATINGS_FOR_TRUTH = 140_000  # as many repeats as go through that many own ratings, from 2 to 7
TRUTHS = Path("build/true-gains")


@dataclass(frozen=True)
class Case:
    """``plain`` is for the largest size, and ``truth`` is [size][design]."""

    ratings: int
    diagnostic: float
    evidence: Evidence
    plain: list[Curves]
    truth: list[list[Curves]]


def case_of(name: str, share: float, sample: int) -> Case:
    data = colgame.read_ratings(data_file(FILES[name.removesuffix(TURNED)]))
    if name.endswith(TURNED):
        data = replace(
            data, users=data.items, items=data.users, user_ids=data.item_ids, item_ids=data.user_ids
        )
    order, procedure = places(data, "hide", sample), read_procedure()
    own = part(data, order < share)
    parties, repeats = own_parties(own, "users", "random"), range(procedure.repeats)
    return Case(
        len(own),
        density_times_ratings(parties),
        gather_evidence(parties, DESIGNS, (), procedure, repeats),
        estimate_curves(own, DESIGNS, [Partner(SIZES[-1], estimator="plain")], procedure)[0],
        [
            true_curves(
                own, part(data, order > 1 - share * size), f"{name} {share} {sample} {size}"
            )
            for size in SIZES
        ],
    )


def true_curves(own: Dataset, hidden: Dataset, label: str) -> list[Curves]:
    """On a seed that no estimate uses."""
    paths = [TRUTHS / f"{label} {number}.json" for number in range(len(DESIGNS))]
    if not all(path.exists() for path in paths):
        repeats = min(7, max(2, round(RATINGS_FOR_TRUTH / len(own))))
        procedure = read_procedure(repeats=repeats, seed=1)
        TRUTHS.mkdir(parents=True, exist_ok=True)
        with Simulator(form_parties([own, hidden]), procedure) as simulator:
            for curves, path in zip(measure_designs(simulator, DESIGNS), paths, strict=True):
                curves.save(path)
    return [colgame.load_curves(path) for path in paths]


def estimates(case: Case, weight: float | None = None) -> list[list[Curves]]:
    """[size][design], as shipped or with another ``weight`` for the simulated population."""
    evidence = case.evidence
    if weight is not None:
        evidence = replace(evidence, foresight=replace(evidence.foresight, weight=weight))

    def estimate(halves: Curves, size: float) -> Curves:
        curves = corrected(evidence, halves, size, Resemblance())
        error = estimator_error(curves.gains, curves.protocol, size, SPREADS["corrected"])
        return replace(curves, estimator_error=error)

    return [[estimate(halves, size) for halves in evidence.halves] for size in SIZES]


def figures(case: Case) -> list[float]:
    def each(grid: list[list[Curves]], name: str) -> np.ndarray:
        return 100 * np.array([[getattr(curves, name) for curves in some] for some in grid])

    truth, shipped = each(case.truth, "gains"), estimates(case)
    rivals = [case.plain], estimates(case, 0), estimates(case, 1), shipped
    misses, margins = np.abs(each(shipped, "gains") - truth), each(shipped, "gain_margins")
    return [
        *(np.abs(each(rival, "gains")[-1] - truth[-1]).mean() for rival in rivals),
        misses.mean(),
        np.mean(misses <= margins),
        margins.mean(),
    ]


def row(label: str, found: list[list[float]]) -> list[str]:
    *errors, coverage, margin = np.mean(found, axis=0)
    return [label, *(f"{error:.2f}" for error in errors), f"{coverage:.0%}", f"{margin:.2f}"]


def poster(cases: list[Case]) -> str:
    """For an equal partner under joint, the plain estimate is that of the two halves."""
    pairs = [(case.evidence.halves[0], case.truth[SIZES.index(1)][0]) for case in cases]
    high = sum((plain.gains - truth.gains)[:, 0, 0].mean() > 0 for plain, truth in pairs)
    values = [case.diagnostic for case in cases]
    return (
        f"Here it runs from {min(values):,.0f} to {max(values):,.0f}, and `plain` overestimates an "
        f"equal partner in {high} of {len(cases)} samples."
    )


def main() -> None:
    rows, everything = [], []
    for title, sets in GROUPS.items():
        found = {}
        for name, share, samples in sets:
            cases = [case_of(name, share, sample) for sample in range(samples)]
            everything += cases
            thousands = np.mean([case.ratings for case in cases]) / 1000
            found[f"{name}, {thousands:.0f}k"] = np.mean([figures(case) for case in cases], axis=0)
        rows.append(row(f"**{title}**", [*found.values()]))
        rows += [row(label, [one]) for label, one in found.items()]
    header = ["Own ratings", "`plain`", "Curve", "Population", "`corrected`", "All sizes"]
    table = markdown_table([*header, "Coverage", "Half-width"], rows)
    publish("evidence/unseen-partner.md", "evaluation", table)
    publish("evidence/unseen-partner.md", "poster", poster(everything))


if __name__ == "__main__":
    main()
