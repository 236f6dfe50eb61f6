"""How good a model one table allows, and which pairs of its columns matter."""

from typing import Any, Unpack

import numpy as np

from colgame.api.keywords import typed_options
from colgame.api.options import WorkerOptions
from colgame.api.report import ForcedReportOptions, reported
from colgame.api.tables import TableOptions, read_repeats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import require_extra
from colgame.common.options import pick
from colgame.data.options import TextOptions
from colgame.data.people import People, people_in
from colgame.data.read_table import read_table
from colgame.data.table import Table
from colgame.data.target import Names, Target, input_columns, name_list, read_target
from colgame.evaluation.runner import read_workers
from colgame.federated.interactions.result import ABLATIONS, OPTINTER, RIVALS, Interactions
from colgame.federated.interactions.study import TEST_SHARE, InteractionStudy


class InteractionOptions(TableOptions, ForcedReportOptions, total=False):
    pass


@typed_options
@reported("interactions")
def interactions(
    table: Any,
    *,
    partner_columns: Names = (),
    models: Names = RIVALS,
    ablations: bool = False,
    **options: Unpack[InteractionOptions],
) -> Interactions:
    """Run OptInter and its rivals on a table, and say how each pair of columns is best modelled.

    A quarter of the rows is kept from all training and tuning, and each repeat is scored on its
    own part of that quarter. Needs the ``neural`` extra.

    Args:
        table: A CSV or libFM file, or a pandas or polars frame.
        partner_columns: The columns that a partner would bring.
        models: The rivals to run beside OptInter.
        ablations: Also run a bi-level search, no retraining, and baselines of OptInter's size.

    >>> import numpy as np
    >>> a, b, c = np.random.default_rng(0).integers(2, size=(3, 120))
    >>> table = {"a": a, "b": b, "c": c, "label": a ^ b}
    >>> interactions(table, models=(), repeats=1, cache=False).pairs[0].columns
    ('a', 'b')
    """
    require_extra("neural", "colgame interactions")
    repeats, seed = read_repeats(options)
    workers = read_workers(**pick(options, WorkerOptions))
    shown = (OPTINTER, *_rivals(models), *(ABLATIONS if ablations else ()))
    data, label = read_table(table, **pick(options, TextOptions)), options.get("label", "label")
    target = read_target(data, label, options.get("positive"))
    people = people_in(data, group := options.get("group"), label)
    positive = _checked_class(data, label, target, people, repeats)
    columns = input_columns(data, [label, group], options.get("ignore", ()))
    partner = _partner_columns(data, columns, [n for n in name_list(partner_columns) if n != group])

    from colgame.federated.interactions.measure import measure_interactions  # loads torch

    study = InteractionStudy(data, label, positive, target, columns, partner, repeats, seed, group)
    return measure_interactions(study, shown, workers)


def _rivals(models: Names) -> list[str]:
    known = {name.lower(): name for name in (OPTINTER, *RIVALS)}
    wanted = [name.lower() for name in name_list(models)]
    for name in wanted:
        if name not in known:
            raise unknown_choice("--models", name, known)
    return [name for name in RIVALS if name.lower() in wanted]


def _checked_class(table: Table, label: str, target: Target, people: People, repeats: int) -> str:
    place = f"{table.name}, column {label!r}"
    if target.positive is None:
        raise ColgameError(
            f"{place}: {len(np.unique(target.values)):,} different numbers, but these models tell "
            "two classes apart. Name one value with --positive, or another --label."
        )
    classes = people.classes(target.values)[people.firsts(np.arange(len(table)))]
    rarer, unit = (
        int(min(classes.sum(), (1 - classes).sum())),
        "people" if people.column else "rows",
    )
    if rarer < (needed := round(repeats / TEST_SHARE)):
        raise ColgameError(
            f"{place}: the rarer class has {rarer:,} of the {needed:,} {unit} needed for --repeats "
            f"{repeats}. Use more {unit} or fewer repeats."
        )
    return target.positive


def _partner_columns(table: Table, columns: tuple[str, ...], given: Names) -> tuple[str, ...]:
    partner = name_list(given)
    for name in partner:
        if name not in columns:
            raise unknown_choice(f"{table.name}, --partner-columns", name, columns)
    if len(partner) == len(columns):
        raise ColgameError("--partner-columns: that is every column. Keep at least one as yours.")
    return partner
