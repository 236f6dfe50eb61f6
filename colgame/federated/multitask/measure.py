"""Whether parties whose data differ do better alone, pooled, or with related models."""

from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, check_output
from colgame.common.intervals import Estimate, mean_interval, ratio_interval
from colgame.common.options import Numbers, whole_number
from colgame.data.target import Names
from colgame.evaluation.checkpoints import checkpoints_for
from colgame.evaluation.metrics import bounded_interval
from colgame.federated.multitask.curves import LEVELS, checked_levels, measure_curves
from colgame.federated.multitask.methods import LANDMARKS
from colgame.federated.multitask.parties import read_parties, split_party
from colgame.federated.multitask.result import Choice, MethodErrors, Multitask, capped_gain
from colgame.federated.multitask.runs import (
    Chosen,
    Runs,
    choose_alone,
    choose_together,
    run_methods,
)
from colgame.federated.multitask.solver import Schedule

_MOST_EXACT_ROWS = 3000


def multitask(
    table: Any,
    *,
    party_column: str,
    label: str = "label",
    positive: str | float | None = None,
    ignore: Names = (),
    parties: Names = (),
    train_rows: int | None = None,
    landmarks: int = LANDMARKS,
    exact: bool = False,
    levels: Numbers | None = None,
    out: PathLike | None = None,
    repeats: int = 5,
    seed: int = 0,
    header: bool | None = None,
    cache: bool = True,
) -> Multitask:
    """Measure each party's error alone, pooled, with MOCHA and with Kapuccino.

    Each repeat tests on a different fifth of every party's rows, and cross-validates every
    method's settings on the rest. Cross-validation also chooses each party's model alone, which
    gains are relative to, and the way to collaborate.

    Args:
        table: A CSV file, or a pandas or polars frame, with all parties' rows.
        party_column: The column that says whose row it is.
        label: The column to predict: classes or numbers.
        positive: The class to tell from the rest; needed where there are more than two.
        ignore: Columns to leave out.
        parties: The parties to keep; all by default.
        train_rows: The most rows that each party trains on.
        landmarks: The most centroids in the kernel's approximation.
        exact: Use the exact kernel, which sends support vectors to the other parties.
        levels: Also measure two parties' curves at these levels of suppression.
        out: Write those curves here, for ``solve``; ``levels`` is then 0, 0.2, 0.4, 0.6 by default.
        header: Whether the first line names the columns; guessed by default.
        cache: Keep finished work on disk, and reuse it.
    """
    repeats, seed = whole_number("--repeats", repeats), whole_number("--seed", seed, least=0)
    rank = None if exact else whole_number("--landmarks", landmarks, least=2, most=2000)
    if out is not None:
        check_output(out, inputs=(table,))
        levels = LEVELS if levels is None else levels
    data = read_parties(
        table,
        party_column=party_column,
        label=label,
        positive=positive,
        ignore=ignore,
        parties=parties,
        train_rows=train_rows,
        header=header,
    )
    grid = None if levels is None else checked_levels(data, levels)
    sizes = tuple(len(split_party(data, name, 0, seed)[0]) for name in data.names)
    if exact and sum(sizes) > _MOST_EXACT_ROWS:
        raise ColgameError(
            f"--exact: {sum(sizes):,} training rows are more than the {_MOST_EXACT_ROWS:,} it can "
            "take. Leave it out, or use --parties or --train-rows."
        )
    done = checkpoints_for(data, seed, rank, cache=cache)
    runs = run_methods(data, repeats, seed, rank, done)
    curves = None
    if grid is not None:
        curves = measure_curves(data, grid, done, repeats=repeats, seed=seed, landmarks=rank)
        if out is not None:
            curves.save(out)
    alone, together = choose_alone(runs), choose_together(runs)
    lowest = min((run.errors for run in runs), key=np.mean)
    methods = tuple(_summary(run, alone.errors, lowest) for run in runs)
    return Multitask(
        table=data.table.name,
        label=label,
        positive=data.target.positive,
        metric=data.metric,
        parties=data.names,
        training_rows=sizes,
        repeats=repeats,
        seed=seed,
        methods=methods,
        alone=_choice(alone),
        together=_choice(together),
        gain=_gain(together.errors.mean(axis=1), alone.errors.mean(axis=1)),
        party_gains=tuple(map(_gain, together.errors.T, alone.errors.T)),
        resemblance=_resemblance(runs),
        curves=curves,
        notes=(*data.notes, *_gap_notes(methods)),
    )


def _choice(chosen: Chosen) -> Choice:
    return Choice(
        votes=chosen.votes,
        error=bounded_interval(chosen.errors.mean(axis=1)),
        party_errors=tuple(map(bounded_interval, chosen.errors.T)),
    )


def _summary(run: Runs, alone: Floats, lowest: Floats) -> MethodErrors:
    errors, fits = run.errors.mean(axis=1), run.fits
    _, aucs, mistakes = np.ma.masked_invalid(run.scores).mean(axis=1).filled(np.nan).T
    sharpnesses = [fit.sharpness for fit in fits if fit.sharpness]
    federated = run.method.sharing == "multitask"
    return MethodErrors(
        name=run.method.name,
        sharing=run.method.sharing,
        error=bounded_interval(errors),
        validation_error=float(run.validation.mean()),
        gain=_gain(errors, alone.mean(axis=1)),
        excess=mean_interval(errors - lowest.mean(axis=1)),
        auc=bounded_interval(aucs, highest=1),
        mistakes=bounded_interval(mistakes, highest=1),
        party_errors=tuple(map(bounded_interval, run.errors.T)),
        party_gains=tuple(map(_gain, run.errors.T, alone.T)),
        cost=_middle([fit.cost for fit in fits]),
        sharpness=_middle(sharpnesses) if sharpnesses else None,
        gap=max(fit.gap for fit in fits),
        traffic=float(np.mean([fit.traffic for fit in fits])) if federated else None,
    )


def _gain(errors: Floats, alone: Floats) -> Estimate:
    """A ratio of means, since one repeat's error alone can be next to nothing."""
    return capped_gain(ratio_interval(alone - errors, alone))


def _middle(settings: list[float]) -> float:
    return sorted(settings)[len(settings) // 2]


def _resemblance(runs: list[Runs]) -> Floats:
    related = (run for run in runs if run.method.sharing == "multitask")
    fits = min(related, key=lambda run: run.validation.mean()).fits
    relationship = np.mean([fit.relationship for fit in fits], axis=0)
    scales = np.sqrt(np.diag(relationship))
    return relationship / np.outer(scales, scales)


def _gap_notes(methods: tuple[MethodErrors, ...]) -> list[str]:
    return [
        f"{method.name}: a fit ran out of rounds with a duality gap of {method.gap:.0%}."
        for method in methods
        if method.gap > 2 * Schedule.gap
    ]
