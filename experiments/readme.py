"""The README's output and picture, from a real run."""

import io

from rich.console import Console

import colgame
from colgame.report.blocks import Lead
from colgame.report.plan import describe
from colgame.report.terminal import show
from experiments.shared import FIGURES, RATING_SETS, data_file, publish


def main():
    plan = colgame.plan(data_file(RATING_SETS["ML-1M"]), split="1:1", max_epsilon=5)
    colgame.plot(plan, kind="epsilon", out=FIGURES / "epsilon.png")
    blocks, screen = describe(plan), io.StringIO()
    advice = next(number for number, block in enumerate(blocks) if isinstance(block, Lead))
    console = Console(file=screen, width=96, force_terminal=True, color_system=None)
    show(blocks[: advice + 1], console)
    text = "\n".join(line.rstrip() for line in screen.getvalue().splitlines())
    publish(
        "../README.md",
        "output",
        "The start of `colgame plan ml-1m --split 1:1 --max-epsilon 5`, two halves of MovieLens 1M:"
        f"\n\n```text\n{text}\n```",
    )


if __name__ == "__main__":
    main()
