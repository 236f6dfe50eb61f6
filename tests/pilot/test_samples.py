"""Stored pilots on invented data, with throw-away keys. They are never regenerated."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import colgame
from colgame.common.files import is_own
from colgame.common.schema import checked
from colgame.pilot.ledger import Ledger
from colgame.pilot.part import responses_of, sums_of
from colgame.pilot.terms import read_term_sheet
from tests.pilot.shops import Shop, said
from tests.privacy.tools import STARS

SAMPLES = Path(__file__).parents[1] / "samples" / "pilot-1"
each_sample = pytest.mark.parametrize("feedback", ["events", "ratings"])


def restored(feedback, home):
    shutil.copytree(SAMPLES / feedback, home, dirs_exist_ok=True)
    return Shop(home, "ash"), Shop(home, "birch")


def test_there_is_a_sample_of_every_kind():
    files = [path for path in SAMPLES.rglob("*") if path.is_file() and path.stem != "lists"]
    found = [json.loads(path.read_text()) for path in files]
    kinds = "card", "release", "gains", "terms", "ledger", "key", "kept"
    assert {(one["kind"], one["format"]) for one in found} == {(f"pilot-{k}", 1) for k in kinds}
    lists = SAMPLES / "events" / "lists"
    assert all(is_own(lists.with_suffix(ending)) for ending in (".csv", ".parquet"))
    about = pl.read_parquet_metadata(lists.with_suffix(".parquet"))
    assert (about["kind"], about["format"]) == ("colgame-recommendations", "1")


def test_releases_hold_what_they_held(tmp_path):
    ash, birch = restored("events", tmp_path / "events")
    sums = sums_of(ash.part(birch))
    found = len(sums.items), sums.pairs.sum(), sums.counts.sum(), sums.pair_deviation
    assert found == pytest.approx((115, 1806.03, 2614.87, 1.05193), rel=1e-4)
    ash, birch = restored("ratings", tmp_path / "ratings")
    rows, epsilon = responses_of(ash.part(birch), STARS)
    assert (len(rows), rows.values.sum(), epsilon) == (265, 927, 4.2)


@each_sample
@pytest.mark.parametrize("version", [1, 2])
def test_terms_of_every_format_keep_their_hash(feedback, version):
    later = SAMPLES.with_name("pilot-terms-2") / f"{feedback}.json"
    terms = read_term_sheet(later if version > 1 else SAMPLES / feedback / "terms.json")
    assert (terms.format, terms.names) == (version, ["ash", "birch"])


def test_another_machine_reaches_the_same_terms_and_signature(tmp_path):
    shutil.copytree(SAMPLES.with_name("pilot-2"), tmp_path, dirs_exist_ok=True)
    ash, birch = Shop(tmp_path, "ash"), Shop(tmp_path, "birch")
    signatures = ash.file("signature"), birch.file("signature")
    stored = colgame.pilot_verify(tmp_path / "terms.json", *signatures).terms
    assert ash.agree(birch, "offer").terms == stored
    ash.sign()  # which replaces no other bytes
    assert ash.part(birch).epsilon == 5
    assert ash.review().arms.customers.keys() == {"control", "partner"}
    assert ash.recommend().model.used.keys() == {"birch"}
    with pytest.raises(colgame.ColgameError, match="rest on a newer file"):
        ash.agree(birch, "gains")


@each_sample
def test_unsigned_gains_lead_both_sites_to_the_same_terms(feedback, tmp_path):
    ash, birch = restored(feedback, tmp_path)
    ash.receive(birch, value_per_percent="7k")  # which stays private
    assert birch.agree(ash).terms == ash.agree(birch).terms


@pytest.mark.slow
def test_terms_signed_in_format_2_lead_through_their_steps_and_settle_by_their_page(tmp_path):
    ash, birch = restored("events", tmp_path)
    shutil.copytree(SAMPLES.with_name("pilot-terms-2") / "birch", birch.site, dirs_exist_ok=True)
    signed = birch.status().to_dict()["partners"][0]["terms_hash"]
    actions = [birch.status().next[0].action, birch.send(ash, 6, "second").next[0].action]
    actions += [birch.send(ash, 7, "third").next[0].action]
    assert actions == ["send", "send when paid", "recommend"]
    ash.receive(birch, "second")
    ash.share(birch, "third")
    found = birch.agree(ash)
    assert f"replace the earlier ones, {signed[:16]}, only if both sign" in said(found)
    assert "settlement" not in found.to_dict()
    assert [one.step.epsilon for one in birch.status().ledger.sent] == [5, 6, 7]


@pytest.mark.slow
@each_sample
def test_a_stored_pilot_goes_on(feedback, tmp_path):
    ash, birch = restored(feedback, tmp_path)
    [first] = birch.status().to_dict()["releases"]
    birch.send(ash, first["epsilon"], "again", share=first["share"])
    assert birch.file("again").read_text() == birch.file("release").read_text()
    birch.send(ash, 7, "second")
    stored, now = (
        json.loads((at / "ledger.json").read_text())
        for at in (SAMPLES / feedback / "birch", birch.site)
    )
    before, after = (checked(one, Ledger) for one in (stored, now))
    assert (after.format, after.editions, after.received) == (2, before.editions, before.received)
    assert after.sent[0] == before.sent[0]
    assert (birch.status().epsilon, ash.receive(birch, "second").step.number) == (7, 2)
    assert colgame.pilot_recommend(site=ash.site).lists.height
