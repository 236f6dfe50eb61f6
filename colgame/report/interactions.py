"""The models' scores, each pair's method, and what a partner's columns add."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import LOG_LOSS
from colgame.federated.interactions.result import Interactions, ModelScores, PartnerGains
from colgame.report.blocks import Block, Caution, Grid, Paragraph
from colgame.report.numbers import number_interval, percent_interval
from colgame.report.words.intervals import brackets_with_luck
from colgame.report.words.notes import assumptions, opening

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAIRS_SHOWN = 12
_METHOD_COLOURS = {"ignore": "#DDDDDD", "factorise": "#E69F00", "memorise": "#0072B2"}


def describe(result: Interactions) -> list[Block]:
    blocks: list[Block] = [*opening(_headline(result), result.findings), _model_grid(result)]
    if result.pairs:
        blocks += _pair_blocks(result)
    if result.partnership:
        blocks += _partnership_blocks(result.partnership)
    design = f"Predicting {result.label} = {result.positive} on {result.rows:,} rows."
    design += f" {brackets_with_luck(result.repeats)}"
    return [*blocks, *assumptions([design, *result.findings], "Notes")]


def _headline(result: Interactions) -> str:
    own, *rivals = result.models
    subject = "With the partner's columns, OptInter" if result.partnership else "OptInter"
    text = f"{subject} reaches AUC {own.auc.mean:.3f} and log loss {own.log_loss.mean:.3f}."
    groups = {
        "beats": [model.name for model in rivals if model.log_loss_difference.low > 0],
        "is within noise of": [m.name for m in rivals if m.log_loss_difference.within_noise],
        "loses to": [model.name for model in rivals if model.log_loss_difference.high < 0],
    }
    clauses = [f"{verb} {', '.join(names)}" for verb, names in groups.items() if names]
    return f"{text} In log loss it {'; it '.join(clauses)}." if clauses else text


def _model_grid(result: Interactions) -> Grid:
    def row(model: ModelScores) -> list[str]:
        own = model is result.models[0]
        return [
            model.name,
            number_interval(model.auc),
            number_interval(model.log_loss),
            "" if own else number_interval(model.log_loss_difference),
            _size(model.parameters),
        ]

    header = ["Model", "AUC", LOG_LOSS.label.capitalize(), "Minus OptInter's", "Parameters"]
    title = "Every model has your columns and the partner's" if result.partnership else ""
    return Grid(header, [row(model) for model in result.models], title)


def _size(count: Estimate) -> str:
    mean, low, high = (
        f"{number / 1000:,.0f}k" if number >= 10_000 else f"{number:,.0f}"
        for number in (count.mean, count.low, count.high)
    )
    return mean if low in (high, "nan") else f"{mean} ({low} to {high})"


def _pair_blocks(result: Interactions) -> list[Block]:
    counts = Counter(pair.method for pair in result.pairs)
    title = (
        f"Of {len(result.pairs)} pairs, {counts['memorise']} are memorised, "
        f"{counts['factorise']} factorised and {counts['ignore']} ignored (left for the "
        "network to combine by itself)."
    )
    used = [pair for pair in result.pairs if pair.method != "ignore"]
    if not used:
        return [Paragraph(title)]
    rows = [
        [
            " x ".join(pair.columns) + (" (cross-party)" if pair.cross_party else ""),
            pair.method,
            f"{pair.votes[pair.method]} of {result.repeats}",
            f"{pair.information:.4f}",
        ]
        for pair in used[:_PAIRS_SHOWN]
    ]
    if len(used) > _PAIRS_SHOWN:
        title += f" The {_PAIRS_SHOWN} most informative in use (the JSON has all):"
    header = ["Pair", "Method", "Repeats", "Information, nats"]
    return [Paragraph(title), Grid(header, rows, text_columns=2)]


def _partnership_blocks(partnership: PartnerGains) -> list[Block]:
    gains = {
        "No interaction across the parties": partnership.gain_additive,
        "Cross-party pairs not memorised": partnership.gain_unmemorised,
        "Everything (memorising needs raw values)": partnership.gain,
    }
    rows = [[name, percent_interval(gain, 1)] for name, gain in gains.items()]
    text = (
        f"Without the partner's columns OptInter has AUC {partnership.alone_auc.mean:.3f} and "
        f"log loss {partnership.alone_log_loss.mean:.3f}. "
    )
    if partnership.gain.within_noise:
        text += "What they add is within noise, so it cannot be divided up."
    elif partnership.gain.mean <= 0:
        text += "With them the model is no better."
    else:
        text += (
            f"Cross-party pairs give {_share(partnership.cross_party_share)} of the gain, and "
            f"{_share(partnership.unmemorised_share)} is left if they may not be memorised."
        )
    grid = Grid(["With the partner's columns", f"Gain in {LOG_LOSS.label}"], rows)
    return [Paragraph(text), grid, *_baseline_cautions(partnership)]


def _baseline_cautions(partnership: PartnerGains) -> list[Block]:
    if (simpler := partnership.simpler_alone) is None:
        return []
    against = f"Against that, the gain with everything is {percent_interval(simpler.gain, 1)}."
    return [Caution(f"{simpler.warning.message} {against}")]


def _share(share: Estimate) -> str:
    return percent_interval(share, 0).removeprefix("+")


def figure(result: Interactions) -> "Figure":
    """Each pair's mutual information with the label, beside the method chosen for it."""
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    from colgame.report.canvas import name_cells, new_figure

    paired = {name for pair in result.pairs for name in pair.columns}
    columns = [name for name in result.columns if name in paired] or list(result.columns)
    information, methods = np.full((2, len(columns), len(columns)), np.nan)
    for pair in result.pairs:
        first, second = (columns.index(name) for name in pair.columns)
        cells = [first, second], [second, first]
        information[cells] = pair.information
        methods[cells] = list(_METHOD_COLOURS).index(pair.method)

    side = max(4.6, 0.22 * len(columns) + 2)
    picture, (left, right) = new_figure(2, size=(side + 1.2, side))
    image = left.imshow(information, cmap="viridis", vmin=0, aspect="auto")
    picture.colorbar(image, ax=left, shrink=0.7, label="nats")
    colours = ListedColormap(list(_METHOD_COLOURS.values()))
    right.imshow(methods, cmap=colours, vmin=0, vmax=2, aspect="auto")
    patches = [Patch(color=colour, label=name) for name, colour in _METHOD_COLOURS.items()]
    right.legend(handles=patches[::-1], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    partner = result.partnership.columns if result.partnership else ()
    for panel, title in ((left, "Mutual information with the label"), (right, "Chosen method")):
        panel.set_title(title)
        name_cells(panel, [name + (" (partner)" if name in partner else "") for name in columns])
    return picture
