"""How good a model one table allows, and which pairs of its columns matter."""

from typing import Any, Unpack

import numpy as np

from colgame.api.options import InteractionOptions, WorkerOptions
from colgame.api.outputs import reported
from colgame.api.public import public
from colgame.api.tables import read_repeats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import require_extra
from colgame.common.flags import flag
from colgame.common.options import Names, filled, pick
from colgame.data.options import TextOptions
from colgame.data.people import People, people_in
from colgame.data.read_table import read_table
from colgame.data.table import Table
from colgame.data.target import Target, input_columns, name_list, read_target
from colgame.evaluation.runner import read_workers
from colgame.federated.interactions.result import ABLATIONS, OPTINTER, RIVALS, Interactions
from colgame.federated.interactions.study import TEST_SHARE, InteractionStudy


@public
@reported("interactions")
def interactions(table: Any, **options: Unpack[InteractionOptions]) -> Interactions:
    """Run OptInter and its rivals on a table, and say how each pair of columns is best modelled.

    A quarter of the rows is kept from all training and tuning, and each repeat is scored on its
    own part of that quarter. Needs the ``neural`` extra.

    Args:
        table: A CSV or libFM file, or a pandas or polars frame.

    >>> import numpy as np
    >>> a, b, c = np.random.default_rng(0).integers(2, size=(3, 120))
    >>> table = {"a": a, "b": b, "c": c, "label": a ^ b}
    >>> interactions(table, models=(), repeats=1, cache=False).pairs[0].columns
    ('a', 'b')
    """
    require_extra("neural", "colgame interactions")
    settings = filled(options, InteractionOptions)
    label, group = settings["label"], settings["group"]
    repeats, seed = read_repeats(options)
    workers = read_workers(**filled(options, WorkerOptions))
    shown = (OPTINTER, *_rivals(settings["models"]), *(ABLATIONS if settings["ablations"] else ()))
    data = read_table(table, **pick(options, TextOptions))
    target = read_target(data, label, settings["positive"])
    _check_classes(data, target, people_in(data, group, label), repeats)
    columns = input_columns(data, [label, group], settings["ignore"])
    brought = [name for name in name_list(settings["partner_columns"]) if name != group]
    partner = _partner_columns(data, columns, brought)

    from colgame.federated.interactions.measure import measure_interactions  # loads torch

    study = InteractionStudy(data, target, columns, partner, repeats, seed, group)
    return measure_interactions(study, shown, workers)


def _rivals(models: Names | None) -> list[str]:
    known = {name.lower(): name for name in (OPTINTER, *RIVALS)}
    wanted = [name.lower() for name in name_list(RIVALS if models is None else models)]
    for name in wanted:
        if name not in known:
            raise unknown_choice(flag("models"), name, known)
    return [name for name in RIVALS if name.lower() in wanted]


def _check_classes(table: Table, target: Target, people: People, repeats: int) -> None:
    place = f"{table.name}, column {target.column!r}"
    if target.positive is None:
        raise ColgameError(
            f"{place}: {len(np.unique(target.values)):,} different numbers, but these models tell "
            f"two classes apart. Name one value with {flag('positive')}, or another "
            f"{flag('label')}."
        )
    classes = people.classes(target.values)[people.firsts(np.arange(len(table)))]
    rarer, unit = (
        int(min(classes.sum(), (1 - classes).sum())),
        "people" if people.column else "rows",
    )
    if rarer < (needed := round(repeats / TEST_SHARE)):
        raise ColgameError(
            f"{place}: the rarer class has {rarer:,} of the {needed:,} {unit} needed for "
            f"{flag('repeats', repeats)}. Use more {unit} or fewer repeats."
        )


def _partner_columns(table: Table, columns: tuple[str, ...], given: Names) -> tuple[str, ...]:
    partner = name_list(given)
    for name in partner:
        if name not in columns:
            raise unknown_choice(f"{table.name}, {flag('partner_columns')}", name, columns)
    if len(partner) == len(columns):
        raise ColgameError(
            f"{flag('partner_columns')}: that is every column. Keep at least one as yours."
        )
    return partner
