"""Two pilots of format 1 on invented data, with throw-away keys. They are never regenerated."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import colgame
from colgame.common.files import is_own
from colgame.common.stored import opened
from colgame.pilot.part import responses_of, sums_of
from colgame.pilot.terms import TermSheet
from tests.pilot.shops import Shop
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
@pytest.mark.parametrize("version", [1, 2, 3])
def test_terms_of_every_format_keep_their_hash(feedback, version):
    later = SAMPLES.with_name(f"pilot-terms-{version}") / f"{feedback}.json"
    with opened(later if version > 1 else SAMPLES / feedback / "terms.json", TermSheet) as terms:
        assert (terms.format, terms.hashed()) == (version, terms.terms_hash)


@each_sample
def test_another_machine_reaches_the_same_terms(feedback, tmp_path):
    ash, birch = restored(feedback, tmp_path)
    with opened(SAMPLES.with_name("pilot-terms-3") / f"{feedback}.json", TermSheet) as stored:
        assert birch.agree(ash).terms == stored


def test_terms_signed_in_format_2_lead_through_their_steps_to_a_settlement(tmp_path):
    ash, birch = restored("events", tmp_path)
    shutil.copytree(SAMPLES.with_name("pilot-terms-2") / "birch", birch.site, dirs_exist_ok=True)
    signed = birch.status().to_dict()["partners"][0]["terms_hash"]
    actions = [birch.status().next[0].action, birch.send(ash, 6, "second").next[0].action]
    actions += [birch.send(ash, 7, "third").next[0].action]
    assert actions == ["send", "send when paid", "agree again"]
    ash.receive(birch, "second")
    gain = ash.receive(birch, "third").assessment.answer.gain.mean
    expected = min(max(0, 116_000 + 250_000 * (gain - 0.46)), 211_000)
    for _ in range(2):
        found = birch.agree(ash)
        assert found.settlement.terms.terms_hash == signed
        assert found.settlement.amount == pytest.approx(expected)
        assert "after the advance of 23,500 EUR" in " ".join(str(found).split())
        assert "pilot agree" not in found.to_dict()["next"]
    assert [one.step.epsilon for one in birch.status().ledger.sent] == [5, 6, 7]


@each_sample
def test_a_stored_pilot_goes_on(feedback, tmp_path):
    ash, birch = restored(feedback, tmp_path)
    [first] = birch.status().to_dict()["releases"]
    birch.send(ash, first["epsilon"], "again", share=first["share"])
    assert birch.file("again").read_text() == birch.file("release").read_text()
    birch.send(ash, 7, "second")
    assert (birch.status().epsilon, ash.receive(birch, "second").step.number) == (7, 2)
    assert colgame.pilot_recommend(site=ash.site).lists.height
