"""After the terms: lists, the exported model, refreshes and the review."""

import json
import shutil
import subprocess
import sys
import zlib
from base64 import b64decode
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import colgame
from colgame import ColgameError
from colgame.pilot.lists import recorded
from colgame.pilot.site import Site
from colgame.pilot.site_data import data_of
from tests.pilot.shops import before, codes, copied, opened, said
from tests.pilot.test_ledger import at_each_write
from tests.pilot.test_samples import restored


def on_disk(shop):
    kept = (json.loads(path.read_text())["content"] for path in shop.site.glob("kept-*"))
    return b"".join(zlib.decompress(b64decode(one)) for one in kept)


def by_user(lists):
    return dict(lists.group_by("user").agg("item").rows())


def orders_of(log):
    """Each customer's orders, the oldest first."""
    orders = log.group_by("user", "time").agg("item").sort("time")
    return by_user(orders)


@pytest.mark.slow
def test_exported_lists_are_those_of_recommend(dated, years):
    ash, _ = dated
    gone = ["sku-1", "sku-2"]
    lists = by_user(ash.recommend(exclude=gone).lists)
    model = colgame.load_model(ash.export(exclude=gone).out)
    orders = orders_of(before(years[0], "2021-09-01"))
    assert model.about.partners == ["birch"]
    assert {user: model.recommend_for(one) for user, one in orders.items()} == lists
    user, one = next(pair for pair in orders.items() if [len(o) for o in pair[1]] == [1, 1, 1])
    assert model.recommend_for([item for [item] in one], top=3) == lists[user][:3]
    assert not {*gone} & {item for one in lists.values() for item in one}


def test_an_undated_site_exports_its_lists_too(received, logs):
    ash, _ = received
    lists, model = by_user(ash.recommend().lists), colgame.load_model(ash.export().out)
    same = [model.recommend_for(items) == lists[user] for user, items in by_user(logs[0]).items()]
    assert np.mean(same) > 0.99  # sums in another order can swap two items that all but tie
    assert model.recommend_for([], 1) == model.recommend_for(["unknown"], 1)
    counts = logs[0].unique()["item"].value_counts()
    assert counts.filter(item=model.recommend_for([])[0])["count"][0] == counts["count"].max()


@pytest.mark.slow
def test_a_model_has_no_customer_and_serves_without_site_or_numba(dated):
    ash, _ = dated
    ash.export(top=2)
    found = ash.export(top=3)
    shutil.rmtree(ash.site)
    texts = [pl.read_parquet(path).write_csv() for path in found.out.glob("*.parquet")]
    texts += [(found.out / name).read_text() for name in ("model.json", "related.csv")]
    assert len(texts) == len([*found.out.iterdir()])
    assert not any("customer" in one for one in texts)
    code = (
        "import sys, colgame; print(*colgame.load_model(sys.argv[1]).recommend_for(['sku-7'], 3))\n"
        "assert not {'numba', 'torch', 'nacl'} & {*sys.modules}"
    )
    served = subprocess.check_output([sys.executable, "-c", code, found.out], text=True).split()
    related = pl.read_csv(found.out / "related.csv").filter(item="sku-7")
    assert served == related["related"].to_list()
    (found.out / "items.parquet").write_bytes(b"PAR1")
    with pytest.raises(ColgameError, match="damaged, or of another export"):
        colgame.load_model(found.out)


def test_a_stored_model_gives_the_lists_that_it_gave():
    folder = Path(__file__).parents[1] / "samples" / "pilot-model-1"
    model = colgame.load_model(folder)
    for item, related in pl.read_csv(folder / "related.csv").group_by("item").agg("related").rows():
        assert model.recommend_for([item], len(related)) == related
    items = model.items[:3]
    assert model.recommend_for(np.array(items)) == model.recommend_for(iter(items))
    assert model.recommend_for([np.array(items)]) == model.recommend_for({*items})
    assert model.recommend_for(None) == model.recommend_for([])


@pytest.mark.parametrize("text", ["sku-1", "sku-1\nPOST\n", "stock;sku\n0;sku-1\n"])
def test_items_to_exclude_as_people_save_them(dated, text):
    ash, _ = dated
    ash.file("gone").write_text(text)
    found = ash.recommend(exclude=ash.file("gone"), alone=True)
    assert (found.model.excluded, codes(found)) == (1, set())
    assert "sku-1" not in found.lists["item"]


@pytest.mark.slow
def test_arms_are_stable_and_the_control_gets_the_lists_alone(dated, years):
    ash, _ = dated
    for _ in range(2):
        both = ash.recommend(control=0.5, out=ash.file("csv")).lists
    for arm, is_alone in (("control", True), ("partner", False)):
        served, lists = by_user(both.filter(arm=arm)), by_user(ash.recommend(alone=is_alone).lists)
        assert served.items() <= lists.items()
        assert 0.4 < len(served) / len(lists) < 0.6
    ash.refresh(years[0][4:])
    arms = both.join(ash.recommend(control=0.5).lists, ["user", "rank"])
    assert arms["arm"].equals(arms["arm_right"])


@pytest.mark.slow
def test_a_review_scores_the_lists_as_they_were_made(dated, years):
    ash, birch = dated
    with pytest.raises(ColgameError, match="nothing to review yet"):
        ash.review()
    lists = [by_user(ash.recommend(alone=alone).lists) for alone in (True, False)]
    for day in ("2021-11-01", "2022-01-01"):
        ash.refresh(before(years[0], day))
    since = by_user(years[0].join(before(years[0], "2021-09-01"), ["user", "item"], "anti"))
    worth = 1 / np.log2(np.arange(2, 12))
    alone, together = (
        np.mean(
            [
                np.isin(one[u], b) @ worth / worth[: len({*b})].sum()
                for u, b in since.items()
                if u in one
            ]
        )
        for one in lists
    )
    found = ash.review().to_dict()
    assert (found["alone"], found["together"]) == pytest.approx((alone, together))
    assert found["gain"]["low"] < found["gain"]["mean"] == pytest.approx(together / alone - 1)
    assert found["claimed"]["birch"] == ash.receive(birch).to_dict()["gain"]


def test_a_review_is_of_the_model_exported_last_and_keeps_the_arms(dated, years):
    ash, _ = dated
    ash.recommend(control=0.5)
    ash.export(exclude=years[0]["item"].unique().sort()[10:])
    ash.refresh(years[0])
    found = ash.review()
    assert found.whole.together < ash.status().assessments[0].together / 3
    assert len(found.arms.customers) == 2


@pytest.mark.slow
@pytest.mark.parametrize("extra", [0, 1])
def test_a_review_finds_a_planted_difference_between_the_arms(dated, years, extra):
    ash, _ = dated
    served = ash.recommend(control=0.5, top=1).lists.filter(arm="partner")
    more = served.select("user", item=pl.lit("novelty"), time=years[0]["time"].max())
    ash.refresh(pl.concat([years[0], more[: extra * len(more)]]))
    arms = ash.review().arms
    planted = extra / arms.purchases["control"]
    assert abs(arms.lift.mean - planted) < 2.5 * (arms.lift.high - arms.lift.mean) < 0.5
    assert f"about {arms.needed:,} customers" in said(ash.review())


@pytest.mark.slow
def test_a_refresh_is_free_with_the_cap_spent_and_erases_a_customer(dated, years):
    ash, birch = dated
    ash.send(birch, 10)
    ash.recommend()
    card, gone = ash.card.read_bytes(), before(years[0], "2021-09-01")["user"][-1]
    assert gone.encode() in on_disk(ash)
    found = ash.refresh(years[0].filter(pl.col("user") != gone))
    assert (found.erased_users, found.to_dict()["epsilon"]) == (1, 10)
    assert gone.encode() not in on_disk(ash)
    assert (ash.card.read_bytes(), ash.status().to_dict()["cards"]) == (card, 1)
    assert "unchanged" in codes(ash.refresh(years[0].filter(pl.col("user") != gone)))


def test_a_refresh_reads_as_the_opening_did(years, tmp_path):
    log = years[0].rename({"user": "a", "item": "b"}).with_columns(b="own-" + pl.col("b"))
    item_map = {one: one[4:] for one in log["b"]}
    options = {"user_column": "a", "item_column": "b", "item_map": item_map}
    ash = opened(tmp_path, "ash", before(log, "2021-09-01").select("b", "time", "a"), **options)
    found = ash.refresh(log.select("b", "time", "a"))
    assert (found.users, found.until) == (log["a"].n_unique(), "2021-12-31")
    assert f"matches {len(item_map)} of the {len(item_map)} items" in said(found)


def test_the_wrong_file_changes_nothing(dated, years):
    ash, _ = dated
    snapshot, log = ash.snapshot(), years[0]
    wrong = {
        "ends before": before(log, "2021-08-01"),
        "Give the whole log": log.filter(pl.col("time").dt.month() > 6),
        "has none": log.drop("time"),
    }
    for expected, data in wrong.items():
        with pytest.raises(ColgameError, match=expected):
            ash.refresh(data)
    with pytest.raises(ColgameError, match="is the site"):
        colgame.pilot_export(site=ash.site, out=ash.site)
    assert ash.snapshot() == snapshot


@pytest.mark.slow
def test_a_refresh_may_die_at_any_write(dated, years, tmp_path_factory, monkeypatch):
    ash, remains, gone = dated[0], [], before(years[0], "2021-09-01")["user"][-1]
    newer = years[0].filter(pl.col("user") != gone)
    ash.recommend()
    monkeypatch.setattr("colgame.pilot.refreshing.contributions", lambda *_: [])
    with pytest.MonkeyPatch.context() as patch:
        at_each_write(patch, lambda: remains.extend(copied([ash], tmp_path_factory.mktemp("dead"))))
        ash.refresh(newer)
    assert len(remains) > 6
    for shop in remains:
        shop.refresh(newer)
        assert shop.review().whole == ash.review().whole
        assert gone.encode() not in on_disk(shop)


@pytest.mark.slow
def test_lists_an_export_and_forgetting_may_die_at_any_write(dated, tmp_path_factory):
    (ash, birch), remains = dated, []
    ash.export(alone=True)
    with pytest.MonkeyPatch.context() as patch:
        at_each_write(patch, lambda: remains.extend(copied([ash], tmp_path_factory.mktemp("dead"))))
        ash.export()
        colgame.pilot_forget(site=ash.site, partner=birch.card)
    models = [colgame.load_model(shop.file("model")) for shop in remains]
    assert {len(one.about.partners) for one in models} == {0, 1}
    for shop in remains:
        colgame.pilot_forget(site=shop.site, partner=birch.card)
        assert len(shop.snapshot()) == len(ash.snapshot()) - (recorded(Site(shop.site)) is None)


def test_a_forgotten_release_leaves_the_disk_and_the_lists(dated):
    ash, birch = dated
    files = len(ash.snapshot())
    assert "deleted" in said(colgame.pilot_forget(site=ash.site, partner=birch.card))
    assert (len(ash.snapshot()), ash.recommend().model.used) == (files - 1, {})
    ash.receive(birch)  # as after a later deal
    assert ash.recommend().model.used == {"birch": True}


@pytest.mark.slow
def test_forgetting_deletes_the_lists_and_keeps_their_scores(dated, years):
    ash, birch = dated
    ash.offer(birch, pay=300, currency="EUR")
    birch.offer(ash, ask=100)
    ash.agree(birch, "offer")
    ash.sign()
    ash.receive(birch, value_per_percent=10)
    ash.refresh(before(years[0], "2021-11-01"))
    found = ash.review()
    assert "You signed to pay birch 200 EUR. At the value that you gave" in said(found)
    assert "sku-" in recorded(Site(ash.site)).write_json()
    colgame.pilot_forget(site=ash.site, partner=birch.card)
    assert "sku-" not in recorded(Site(ash.site)).write_json()
    ash.refresh(years[0])
    assert ash.review().to_dict() == found.to_dict()


@pytest.mark.slow
def test_a_site_of_the_first_release_takes_dates_and_goes_on_to_a_review(tmp_path):
    ash, _ = restored("events", tmp_path)
    old, spent = data_of(Site(ash.site)).pairs(), ash.status().epsilon
    log = pl.concat([old, old.with_columns(pl.col("item").shuffle(0))[::4]])
    ash.refresh(log.with_columns(time=1.6e9 + 3600 * pl.int_range(len(log))))
    assert ash.review().whole.customers > 20
    assert (ash.export().served.about.learner, ash.status().epsilon) == ("blend", spent)


def test_a_site_of_ratings_refreshes_and_exports_nothing(raters, halves):
    ash, birch = raters
    first = ash.send(birch, 4).total.epsilon
    assert ash.refresh(halves[0][10:]).budget.total.epsilon == first
    assert "earlier-data" in codes(ash.send(birch, 6, "second"))
    assert birch.part(ash, "second").responses.epsilon == pytest.approx(2)
    with pytest.raises(ColgameError, match="cannot be exported"):
        ash.export()
