"""Several parties' data side by side, and how well it fits."""

import math

from colgame.common.findings import is_undermined
from colgame.data.inspection import EventSummary, Inspection
from colgame.data.joint_inspection import JointInspection, PairSummary
from colgame.report.blocks import Block, Grid, Lead, Paragraph
from colgame.report.words import notes


def describe(result: JointInspection) -> list[Block]:
    blocks = [*notes.warnings(result.findings), Lead(_headline(result))]
    blocks.append(Grid(["Party", "Holds"], [[p.name, _holds(p)] for p in result.parties], "", 2))
    if (summary := result.parties[0].summary) is not None:
        is_log = isinstance(summary, EventSummary)
        last = "Taken together" if is_log else "Mean rating"
        header = ["Parties", f"Shared {result.common}", "Popularity", last]
        blocks += [
            Grid(header, [_row(pair, is_log=is_log) for pair in result.pairs]),
            Paragraph(
                f"The last two are correlations over the shared {result.common}, corrected for "
                "sampling noise: near 1 for like audiences, near 0 where IDs mean different things."
            ),
        ]
    return [*blocks, *notes.assumptions(result.findings, "Notes")]


def _headline(result: JointInspection) -> str:
    if is_undermined(result.findings):
        return "These do not fit together as they stand: act on the warning above."
    count = min(pair.shared for pair in result.pairs)
    shared = f"{'each two' if len(result.pairs) > 1 else 'they'} share "
    shared += f"{'at least ' * (len(result.pairs) > 1)}{count:,} {result.common}"
    if any(one.is_warning for one in result.findings):
        return f"These can be measured together, but mind the warning above: {shared}."
    return f"No check speaks against measuring these together: {shared}."


def _holds(party: Inspection) -> str:
    summary = party.summary
    if summary is None:
        return f"{party.rows:,} rows and {len(party.columns):,} columns"
    sizes = f"by {summary.users:,} users of {summary.items:,} items"
    if isinstance(summary, EventSummary):
        return f"{summary.events:,} events {sizes}"
    low, high = summary.scale
    return f"{party.rows:,} ratings {sizes}, from {low:g} to {high:g}, mean {summary.mean:.2f}"


def _row(pair: PairSummary, *, is_log: bool) -> list[str]:
    last = pair.affinity_correlation if is_log else pair.mean_correlation
    figures = pair.popularity_correlation, last
    cells = ("unknown" if math.isnan(one) else f"{one:.2f}" for one in figures)
    return [" and ".join(pair.parties), f"{pair.shared:,}", *cells]
