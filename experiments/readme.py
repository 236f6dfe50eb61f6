"""The screens in the README and the tutorial, and the how-to pages' pictures, from real runs.

The picture is a part of report.html, so it needs Playwright, and Chromium on the PATH.
"""

import io
import runpy
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

import colgame
from colgame.report.plan import describe
from colgame.report.terminal import show
from experiments.shared import DOCS, FIGURES, RATING_SETS, data_file, publish

MONEY = {"value_per_percent": "20k", "currency": "EUR"}


def first_screen(plan):
    screen = io.StringIO()
    show(describe(plan), Console(file=screen, width=96, force_terminal=True, color_system=None))
    return "\n".join(line.rstrip() for line in screen.getvalue().splitlines())


def photograph(page, picture):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(offline=True)
        tab.goto(page.as_uri())
        tab.add_style_tag(content=".chart { padding: 1em }")
        tab.locator(".chart").screenshot(path=picture)


def main():
    if not shutil.which("chromium"):
        sys.exit("The picture needs Chromium on the PATH.")
    log = data_file("dated/amazon-beauty.csv.gz")
    with TemporaryDirectory() as folder, chdir(log.parent):
        plan = colgame.plan(log.name, split="1:8", **MONEY, out=folder)
        photograph(Path(folder, "report.html"), FIGURES / "first-page.png")
    publish(
        "../README.md",
        "output",
        "Here the reviewers of Amazon's beauty products (McAuley et al., 2015) are dealt out to a\n"
        "small and a large party, whose lists are tested on what came later:\n\n"
        f"```text\n$ {plan.command}\n\n{first_screen(plan)}\n```",
    )
    with TemporaryDirectory() as folder, chdir(folder):
        runpy.run_path(DOCS / "make_shops.py")
        shops = colgame.plan("ash.csv", "birch.csv", names="Ash,Birch")
    publish("tutorial.md", "plan", f"```text\n{first_screen(shops)}\n```")
    ratings = colgame.plan(data_file(RATING_SETS["ML-100K"]))
    colgame.plot(ratings, kind="price-of-privacy", out=FIGURES / "price-of-privacy.png")


if __name__ == "__main__":
    main()
