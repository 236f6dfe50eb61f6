"""The poster's experiments: sizes, an unconcerned and a concerned partner, the equilibrium map.

Pass a ratings file, such as your copy of the Netflix Prize data, to use it in place of ML-1M.
"""

import colgame
from colgame.common.intervals import mean_interval
from colgame.report.canvas import MARKERS, new_figure, save_figure
from colgame.report.numbers import percent_margin
from experiments.shared import figure_path, markdown_table, own_or_ml_1m, publish_unless_own

LARGER = (8, 4, 2, 1)
MECHANISMS = ("suppression", "bounded-dp")


def standpoints(measured, mechanism):
    """For each ratio from 1:8 to 8:1, one party's gains as [repeat, own level, partner's]."""
    views = {f"1:{size}": measured[mechanism, size].repeat_gains[:, 0] for size in LARGER}
    for size in LARGER[-2::-1]:
        views[f"{size}:1"] = measured[mechanism, size].repeat_gains[:, 1].swapaxes(1, 2)
    return views


def draw_line(panel, positions, samples, **style):
    estimates = [mean_interval(100 * column) for column in samples]
    margins = [estimate.high - estimate.mean for estimate in estimates]
    panel.errorbar(
        positions, [estimate.mean for estimate in estimates], margins, capsize=2, **style
    )


def sizes(measured):
    views = standpoints(measured, MECHANISMS[0])
    parties = [(size, 0) for size in LARGER] + [(size, 1) for size in LARGER[-2::-1]]
    rows = []
    for (ratio, gains), (size, party) in zip(views.items(), parties, strict=True):
        curves = measured[MECHANISMS[0], size]
        errors = curves.alone[:, party].mean(), curves.together[:, party, 0, 0].mean()
        gain = percent_margin(mean_interval(gains[:, 0, 0]))
        rows.append([ratio, *(f"{error:.4f}" for error in errors), gain])
    header = ["Own size : partner's", "RMSE alone", "RMSE together", "Gain"]
    publish_unless_own("evidence/papers.md", "sizes", markdown_table(header, rows))


def protection(measured):
    figure, panels = new_figure(2, rows=2, size=(5.2, 3.4))
    rows = []
    for row, mechanism in enumerate(MECHANISMS):
        levels, views = measured[mechanism, 1].levels[0], standpoints(measured, mechanism)
        own, partners = panels[2 * row : 2 * row + 2]
        for marker, (ratio, gains) in zip(MARKERS, views.items(), strict=False):
            draw_line(own, levels, gains[:, :, 0].T, marker=marker, label=ratio)
            draw_line(partners, levels, gains[:, 0, :].T, marker=marker, label=ratio)
            losses = gains[:, 0, 0] - gains[:, -1, 0], gains[:, 0, 0] - gains[:, 0, -1]
            if ratio in ("1:8", "1:1", "8:1"):
                lost = (percent_margin(mean_interval(-loss)) for loss in losses)
                rows.append([f"{mechanism} at level {levels[-1]:.2g}", ratio, *lost])
        own.set(title=f"{mechanism}: unconcerned partner", xlabel="Own level", ylabel="Gain (%)")
        partners.set(title=f"{mechanism}: concerned partner", xlabel="Partner's level")
        partners.sharey(own)
    for panel in panels:
        panel.axhline(0, color="black", linewidth=0.6)
    figure.legend(
        *panels[0].get_legend_handles_labels(), title="Own size : partner's", loc="outside right"
    )
    save_figure(figure, figure_path("poster-protection.png"))
    header = ["Protection", "Own size : partner's", "Change by own protection", "By the partner's"]
    publish_unless_own("evidence/papers.md", "protection", markdown_table(header, rows))


def highest(ranges):
    return f"{max(high for _, high in ranges):.2f}" if ranges else "none"


def equilibria(measured):
    rows = []
    for (mechanism, size), curves in measured.items():
        shared = colgame.solve(curves, smooth=True)
        alone = [colgame.solve(curves, privacy_weight=0).break_even[n].deal for n in (0, 1)]
        condition = shared.smooth.condition
        verdict = f"{'holds' if condition.holds else 'fails'} ({condition.slope_mismatch:.0%})"
        limits = map(highest, (shared.shared_break_even.deal, *alone))
        rows.append([mechanism, f"1:{size}", *limits, verdict])
    header = [
        "Mechanism",
        "Sizes",
        "Both concerned",
        "Only party 1",
        "Only party 2",
        "Existence condition (gap in slopes)",
    ]
    publish_unless_own("evidence/papers.md", "equilibria", markdown_table(header, rows))
    colgame.plot(measured["bounded-dp", 1], kind="map", out=figure_path("poster-map.png"))


def main():
    ratings = own_or_ml_1m()
    measured = {
        (mechanism, size): colgame.measure(ratings, mechanism=mechanism, split=(1, size))
        for mechanism in MECHANISMS
        for size in LARGER
    }
    sizes(measured)
    protection(measured)
    equilibria(measured)


if __name__ == "__main__":
    main()
