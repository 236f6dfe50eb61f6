"""The main job: measure every arrangement, solve each, recommend one and confirm it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from colgame.common.options import Numbers
from colgame.curves.guarantee import covers
from colgame.curves.result import Curves
from colgame.data.parties import form_parties
from colgame.data.ratings import Ratings
from colgame.data.read_ratings import READER_OPTIONS
from colgame.data.synthetic import synthetic_ratings
from colgame.game.solve import solve
from colgame.game.terms import read_terms
from colgame.planning import statements
from colgame.planning.candidates import choose_designs, choose_mechanisms, implied_limit, suiting
from colgame.planning.confirmation import confirm, fresh_repeats, with_gains_from
from colgame.planning.game_options import GAME_OPTIONS, TERMS
from colgame.planning.ranking import best_arrangement
from colgame.planning.result import Arrangement, Confirmation, Plan, central, middle_size
from colgame.privacy.levels import as_grid, asked_levels
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.inputs import RUN_OPTIONS, read_all, sort_options
from colgame.simulation.simulator import Laboratory, Run, read_run
from colgame.simulation.unseen.estimate import estimate_curves, only_own, stand_in
from colgame.simulation.unseen.partner import (
    PARTNER_OPTIONS,
    Partner,
    pessimistic_case,
    read_partners,
)

_DESIGN = ("protect", "mechanism", "protocol", "levels", "epsilons")
_PARTIES = ("split", "by", "holdout")


@dataclass(frozen=True)
class _Job:
    designs: list[Design]
    protect: str
    run: Run
    game_options: dict[str, Any]
    by: str
    holdout: str

    def arrangement(self, design: Design, curves: Curves, partner: Partner | None) -> Arrangement:
        stem = f"{design.mechanism.name}-{design.protocol}"
        if partner is not None:
            stem += f"-size-{partner.size:g}{'-pessimistic' * partner.pessimistic}"
        return Arrangement(
            curves_file=f"curves-{re.sub(r'[^A-Za-z0-9.-]', '-', stem)}.json",
            curves=curves,
            solution=solve(curves, **self.game_options),
            eligible=covers(design.mechanism.unit, self.protect),
            partner_size=partner.size if partner else None,
            pessimistic=partner is not None and partner.pessimistic,
        )

    def to_confirm(
        self, arrangements: Sequence[Arrangement]
    ) -> tuple[Design, tuple[float, float], str] | None:
        best = best_arrangement(arrangements)
        if best is None or (outcome := arrangements[best].solution.recommended) is None:
            return None
        return (
            self.designs[best % len(self.designs)],
            outcome.levels,
            arrangements[best].curves_file,
        )


def make_plan(sources: Sequence[Any], options: dict[str, Any]) -> Plan:
    """``options`` are those of ``colgame.plan``. All are checked before the data is read."""
    reading, running, unseen, game, design, parties = sort_options(
        options, READER_OPTIONS, RUN_OPTIONS, PARTNER_OPTIONS, GAME_OPTIONS, _DESIGN, _PARTIES
    )
    asked = asked_levels(design.get("levels"), design.get("epsilons"))
    implied = None if "max_epsilon" in game else implied_limit(design.get("protect"), asked)
    if implied is not None:
        game["max_epsilon"] = implied
    terms = read_terms(**{name: value for name, value in game.items() if name in TERMS})
    game |= {name: getattr(terms, name) for name in game.keys() & TERMS}  # as parsed
    run, partners = read_run(**running), read_partners(**unseen)
    mechanisms, protect = choose_mechanisms(design.get("mechanism"), design.get("protect"))
    designs = choose_designs(
        mechanisms,
        protocol=design.get("protocol"),
        levels=design.get("levels"),
        epsilons=design.get("epsilons"),
        max_epsilon=terms.max_epsilon,
    )
    split = parties.get("split")
    by, holdout = parties.get("by", "users"), parties.get("holdout", "random")
    designs = suiting(designs, protect, named="mechanism" in design, by=by, learner=run.learner)
    job = _Job(designs, protect, run, {**game, "seed": run.seed}, by, holdout)

    data = read_all(sources or [synthetic_ratings()], reading)
    if partners:
        arrangements, confirmation = _estimated(job, only_own(data, split), partners)
    else:
        arrangements, confirmation = _measured(job, data, split)
    headline = [arrangements[position] for position in central(arrangements)]
    return Plan(
        arrangements=tuple(arrangements),
        recommended=best_arrangement(arrangements),
        confirmation=confirmation,
        protect=protect,
        game_options=job.game_options,
        preface=statements.preface(
            sources,
            data[0].name,
            in_halves=len(data) == 1 and data[0].parties is None and not partners and split is None,
            sizes=[partner.size for partner in partners],
            size=headline[0].partner_size,
        ),
        assumptions=statements.assumptions([one.curves for one in headline], job.holdout, implied),
        command=statements.command_line(sources, options),
    )


def _measured(
    job: _Job, data: Sequence[Ratings], split: Numbers | None
) -> tuple[list[Arrangement], Confirmation | None]:
    parties = form_parties(data, split=split, by=job.by, holdout=job.holdout)
    with Laboratory(parties, job.run) as laboratory:
        measured = zip(job.designs, measure_designs(laboratory, job.designs), strict=True)
        arrangements = [job.arrangement(design, curves, None) for design, curves in measured]
        chosen = job.to_confirm(arrangements)
        return arrangements, confirm(laboratory, *chosen) if chosen else None


def _estimated(
    job: _Job, own: Ratings, partners: Sequence[Partner]
) -> tuple[list[Arrangement], Confirmation | None]:
    size = middle_size(partner.size for partner in partners)
    middle = next(partner for partner in partners if partner.size == size)
    cases = [*partners, pessimistic_case(middle)]
    estimates = estimate_curves(own, job.designs, cases, job.run, by=job.by, holdout=job.holdout)
    arrangements = [
        job.arrangement(design, curves, partner)
        for partner, row in zip(cases, estimates, strict=True)
        for design, curves in zip(job.designs, row, strict=True)
    ]
    chosen = job.to_confirm(arrangements)
    if chosen is None:
        return arrangements, None
    design, levels, _ = chosen
    [[again]] = estimate_curves(
        own,
        [replace(design, levels=as_grid(levels))],
        [middle],
        job.run,
        by=job.by,
        holdout=job.holdout,
        repeats=fresh_repeats(job.run),
    )
    with Laboratory(stand_in(own, middle, by=job.by, holdout=job.holdout), job.run) as laboratory:
        return arrangements, with_gains_from(confirm(laboratory, *chosen), again)
