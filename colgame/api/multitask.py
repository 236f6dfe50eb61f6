"""Whether parties whose data differ do better alone, pooled, or with related models."""

from typing import Any, Unpack

from colgame.api.options import MultitaskOptions
from colgame.api.outputs import reported
from colgame.api.public import public
from colgame.api.tables import multitask_study
from colgame.common.files import check_output
from colgame.common.options import filled
from colgame.federated.multitask.curves import LEVELS, checked_levels
from colgame.federated.multitask.measure import measure_multitask
from colgame.federated.multitask.result import Multitask


@public
@reported("multitask")
def multitask(table: Any, **options: Unpack[MultitaskOptions]) -> Multitask:
    """Measure each party's error alone, pooled, with MOCHA and with Kapuccino.

    Each repeat tests on a different fifth of every party's rows, and cross-validates every
    method's settings on the rest. Cross-validation also chooses each party's model alone, which
    gains are relative to, and the way to collaborate.

    Args:
        table: A CSV file, or a pandas or polars frame, with all parties' rows.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=60)
    >>> opposite = {"site": ["a", "b"] * 30, "x": x, "label": x * np.tile([1, -1], 30)}
    >>> result = multitask(opposite, party_column="site", repeats=1, cache=False)
    >>> result.metric, bool(result.resemblance[0, 1] < 0)
    ('rmse', True)
    """
    settings = filled(options, MultitaskOptions)
    out, force, levels = settings["out"], settings["force"], settings["levels"]
    if out is not None:
        check_output(out, inputs=(table,), force=force)
        levels = LEVELS if levels is None else levels
    study = multitask_study(table, options["party_column"], options, exact=settings["exact"])
    grid = None if levels is None else checked_levels(study.parties, levels)
    result = measure_multitask(study, grid)
    if out is not None and result.curves:
        result.curves.save(out, force=force)
    return result
