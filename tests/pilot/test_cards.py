"""Reading catalogues, and ``plan --partner CARD``."""

import polars as pl
import pytest

import colgame
from colgame.data.read_catalogue import read_catalogue
from colgame.data.synthetic import synthetic_events
from colgame.pilot.card import read_card
from colgame.pilot.screening import screen
from tests.pilot.shops import opened, table_of, with_items_shuffled


@pytest.mark.parametrize(
    "text",
    [
        "A1\nB2\nC3\n",
        "item\r\nA1\r\nB2\r\nC3\r\n\r\n",
        "Artikel\nC3\n A1\nB2\nA1\n",
        "\ufeffprice;product_id\n1,5;A1\n2;B2\n2;C3\n",
    ],
)
def test_a_catalogue_as_people_save_it(text, tmp_path):
    (path := tmp_path / "items.csv").write_bytes(text.encode())
    assert read_catalogue(path) == ["A1", "B2", "C3"]


@pytest.mark.parametrize("heading", ["", "item\n", "item id\n"])
@pytest.mark.parametrize(
    "ids",
    [
        ["blue shoe", "red hat", "red shoe"],
        ["SKU 1", "SKU 2", "SKU 3"],
        ["12 Angry Men", "Alien", "Godfather, The", "The Good; the Bad"],
    ],
)
def test_a_line_of_a_catalogue_is_one_id(heading, ids, tmp_path):
    (path := tmp_path / "items.txt").write_text(heading + "\n".join(ids))
    assert read_catalogue(path) == ids


@pytest.fixture(scope="module")
def shop():
    """A small shop's log, and that of one four times as large."""
    log = synthetic_events(users=25_000, items=300, events=120_000)
    return table_of(log.subset(log.users % 5 == 0)), table_of(log.subset(log.users % 5 > 0))


def screened(own, theirs, home, item_map=None, **options):
    card = read_card(opened(home, "birch", theirs, **options).card)
    found = screen(colgame.read_ratings(own), card, item_map)
    return found, [one.code for one in found.data.findings]


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_card_gives_size_overlap_and_likeness(shop, tmp_path, is_declared):
    own, theirs = shop
    theirs = theirs.filter(pl.col("item").str.slice(1).cast(int) % 2 == 0)
    found, codes = screened(
        own, theirs, tmp_path, catalogue=theirs["item"].unique() if is_declared else None
    )
    assert found.partner_size == pytest.approx(
        theirs["user"].n_unique() / own["user"].n_unique(), abs=0.1
    )
    assert found.item_overlap == pytest.approx(0.5, abs=0.15)
    assert found.taste_shift < 0.2
    assert "item-mismatch" not in codes


@pytest.mark.slow
@pytest.mark.parametrize("is_declared", [True, False])
def test_a_card_shows_ids_that_mean_other_items(shop, tmp_path, is_declared):
    own, theirs = shop[0], with_items_shuffled(shop[1])
    found, codes = screened(
        own, theirs, tmp_path, catalogue=theirs["item"].unique() if is_declared else None
    )
    assert "item-mismatch" in codes
    assert found.taste_shift == 1


@pytest.mark.slow
def test_plan_takes_the_card_an_item_map_and_flags_that_override(shop, tmp_path, cli):
    own, theirs = shop
    card = opened(tmp_path, "birch", theirs, max_epsilon=5).card
    own.with_columns(item="art-" + pl.col("item")).write_csv(log := tmp_path / "own.csv")
    ids = theirs.select("item").unique()
    ids.select(ours="art-" + pl.col("item"), theirs="item").write_csv(map_ := tmp_path / "map.csv")
    quick = "plan", log, "--partner", card, "--repeats", 2, "--no-tune", "--epsilons", 5
    found = cli.json(*quick, "--item-map", map_)
    assert {one["partner_size"] for one in found["arrangements"]} == {4}
    assert found["game_options"]["max_epsilon"] == 5
    assert "item-mismatch" not in [one["code"] for one in found["warnings"]]
    assert f"--partner {card}" in found["command"]
    found = cli.json(*quick, "--partner-size", 2)
    assert {one["partner_size"] for one in found["arrangements"]} == {2}
    assert "item-mismatch" in [one["code"] for one in found["warnings"]]
    assert "Give one file" in cli.error(*quick, log)
