"""Showing what the reader understood of a source, and whether several fit together."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, TypedDict, Unpack

from colgame.api.keywords import typed_options
from colgame.common.errors import ColgameError
from colgame.common.options import pick
from colgame.data.checks.fit import check_fit
from colgame.data.inspection import Inspection, inspect_ratings, inspect_table
from colgame.data.joint_inspection import JointInspection, PairSummary, inspect_together
from colgame.data.matching import MOST_PARTIES, by_party_column
from colgame.data.meeting import read_together
from colgame.data.options import MeetingOptions, TextOptions
from colgame.data.read_table import read_table
from colgame.data.table import Table
from colgame.data.target import Names, name_list
from colgame.federated.vertical.joining import join_tables
from colgame.federated.vertical.partnership import Columns, data_findings, own_findings
from colgame.federated.vertical.problem import UNALIGNED


class RoleOptions(TypedDict, total=False):
    label: Annotated[str, 'For tables, the column to check the others against; "label".']
    positive: Annotated[str | float | None, "Its class to tell from the rest; the last of two."]
    group: Annotated[str | None, "For tables, the column of people; none."]
    id: Annotated[str | None, 'For two tables, the column to join on; "id".']
    partner_id: Annotated[str | None, "Its name in the second table, if that differs."]
    ignore: Annotated[Names, "For tables, the columns to leave out of the checks; none."]


class InspectOptions(MeetingOptions, RoleOptions, total=False):
    by: Annotated[str, 'What each party has to itself, "users" or "items"; "users".']


@typed_options
def inspect(
    source: Any, *others: Any, table: bool = False, **options: Unpack[InspectOptions]
) -> Inspection | JointInspection:
    """The format, columns, counts and findings of a source; for several, how well they fit.

    Args:
        source: Whatever ``read_ratings`` takes.
        others: The other parties' data.
        table: Whether to read tables of features, to which of the reader's options only
            ``header`` and ``encoding`` apply.

    >>> summary = inspect((["ann", "bob"], ["007", "007"], [4, 2])).summary
    >>> summary.users, summary.items, summary.mean
    (2, 1, 3.0)
    """
    text, roles = pick(options, TextOptions), pick(options, RoleOptions)
    if table:
        for name in sorted(options.keys() - text.keys() - roles.keys()):
            flag = name.replace("_", "-")
            raise ColgameError(f"--{flag} is for ratings. Leave it or --table out.")
        return _tables([read_table(one, **text) for one in (source, *others)], roles)
    for name in roles:
        raise ColgameError(
            f"--{name.replace('_', '-')} is for tables. Add --table, or leave it out."
        )
    data, by = read_together((source, *others), pick(options, MeetingOptions)), options.get("by")
    if len(data) > 1:
        return inspect_together(data, by or "users")
    [whole] = data
    if whole.parties is not None and 1 < len(whole.party_ids) <= MOST_PARTIES:
        fit = check_fit(whole.party_ids, by_party_column(whole), by or "users")
        whole = replace(whole, findings=(*fit.findings, *whole.findings))
    return inspect_ratings(whole)


def _tables(tables: Sequence[Table], roles: RoleOptions) -> Inspection | JointInspection:
    columns = Columns(
        roles.get("label", "label"),
        roles.get("positive"),
        roles.get("id"),
        partner_id=roles.get("partner_id"),
        ignore=name_list(roles.get("ignore", ())),
        group=roles.get("group"),
    )
    if len(tables) > 2:
        raise ColgameError(f"--table takes one table or two, not {len(tables)}. Leave some out.")
    if len(tables) == 1:
        [table] = tables
        ignored = [table.column(name, "--ignore").name for name in columns.ignore]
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
