"""Two sites that differ by one customer, before a partner that wants to know which it faces."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from colgame import ColgameError
from colgame.pilot.envelope import OfferFile, ReleaseFile
from colgame.pilot.packing import as_bytes, packed, unpacked
from colgame.pilot.statements import Statement
from tests.pilot.shops import Shop, codes, opened
from tests.pilot.test_bad_input import resealed


def with_customer(log, items, **columns):
    return pl.concat(
        [log, pl.DataFrame({"user": "she", "item": items, **columns})], how="vertical_relaxed"
    )


def cards_of(logs, home, **options):
    return [Shop(home, f"ash{n}").open(log, **options).card for n, log in enumerate(logs)]


@pytest.mark.slow
@pytest.mark.parametrize("is_declared", [True, False])
def test_all_that_leaves_but_noise_is_equal(logs, catalogue, tmp_path, is_declared):
    """Birch lists only what she alone bought, and crafts its sums to be as large as they can."""
    hers, seen = [f"engraving-{n}" for n in range(25)], []
    for number, log in enumerate((logs[0], with_customer(logs[0], hers))):
        (home := tmp_path / str(number)).mkdir()
        ash = opened(home, "ash", log, catalogue=catalogue + hers if is_declared else None)
        theirs = pl.DataFrame({"user": np.arange(3000) // 3, "item": hers * 120})
        birch = opened(home, "birch", theirs, catalogue=hers)
        findings = ash.send(birch, 3, dry_run=True).findings
        ash.send(birch, 3, yes=True)
        birch.send(ash, 3, yes=True)
        part = ash.part(birch)
        huge = as_bytes(np.full(len(part.sums.pairs) // 4, 2**31 - 1), "<i4")
        resealed(
            birch, ash, ReleaseFile, packed(replace(part, sums=replace(part.sums, pairs=huge)))
        )
        found = ash.receive(birch, "faulty", value_per_percent="5k")
        ash.offer(birch, pay="120k")
        card = json.loads(ash.card.read_text())
        seen.append(
            [
                [one.code for one in findings if one.severity == "serious"],
                {key: card[key] for key in card.keys() - {"key", "aggregates", "signature"}},
                replace(birch.part(ash), sums=None),
                unpacked(birch.content(ash, "offer", OfferFile), Statement).offer,
                [one.command.replace(str(home), "").split("--partner")[0] for one in found.next],
                sorted(path.name for path in home.iterdir()),
            ]
        )
    assert seen[0] == seen[1]


def test_a_release_is_kept_even_where_nothing_can_be_measured(sent, monkeypatch):
    ash, birch = sent
    with monkeypatch.context() as patch:
        patch.setattr("colgame.evaluation.metrics.NDCG.__class__.scores", lambda *_: None)
        found = ash.receive(birch)
    assert (found.to_dict()["gain"], codes(found)) == (None, {"unmeasured"})
    assert "not known" in str(found)
    assert "not known" in str(ash.status())
    assert ash.receive(birch).useful


def test_declared_catalogues_with_nothing_in_common_are_refused(sent, logs):
    other = logs[0].with_columns(item="x" + pl.col("item"))
    cedar = opened(sent[0].home, "cedar", other, catalogue=other["item"].unique())
    with pytest.raises(ColgameError, match="no item in common"):
        sent[0].send(cedar, 3, "other", yes=True)


def test_no_customer_turns_the_item_map_round(logs, tmp_path):
    item_map = {"ours": ["sku-1", "a", "b", "c"], "theirs": ["w", "sku-2", "sku-3", "z"]}
    both = logs[0], with_customer(logs[0], ["z"])
    cards = cards_of(both, tmp_path, item_map=item_map, catalogue=["sku-1", "a", "b"])
    assert [card.catalogue for card in cards] == [["sku-2", "sku-3", "w"]] * 2


def test_no_customer_changes_how_ids_are_spelled(logs, tmp_path):
    log = logs[1].with_columns(item=pl.col("item").str.strip_prefix("sku-") + ".0")
    for card in cards_of((log, with_customer(log, ["postage"])), tmp_path):
        assert card.items
        assert all(one.isdigit() for one in card.items)


def test_no_customer_changes_the_steps_of_the_scale(halves, tmp_path):
    """She is the tenth who gives half stars."""
    nine = pl.col("user").is_in(halves[0]["user"].unique().sort()[:9].implode())
    log = halves[0].with_columns(rating=pl.when(nine).then(3.5).otherwise("rating"))
    both = log, with_customer(log, log["item"][:1], rating=3.5)
    assert [card.scale.steps for card in cards_of(both, tmp_path, protect="value")] == [5, 5]
    assert "--steps 9" in str(Shop(tmp_path, "ash0").open(log, protect="value"))
    assert Shop(tmp_path, "ash0").open(log, protect="value", steps=9).card.scale.steps == 9


def test_no_customer_makes_other_peoples_zeros_count(logs, tmp_path):
    log = logs[1].with_columns(rating=(pl.col("user").str.slice(-1) < "3").cast(int))
    for card in cards_of((log, with_customer(log, ["sku-1"], rating=2)), tmp_path):
        assert card.aggregates.users == pytest.approx(2400, abs=200)


@pytest.mark.slow
def test_a_log_is_no_catalogue(logs, tmp_path):
    ash, log = Shop(tmp_path, "ash"), with_customer(logs[0], ["engraving for Ada"])
    log.write_csv(copy := tmp_path / "copy.csv")
    log.rename({"user": "k"}).write_csv(path := tmp_path / "orders.csv")
    for catalogue in (path, copy):
        with pytest.raises(ColgameError, match=r"is made public, but this is (a|your) log"):
            ash.open(path, user_column="k", catalogue=catalogue)
    log.select("item").write_csv(bare := tmp_path / "items.csv")
    log.rename({"user": "zz"}).write_csv(copy)
    for catalogue in (bare, copy, log["item"]):
        with pytest.raises(ColgameError, match="is made public, but this is a log: it has"):
            ash.open(log, catalogue=catalogue)
    sparse = pl.concat([log, log.with_columns(item=pl.format("rare-{}", pl.int_range(pl.len())))])
    sparse.rename({"user": "zz"}).write_csv(copy)
    with pytest.raises(ColgameError, match="this is a log: 'zz' names the customers"):
        ash.open(sparse, catalogue=copy)
    assert not ash.card.exists()
    assert "catalogue-from-log" in codes(ash.open(log, catalogue=log["item"].unique()))
