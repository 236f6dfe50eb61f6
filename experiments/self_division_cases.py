"""Cases with a known truth: part of a data set is "you", and another part the hidden partner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from colgame.common.streams import stream
from colgame.curves.result import Curves
from colgame.data.parties import form_parties
from colgame.data.ratings import Ratings
from colgame.data.read_ratings import read_ratings
from colgame.privacy.mechanism import levels_at
from colgame.privacy.mechanisms import choose_mechanism
from colgame.simulation.designs import Design, design_of, measure_designs
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen.advice import density_times_ratings
from colgame.simulation.unseen.division import Division
from colgame.simulation.unseen.estimate import estimate_curves, own_parties
from colgame.simulation.unseen.evidence import Evidence, gather_evidence
from colgame.simulation.unseen.partner import Partner, Resemblance, resemblance

DESIGNS = [
    design_of(choose_mechanism("suppression"), "joint", (0.0, 0.2, 0.4, 0.6)),
    design_of(choose_mechanism("bounded-dp"), "joint", levels_at(30, 10, 5)),
    design_of(choose_mechanism("suppression"), "exchange", (0.0, 0.2, 0.6, 0.9)),
    design_of(choose_mechanism("bounded-dp"), "exchange", levels_at(10, 3, 1)),
]
# The share of a data set's users that is "you", and the partner sizes that the rest allows.
LAYOUTS = {0.2: (0.25, 0.5, 1.0, 2.0, 4.0), 0.5: (0.25, 1.0)}


# To bound the cost, a second layout is left out above this many own ratings, and the truth gets
# as many repeats as it takes to go through that many, from 3 to 12.
MOST_RATINGS, RATINGS_FOR_TRUTH = 300_000, 240_000


@dataclass(frozen=True)
class Case:
    """One own part, partner and design."""

    data_set: str
    ratings: int
    diagnostic: float
    size: float
    evidence: Evidence
    halves: Curves
    plain: Curves
    truth: Curves


def cases_of(name: str, data: Ratings, procedure: Procedure) -> Iterator[Case]:
    for number, (share, sizes) in enumerate(LAYOUTS.items()):
        if number and share * len(data) > MOST_RATINGS:
            continue
        own = own_part(data, share)
        parties = own_parties(own, "users", "random")
        evidence = gather_evidence(parties, DESIGNS, (), procedure, range(procedure.repeats))
        about = name, len(own), density_times_ratings(parties)
        for size in sizes:
            [plain] = estimate_curves(own, DESIGNS, [Partner(size, estimator="plain")], procedure)
            truth = true_curves(
                own, hidden_part(data, share, size), DESIGNS, Partner(size), procedure
            )
            for curves in zip(evidence.halves, plain, truth, strict=True):
                yield Case(*about, size, evidence, *curves)


def own_part(data: Ratings, share: float) -> Ratings:
    return _part(data, _places(data, share) < share)


def hidden_part(data: Ratings, share: float, size: float) -> Ratings:
    return _part(data, _places(data, share) > 1 - share * size)


def true_curves(
    own: Ratings, hidden: Ratings, designs: Sequence[Design], partner: Partner, procedure: Procedure
) -> list[Curves]:
    """What ``colgame measure`` finds with both files, on a seed that no estimate uses."""
    scenario = form_parties([own, hidden])
    if (alike := resemblance(partner, "users")) != Resemblance():
        scenario = Division(replace(scenario, shares=(1, partner.size)), alike)
    repeats = min(12, max(3, round(RATINGS_FOR_TRUTH / len(own))))
    with Simulator(
        scenario, replace(procedure, repeats=repeats, seed=procedure.seed + 1)
    ) as simulator:
        return measure_designs(simulator, designs)


def _places(data: Ratings, share: float) -> np.ndarray:
    """For each rating, its user's place in a random order, within (0, 1)."""
    count = len(data.user_ids)
    return (stream(1, "hide", str(share)).permutation(count)[data.users] + 0.5) / count


def _part(data: Ratings, keep: np.ndarray) -> Ratings:
    """Read afresh, so that it knows nothing of the users and items that it lacks."""
    part = data.subset(keep)
    frame = pl.DataFrame(
        {
            "user": data.user_ids.gather(part.users),
            "item": data.item_ids.gather(part.items),
            "rating": part.values,
        }
    )
    return read_ratings(frame, scale=data.scale)
