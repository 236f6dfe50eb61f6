"""Whether parties whose data differ do better alone, pooled, or with related models."""

from typing import Any, Unpack

from colgame.api.keywords import typed_options
from colgame.api.report import ReportOptions, reported
from colgame.api.tables import MultitaskOptions, multitask_study
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers
from colgame.federated.multitask.curves import LEVELS, checked_levels
from colgame.federated.multitask.measure import measure_multitask
from colgame.federated.multitask.result import Multitask


class ReportedMultitaskOptions(MultitaskOptions, ReportOptions, total=False):
    pass


@typed_options
@reported("multitask")
def multitask(
    table: Any,
    *,
    party_column: str,
    exact: bool = False,
    levels: Numbers | None = None,
    out: PathLike | None = None,
    force: bool = False,
    **options: Unpack[ReportedMultitaskOptions],
) -> Multitask:
    """Measure each party's error alone, pooled, with MOCHA and with Kapuccino.

    Each repeat tests on a different fifth of every party's rows, and cross-validates every
    method's settings on the rest. Cross-validation also chooses each party's model alone, which
    gains are relative to, and the way to collaborate.

    Args:
        table: A CSV file, or a pandas or polars frame, with all parties' rows.
        party_column: The column that says whose row it is.
        exact: Use the exact kernel, which sends support vectors to the other parties.
        levels: Also measure two parties' curves at these levels of suppression.
        out: Write those curves here, for ``solve``; ``levels`` is then 0, 0.2, 0.4, 0.6 by default.
        force: Replace what ``out`` would overwrite, even if colgame did not write it.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=60)
    >>> opposite = {"site": ["a", "b"] * 30, "x": x, "label": x * np.tile([1, -1], 30)}
    >>> result = multitask(opposite, party_column="site", repeats=1, cache=False)
    >>> result.metric, bool(result.resemblance[0, 1] < 0)
    ('rmse', True)
    """
    if out is not None:
        check_output(out, inputs=(table,), force=force)
        levels = LEVELS if levels is None else levels
    study = multitask_study(table, party_column, options, exact=exact)
    grid = None if levels is None else checked_levels(study.parties, levels)
    result = measure_multitask(study, grid)
    if out is not None and result.curves:
        result.curves.save(out, force=force)
    return result
