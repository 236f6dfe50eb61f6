"""The commands of the how-to page, through a whole year."""

import shlex
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import colgame
from tests.pilot.shops import before, dated_log

PAGE = Path(__file__).parents[2] / "docs/how-to/pilot-year.md"


def year_of(logs, cli):
    """Each kind of result, in the order of the page."""
    for name, log in logs.items():
        before(log, "2019-11-01").write_csv(f"{name}.csv")
        log.select("item").unique().write_csv(f"{name}-items.csv")
    before(logs["de"], "2020-05-01").write_csv("de-april.csv")
    before(logs["de"], "2020-11-01").write_csv("de-october.csv")
    gone = logs["de"]["item"].mode().sort()[:1]
    gone.to_frame().write_csv("gone.txt", include_header=False)
    results = {}
    for line in PAGE.read_text().splitlines():
        if line.startswith("colgame pilot"):
            words = shlex.split(line)[1:]
            results.setdefault(words[1], []).append(cli.json(*words))
    ours, theirs, none = results["agree"]
    assert ours["terms_hash"] == theirs["terms_hash"]
    assert ours["decision"]["payment"]["amount"] == 10_000
    assert [one["sends"] for one in ours["decision"]["parties"]] == [False, True]
    assert none["decision"]["verdict"] == "alone"
    assert [one["total"]["epsilon"] for one in results["send"]] == [6, 6, 10]
    assert results["send"][-1]["until"] == "2019-10-31"
    assert [one["epsilon"] for one in results["refresh"]] == [0.8, 0.8]
    assert gone[0] not in colgame.load_model("model").recommend_for([], top=50)
    [review] = results["review"]
    assert review["claimed"] == {"UK": results["receive"][0]["gain"]}
    assert review["prices"] == {"UK": 10_000}
    assert (len(review["periods"]), len(review["arms"]["customers"])) == (2, 2)
    return results["receive"][0], review


@pytest.mark.slow
def test_a_planted_gain_is_claimed_and_then_found(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes, start = {"uk": 10_000, "de": 700, "fr": 500}, date(2017, 11, 1)
    days = 3 * (pl.col("time") - date(2021, 1, 1))
    logs = {
        name: dated_log(name, users, seed).with_columns(time=start + days)
        for seed, (name, users) in enumerate(sizes.items())
    }
    claim, review = year_of(logs, cli)
    assert claim["gain"]["low"] > 0 < review["gain"]["low"]


@pytest.mark.slow
def test_real_markets_reach_the_score_that_was_claimed(cli, real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logs = {
        name: pl.read_csv(real_data(f"markets/{name}.csv.gz"), try_parse_dates=True)
        for name in ("uk", "de", "fr")
    }
    claim, review = year_of(logs, cli)
    assert 0.5 < claim["together"] / review["together"] < 2
    assert claim["alone"] > claim["bestsellers"]
