"""The docs' examples run, their links lead somewhere, and no flag goes unmentioned."""

import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.api.commands import COMMANDS
from colgame.cli.main import flags_of
from colgame.common.flags import flag
from experiments.published import PUBLISHED

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def example_files(tmp_path, monkeypatch, small_ratings, write_ratings):
    monkeypatch.chdir(tmp_path)
    write_ratings(small_ratings, "ratings.csv")
    for number, name in enumerate("abc"):
        write_ratings(small_ratings.subset(small_ratings.users % 3 == number), f"{name}.csv")
    colgame.measure(small_ratings, epsilons=[20, 10, 5], repeats=3, out="curves.json")
    PUBLISHED.to_frame().drop("margin_1", "margin_2").write_csv("gains.csv")
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(6, 600))
    columns = {
        "id": np.arange(600),
        "site": rng.choice(["north", "south", "east"], 600),
        **{f"x{number + 1}": column for number, column in enumerate(numbers)},
        "colour": rng.choice(["red", "green", "blue"], 600),
        "label": (numbers.sum(axis=0) + rng.normal(size=600) > 0).astype(int),
    }
    pl.DataFrame(columns).write_csv("table.csv")


@pytest.mark.slow
@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, cli):
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        commands = re.findall(r"^\$ colgame (.*)", code.replace("\\\n", " "), re.MULTILINE)
        assert commands
        for command in commands:
            assert cli.text(*shlex.split(command, comments=True))


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@each_page
def test_no_figure_is_missing(page):
    assert not re.findall(r"<!-- ([\w-]+) -->\s*<!-- /\1 -->", page.read_text())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_documented(command):
    manual = " ".join(page.read_text() for page in PAGES)
    mentioned = {word.replace("--no-", "--") for word in re.findall(r"--[a-z][a-z-]*", manual)}
    flags = set(map(flag, flags_of(COMMANDS[command])))
    assert flags
    assert not flags - mentioned
