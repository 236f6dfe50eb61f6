"""The README's output and picture, from a real run."""

import io

from rich.console import Console

import colgame
from colgame.report.blocks import Lead
from colgame.report.plan import describe
from colgame.report.terminal import show
from experiments.shared import FIGURES, data_file, publish


def main():
    plan = colgame.plan(data_file("events/tafeng.csv.gz"), split="1:8")
    print(plan)
    colgame.plot(plan, kind="gain-kept", out=FIGURES / "gain-kept.png")
    blocks, screen = describe(plan), io.StringIO()
    advice = next(number for number, block in enumerate(blocks) if isinstance(block, Lead))
    console = Console(file=screen, width=96, force_terminal=True, color_system=None)
    show(blocks[: advice + 1], console)
    text = "\n".join(line.rstrip() for line in screen.getvalue().splitlines())
    publish(
        "../README.md",
        "output",
        "The start of `colgame plan tafeng.csv --split 1:8`, which deals a grocer's customers to a "
        f"small\nand a large shop:\n\n```text\n{text}\n```",
    )


if __name__ == "__main__":
    main()
