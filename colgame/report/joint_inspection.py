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
        header = ["Parties", f"Shared {result.common}", "Popularity", "Mean rating"]
        last = "The last two are correlations"
        if isinstance(summary, EventSummary):
            header, last = header[:-1], "The last is a correlation"
        blocks += [
            Grid(header, [_row(pair)[: len(header)] for pair in result.pairs]),
            Paragraph(
                f"{last} over the shared {result.common}, corrected for "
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


def _row(pair: PairSummary) -> list[str]:
    figures = pair.popularity_correlation, pair.mean_correlation
    cells = ("unknown" if math.isnan(one) else f"{one:.2f}" for one in figures)
    return [" and ".join(pair.parties), f"{pair.shared:,}", *cells]
