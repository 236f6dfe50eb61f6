"""The curves for unseen partners."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from colgame.curves.result import Curves
from colgame.data.parties import Scenario, form_parties
from colgame.data.ratings import Ratings
from colgame.measurement.designs import ALONE, Design, curves_of
from colgame.measurement.laboratory import Laboratory, Run
from colgame.measurement.self_division.division import divide
from colgame.measurement.self_division.partner import Partner, resemblance, spelled_out


def stand_in(
    own: Ratings, partner: Partner, *, by: str = "users", holdout: str = "random"
) -> Scenario:
    """The own ratings divided between "you" and "partner" in the ratio of their sizes."""
    shares = 1 / (1 + partner.size), partner.size / (1 + partner.size)
    return divide(form_parties([own], by=by, holdout=holdout), shares, resemblance(partner, by))


def estimate_curves(
    own: Ratings,
    designs: Sequence[Design],
    partners: Sequence[Partner],
    run: Run,
    *,
    by: str = "users",
    holdout: str = "random",
    repeats: range | None = None,
) -> list[list[Curves]]:
    """Both parties' curves, indexed [partner][design]."""
    found = []
    for partner in partners:
        with Laboratory(stand_in(own, partner, by=by, holdout=holdout), run) as laboratory:
            laboratory.errors([ALONE, *(d.request for d in designs)][: 1 + len(designs)])
            alone, *together = laboratory.errors([ALONE, *(d.request for d in designs)], repeats)
            row = [
                curves_of(laboratory, design, alone[:, [0, 1], [0, 1]], design.grid(errors))
                for design, errors in zip(designs, together, strict=True)
            ]
        about = {
            "partner": asdict(spelled_out(partner, by)),
            "notes": ["The estimate assumes that the partner's users resemble yours."],
            "ask_partner": ["How many users, items and ratings it has."],
        }
        found.append(
            [
                replace(
                    one,
                    estimator_error=0.003 + 0.2 * np.abs(one.gains),
                    provenance={**one.provenance, **about},
                )
                for one in row
            ]
        )
    return found
