"""The docs' examples run, their links lead somewhere, and the commands' page is up to date."""

import importlib
import json
import math
import re
import runpy
import shlex
import shutil
from contextlib import chdir
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.data.synthetic import synthetic_events
from colgame.privacy.accounting import best_guess
from colgame.privacy.mechanisms import MECHANISMS
from docs import generate
from experiments.published import PUBLISHED

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHELL = re.compile(r"^```sh\n(.*?)^```", re.DOTALL | re.MULTILINE)
INSTALLING = ("make", "pip")
OTHER_SHOP = {"ash": "birch", "birch": "ash", "Ash": "Birch", "Birch": "Ash"}


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def example_files(tmp_path, monkeypatch, small_ratings, write_ratings):
    monkeypatch.chdir(tmp_path)
    small_shops = partial(synthetic_events, users=8_400, items=120, events=50_000)
    monkeypatch.setattr("colgame.data.synthetic.synthetic_events", lambda **_: small_shops())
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
@each_of([page for page in PAGES if EXAMPLE.search(page.read_text())])
def test_examples_run(page, cli):
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        commands = re.findall(r"^\$ (.*)", code.replace("\\\n", " "), re.MULTILINE)
        assert commands
        for program, *words in (shlex.split(command, comments=True) for command in commands):
            if program == "python":
                runpy.run_path(ROOT / words[0])
            else:
                assert program == "colgame"
                assert cli.text(*words)


@pytest.fixture
def shops(tmp_path):
    """Ash's folder and Birch's, each with the files that the pages take for granted."""
    log = synthetic_events(users=900, items=40, events=6_000)
    users, items = log.user_ids.gather(log.users), log.item_ids.gather(log.items)
    orders, is_ash = pl.DataFrame({"user": users, "item": items}), log.users % 3 == 0
    for name, is_own in ("ash", is_ash), ("birch", ~is_ash):
        (folder := tmp_path / name).mkdir()
        orders.filter(is_own).write_csv(folder / "orders.csv")
        orders.filter(is_own).write_csv(folder / "ours.csv")
        orders.filter(~is_own).write_csv(folder / "theirs.csv")
        orders.select("item").unique().write_csv(folder / "items.csv")
    return tmp_path / "ash", tmp_path / "birch"


def shell_commands(page):
    lines = "".join(SHELL.findall(page.read_text())).replace("\\\n", " ").splitlines()
    commands = (shlex.split(line, comments=True) for line in lines)
    return [words for words in commands if words and words[0] not in INSTALLING]


def as_birch(word):
    word = {"--pay": "--ask", "120k": "80k"}.get(word, word)
    return re.sub(rf"\b({'|'.join(OTHER_SHOP)})\b", lambda name: OTHER_SHOP[name[0]], word)


def mail(sender, receiver):
    for file in sender.glob(f"{sender.name}*.*"):
        shutil.copy(file, receiver)


@pytest.mark.slow
@each_of([page for page in PAGES if any("orders.csv" in one for one in shell_commands(page))])
def test_shell_blocks_run(page, shops, cli):
    """A line is typed by the shop whose site it names, and for "site" by both. Then they mail."""
    pytest.importorskip("nacl")
    ash, birch = shops
    for program, *words in shell_commands(page):
        assert program == "colgame"
        site = dict(pairwise(words)).get("--site")
        with chdir(birch if site == "birch" else ash):
            assert cli.text(*words)
        if site == "site":
            with chdir(birch):
                assert cli.text(*map(as_birch, words))
        mail(ash, birch)
        mail(birch, ash)
    ours, theirs = (json.loads((shop / "terms/terms.json").read_text()) for shop in shops)
    assert ours["terms_hash"] == theirs["terms_hash"]
    assert ours["payment"]["amount"] == 100_000
    assert list(ash.glob("lists.*"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())


@each_of(PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@each_of(PAGES)
def test_no_figure_is_missing(page):
    assert not re.findall(r"<!-- ([\w-]+) -->\s*<!-- /\1 -->", page.read_text())


def test_every_page_is_linked_from_another():
    linked = {(page.parent / target).resolve() for page in PAGES for target, _ in links(page)}
    assert {page.resolve() for page in PAGES[1:]} <= linked


def test_the_commands_page_is_what_the_declarations_give():
    assert generate.PAGE.read_text() == generate.commands_page(), "run python -m docs.generate"


def test_the_odds_that_explain_epsilon_are_the_guarantees():
    page = (ROOT / "docs/explanation/privacy.md").read_text()
    rows = re.findall(r"^\| (\d+) \| (\d+) times in 100", page, re.MULTILINE)
    assert rows
    for epsilon, times in rows:
        noise = MECHANISMS["co-occurrence"].multiplier(int(epsilon))
        assert math.ceil(100 * best_guess(noise)) == int(times)


@pytest.mark.slow
def test_the_experiments_import_what_exists():
    pytest.importorskip("torch")
    names = {path.stem for path in (ROOT / "experiments").glob("[a-z]*.py")}
    for name in sorted(names - {"sasrec_peer"}):  # runs under another Python
        assert importlib.import_module(f"experiments.{name}")
