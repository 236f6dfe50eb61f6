"""Showing what the reader understood of a source, and whether several fit together."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from colgame.api.options import InspectOptions, JoinOptions
from colgame.api.public import outside, public, refuse
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.data.checks.fit import check_fit
from colgame.data.inspection import Inspection, inspect_ratings, inspect_table
from colgame.data.joint_inspection import JointInspection, PairSummary, inspect_together
from colgame.data.matching import MOST_PARTIES, by_party_column
from colgame.data.meeting import read_together
from colgame.data.options import MeetingOptions, TextOptions
from colgame.data.read_table import read_table
from colgame.data.table import Table
from colgame.data.target import name_list
from colgame.federated.vertical.partnership import Columns, data_findings, join_tables, own_findings
from colgame.federated.vertical.problem import UNALIGNED


@public
def inspect(
    source: Any, *others: Any, **options: Unpack[InspectOptions]
) -> Inspection | JointInspection:
    """The format, columns, counts and findings of a source; for several, how well they fit.

    Args:
        source: Whatever ``read_ratings`` takes.
        others: The other parties' data.

    >>> summary = inspect((["ann", "bob"], ["007", "007"], [4, 2])).summary
    >>> summary.users, summary.items, summary.mean
    (2, 1, 3.0)
    """
    settings = filled(options, InspectOptions)
    text, roles = pick(options, TextOptions), pick(options, JoinOptions)
    if settings["table"]:
        unused = outside(options, TextOptions, JoinOptions) - {"table"}
        refuse(unused, f"is for ratings. Leave it or {flag('table')} out.")
        return _tables([read_table(one, **text) for one in (source, *others)], roles)
    refuse(roles, f"is for tables. Add {flag('table', True)}, or leave it out.")
    data = read_together((source, *others), pick(options, MeetingOptions))
    if len(data) > 1:
        return inspect_together(data, settings["by"])
    [whole] = data
    if whole.parties is not None and 1 < len(whole.party_ids) <= MOST_PARTIES:
        fit = check_fit(whole.party_ids, by_party_column(whole), settings["by"])
        whole = replace(whole, findings=(*fit.findings, *whole.findings))
    return inspect_ratings(whole)


def _tables(tables: Sequence[Table], roles: JoinOptions) -> Inspection | JointInspection:
    settings = filled(roles, JoinOptions)
    columns = Columns(
        settings["label"],
        settings["positive"],
        settings["id"],
        partner_id=settings["partner_id"],
        ignore=name_list(settings["ignore"]),
        group=settings["group"],
    )
    if len(tables) > 2:
        raise ColgameError(
            f"{flag('table')} takes one table or two, not {len(tables)}. Leave some out."
        )
    if len(tables) == 1:
        [table] = tables
        ignored = [table.column(name, flag("ignore")).name for name in columns.ignore]
        kept = replace(table, frame=table.frame.drop(ignored))
        with suppress(*() if roles else (ColgameError,)):  # unasked, a table may have no label
            table = replace(table, findings=(*own_findings(kept, columns), *table.findings))
        return inspect_table(table)
    joined = join_tables(tables[0], tables[1], columns)
    names, shared = (joined.own.name, joined.partner.name), int((joined.matches != UNALIGNED).sum())
    return JointInspection(
        parties=tuple(map(inspect_table, tables)),
        common="users",
        pairs=(PairSummary(names, shared, math.nan, math.nan),),
        repeated_rows=0,
        findings=(*data_findings(joined), *joined.findings),
    )
