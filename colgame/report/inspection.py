"""What the reader understood, in words and small tables."""

from colgame.data.inspection import ColumnSummary, EventSummary, Inspection, RatingSummary, iso_time
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.words.notes import assumptions, warnings

_BAR_WIDTH = 30
_EXAMPLE_WIDTH = 18
_MOST_TYPES = 30


def describe(result: Inspection) -> list[Block]:
    summary = result.summary
    if isinstance(summary, EventSummary):
        blocks = _events(result, summary)
    else:
        blocks = _table(result) if summary is None else _ratings(result, summary)
    return [*warnings(result.findings), *blocks, *assumptions(result.findings, "Notes")]


def _table(result: Inspection) -> list[Block]:
    rows = [
        (c.name, c.role, _examples(c), f"{c.distinct:,}", f"{c.missing:,}") for c in result.columns
    ]
    return [
        Lead(f"{result.name}: {result.rows:,} rows and {len(result.columns):,} columns."),
        Grid(
            ("Column", "Holds", "Examples", "Distinct", "Missing"),
            rows,
            title=f"Read as {result.read_as}",
            text_columns=3,
        ),
    ]


def _ratings(result: Inspection, summary: RatingSummary) -> list[Block]:
    low, high = summary.scale
    share = 100 * result.rows / (summary.users * summary.items)
    return [
        Lead(
            f"{result.name}: {result.rows:,} ratings by {summary.users:,} users of "
            f"{summary.items:,} items, on a scale from {low:g} to {high:g}."
        ),
        Bullets("What was read", result.understood),
        _roles(result),
        _histogram(summary, result.rows),
        Paragraph(
            f"The mean is {summary.mean:.3f} and the standard deviation {summary.deviation:.3f}; "
            f"{share:.3g}% of all pairs are rated.\n"
            f"Ratings for each user: {_spread(summary.per_user)}; for each item: "
            f"{_spread(summary.per_item)}."
        ),
    ]


def _events(result: Inspection, summary: EventSummary) -> list[Block]:
    types = [
        (name or "(none)", f"{rows:,}", f"{weight:g}" if weight else "left out")
        for name, rows, weight in summary.event_types
    ]
    return [
        Lead(
            f"{result.name}: {summary.events:,} events, in {summary.pairs:,} distinct pairs of "
            f"{summary.users:,} users and {summary.items:,} items."
        ),
        Bullets("What was read", result.understood),
        _roles(result),
        *([Grid(("Event type", "Rows", "Weight"), types[:_MOST_TYPES])] if types else []),
        Paragraph(
            f"Items for each user: {_spread(summary.per_user)}; "
            f"{summary.users_with_two / summary.users:.0%} have two or more.\n"
            f"Users for each item: {_spread(summary.per_item)}."
        ),
    ]


def _roles(result: Inspection) -> Grid:
    rows = [(c.role, c.name, _examples(c), f"{c.distinct:,}") for c in result.columns]
    header = ("Role", "Column", "Examples", "Distinct")
    return Grid(header, rows, title=f"Read as {result.read_as}", text_columns=3)


def _histogram(summary: RatingSummary, total: int) -> Grid:
    tallest = max(count for _, _, count in summary.histogram)
    rows = [
        (
            f"{start:g}" if start == end else f"{start:.3g} to {end:.3g}",
            "#" * round(_BAR_WIDTH * count / tallest),
            f"{count:,}",
            f"{count / total:.1%}",
        )
        for start, end, count in summary.histogram
    ]
    return Grid(("Rating", "", "Count", "Share"), rows, text_columns=2)


def _examples(column: ColumnSummary) -> str:
    examples = map(_as_date, column.examples) if column.role == "time" else column.examples
    texts = (" ".join(text.split()) for text in dict.fromkeys(examples))
    return ", ".join(t if len(t) <= _EXAMPLE_WIDTH else f"{t[:_EXAMPLE_WIDTH]}..." for t in texts)


def _as_date(time: str) -> str:
    return iso_time(int(time), has_hours=True)[:16].replace("T", " ").removesuffix(" 00:00")


def _spread(counts: tuple[int, int, int]) -> str:
    least, median, most = counts
    return f"{least:,} to {most:,} (median {median:,})"
