"""Pooling ratings against vertical federated learning, on one split and the same test ratings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.common.options import Numbers
from colgame.common.progress import stage
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.data.parties import Parties, form_parties
from colgame.data.ratings import Ratings
from colgame.data.read_ratings import READER_OPTIONS
from colgame.data.target import Names
from colgame.federated.vertical.choice import read_methods, read_repeats, read_share
from colgame.federated.vertical.ratings import PartlyShared
from colgame.federated.vertical.standings import Runs, Standings, gain_over, standings
from colgame.game.solution import Solution
from colgame.game.solve import solve
from colgame.planning.compare import pooling
from colgame.planning.compare.ranking import exposure, leading, refused_by_the_game
from colgame.planning.compare.result import Comparison
from colgame.planning.game_options import GAME_OPTIONS, checked_game_options
from colgame.privacy.mechanism import UNPROTECTED
from colgame.simulation.designs import Design, design_of, measure_designs
from colgame.simulation.inputs import listed, read_all, sort_options
from colgame.simulation.mechanisms import choose_mechanism
from colgame.simulation.simulator import Laboratory, Run, read_run

_EMBEDDINGS = Guarantee(shares="embeddings of its user factors", leaks="each shared user's taste")
_FACTORS = replace(_EMBEDDINGS, shares="its user factors")


def compare(
    *ratings: Any,
    split: Numbers | None = None,
    overlap: float = 1.0,
    methods: Names | None = None,
    alone: str = "local",
    quick: bool = False,
    repeats: int | None = None,
    mechanism: str = "randomized-response",
    protocol: str = "exchange",
    **options: Any,
) -> Comparison:
    """Find the best way to work with a partner who has other items for the same users.

    Everything is scored on the first party's held-out ratings. Needs the ``neural`` extra.

    Args:
        ratings: One data set, whose items are dealt out, or one for each party.
        split: The parties' sizes, as "1:4" or (1, 4), where one data set is split.
        overlap: The share of the common users whom the parties can match.
        methods: The vertical methods to run beside Local; all by default.
        alone: "optinter" to run that too; gains are against the best model alone.
        quick: Fewer methods and repeats, unless those are given.
        mechanism: How pooled ratings are protected, and under which ``protocol``.
        options: ``seed``, ``jobs``, ``cache``, and the options of ``solve`` and ``read_ratings``.
    """
    require_extra("neural", "colgame compare")
    reading, running, game = sort_options(
        options, READER_OPTIONS, ("seed", "jobs", "cache"), GAME_OPTIONS
    )
    game, names = checked_game_options(game), read_methods(methods, alone, quick=quick)
    run = read_run(repeats=read_repeats(repeats, quick=quick), **running)
    design = design_of(choose_mechanism(mechanism), protocol, None)
    design.check(by="items", learner=run.learner)
    overlap = read_share("--overlap", overlap)
    data = read_all(listed(ratings), reading)
    parties = _vertical_parties(data, split, overlap)

    solution = solve(_curves(parties, run, design), seed=run.seed, **game)
    runs = _runs(parties, run, design, solution, names)
    ranked = standings(runs, "rmse")
    guarantees = _guarantees(ranked, solution)
    ties = leading(
        runs, ranked, guarantees, solution.terms.max_epsilon, refused_by_the_game(solution)
    )
    return Comparison(
        standings=ranked,
        guarantees=guarantees,
        leader=ties[0] if ties else None,
        ties=ties,
        recommended=min(
            ties, key=lambda name: exposure(ranked[name], guarantees[name]), default=ranked.baseline
        ),
        local_gap=gain_over(runs, "local", pooling.ALONE),
        horizontal_gain=_horizontal_gain(data, split, run) if parties.owners is None else None,
        solution=solution,
        notes=parties.notes,
    )


def _vertical_parties(data: Sequence[Ratings], split: Numbers | None, overlap: float) -> Parties:
    parties = form_parties(data, split=split, by="items")
    if len(parties.names) != 2:
        raise ColgameError(
            f"compare takes two parties, but there are {len(parties.names)}. Give one or two "
            "files, and a --split such as 1:4."
        )
    if overlap == 1:
        return parties
    note = Finding("user-overlap", f"Only {overlap:.0%} of the users can be matched.")
    return PartlyShared(**{**vars(parties), "findings": (*parties.findings, note)}, overlap=overlap)


def _curves(parties: Parties, run: Run, design: Design) -> Curves:
    with Laboratory(parties, run) as laboratory:
        return measure_designs(laboratory, [design])[0]


def _runs(
    parties: Parties, run: Run, design: Design, solution: Solution, names: Sequence[str]
) -> Runs:
    """On fresh repeats: the privacy levels were chosen by their errors on the first ones."""
    from colgame.federated.vertical.runs import prepare, run_methods  # loads torch

    agreed = solution.recommended
    cell = design.cells_at(*agreed.levels)[0] if agreed else None
    factorized, runs = [], defaultdict(list)
    with stage("Matrix factorization", run.repeats) as advance:
        for repeat in range(run.repeats, 2 * run.repeats):
            source = parties.trial(run.seed, repeat)
            factorized.append(pooling.factorize(source, run.learner, design.mechanism, cell))
            advance(1)
    networks = run_methods([prepare(one.trial, cache=run.cache) for one in factorized], names)
    for repeat, one in enumerate(factorized):
        for name, result in one.runs.items():
            runs[name].append(result)
        for name, results in networks.items():
            result = results[repeat]
            factors = 0.0 if result.role == "alone" else one.partner_seconds
            runs[name].append(replace(result, seconds=result.seconds + factors))
    return runs


def _guarantees(ranked: Standings, solution: Solution) -> dict[str, Guarantee]:
    by_role = {"pooled": UNPROTECTED, "federated": _EMBEDDINGS, "ceiling": _FACTORS}
    guarantees = {one.name: by_role[one.role] for one in ranked.entries if one.role in by_role}
    if solution.recommended and solution.curves.guarantees:
        guarantees[pooling.PROTECTED] = solution.curves.guarantees[1][solution.recommended.cell[1]]
    return guarantees


def _horizontal_gain(data: Sequence[Ratings], split: Numbers | None, run: Run) -> Estimate:
    pooled = design_of(choose_mechanism("suppression"), "joint", (0.0,))
    return _curves(form_parties(data, split=split, by="users"), run, pooled).gain(0, 0, 0)
