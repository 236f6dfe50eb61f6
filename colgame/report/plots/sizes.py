"""The gain as an unseen partner grows."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.intervals import Estimate
from colgame.game.deals import NO_GAIN, Deal
from colgame.report.canvas import literal
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved, columns_of
from colgame.report.words.names import deal_name

Group = tuple[list[Solved], Deal | None]

_ASIDE = 1.05  # moves the pessimistic case off the estimate's bar


def size_rows(subjects: Sequence[Solved]) -> list[Row]:
    return [
        {
            "curves": one.label,
            **{f"level_{n + 1}": deal.levels[n] if deal else 0.0 for n in (0, 1)},
            "partner_size": one.partner_size,
            "pessimistic": one.pessimistic,
            "party": one.curves.parties[party],
            **columns_of("gain", _gain(one, party, deal)),
        }
        for group, deal in _groups(subjects)
        for one in group
        for party in (0, 1)
    ]


def draw_sizes(subjects: Sequence[Solved]) -> Figure:
    groups = _groups(subjects)
    sizes = sorted({one.partner_size or 0 for one in subjects})
    figure, panels = new_panels(2)
    handles = []
    for party, panel in enumerate(panels):
        for position, (group, deal) in enumerate(groups):
            central = {**style.line_style(position), "label": _name(group[0], deal)}
            gloomy = {**central, "ls": "", "mfc": "white", "ms": 7, "label": "pessimistic case"}
            for pessimistic, look in ((False, central), (True, gloomy)):
                if cases := [one for one in group if one.pessimistic == pessimistic]:
                    across = [(one.partner_size or 0) * _ASIDE**pessimistic for one in cases]
                    gains = [_gain(one, party, deal) for one in cases]
                    handles.append(style.draw_series(panel, across, gains, 100, **look))
        panel.set(xscale="log", xlim=(sizes[0] / 1.3, sizes[-1] * 1.3))
        panel.set_xticks(sizes, [f"{size:g}" for size in sizes])
        panel.minorticks_off()
        panel.axhline(0, color=style.INK, linewidth=1)
        title = f"Gain for {style.party_labels(groups[0][0][0].curves)[party]}"
        style.caption(panel, title, "partner's size, as a multiple of yours", "gain, %")
        style.rule(panel)
    legend_below(figure, handles)
    return figure


def _name(subject: Solved, deal: Deal | None) -> str:
    levels = deal_name(subject.curves, deal) if deal else "unprotected"
    return literal(f"{subject.curves.arrangement}: {levels}")


def _gain(subject: Solved, party: int, deal: Deal | None) -> Estimate:
    if deal and not deal.parts[1 - party].sends:
        return NO_GAIN
    return subject.curves.gain(party, *(deal.cell if deal else (0, 0)))


def _groups(subjects: Sequence[Solved]) -> list[Group]:
    """Each design's cases by size, with the best deal of its first."""
    groups: dict[tuple[object, ...], list[Solved]] = {}
    for one in subjects:
        if one.partner_size is None:
            raise ColgameError(
                f"{flag('kind', 'partner-size')}: {one.label} has no unseen partner. Run plan or "
                f"measure with {flag('partner_size')}, or choose another kind."
            )
        design = one.curves.arrangement, *map(tuple, one.curves.levels)
        groups.setdefault(design, []).append(one)
    return [
        (
            sorted(group, key=lambda one: (one.partner_size or 0, one.pessimistic)),
            group[0].solution.decision.best,
        )
        for group in groups.values()
    ]
