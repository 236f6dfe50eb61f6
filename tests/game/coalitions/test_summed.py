"""``coalitions --pooling summed``: its gains, its decision, its file and what it refuses."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.common.intervals import clustered_interval
from colgame.curves.gain import repeat_gains
from colgame.curves.guarantee import level_of
from colgame.data.holdout import choose_holdout
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_events
from colgame.privacy.summed import Summed
from colgame.simulation.lineups import OWN, alone_lineup
from colgame.simulation.simulator import Request, Simulator, read_procedure
from tests.game.coalitions.tables import by_members, means, shown, solved

SAMPLES = Path(__file__).parents[2] / "samples"
SAMPLE = SAMPLES / "coalitions-3.json"
QUICK = {"repeats": 1, "jobs": 1, "party_column": "shop"}


@pytest.fixture(scope="module")
def log():
    shop = synthetic_events(users=4000, items=200, events=24_000)
    columns = {"user": shop.users, "item": shop.items, "time": shop.times}
    return pl.DataFrame(columns | {"shop": shop.users % 3})


@pytest.mark.slow
def test_sums_are_measured_beside_apart_and_solved_again(log, tmp_path):
    result = colgame.coalitions(log, pooling="summed", out=tmp_path, **QUICK)
    apart = colgame.coalitions(log, **QUICK)
    assert result.apart.to_dict() == apart.to_dict()
    for pair, same in zip(result.coalitions[3:6], apart.coalitions[3:6], strict=True):
        assert means(pair.gains) == pytest.approx(means(same.gains))  # two have nothing to pool
    assert means(result.coalitions[-1].gains) != pytest.approx(means(apart.coalitions[-1].gains))
    assert colgame.coalitions(tmp_path).to_dict() == result.to_dict()
    assert colgame.coalitions(tmp_path, pooling="apart").to_dict() == apart.to_dict()
    assert "Bestsellers" in shown(result)


def gain_of_one_among_nine(shop, mechanism):
    data = [replace(shop.subset(shop.users % 9 == n), name=f"shop {n}") for n in range(9)]
    parties = form_parties(data, holdout=choose_holdout(data, "time", 2))
    procedure = read_procedure(learner="blend", metric="ndcg@10", repeats=2, jobs=1)
    lineups = alone_lineup(0, 9), (OWN, *[level_of(10)] * 8)
    with Simulator(parties, procedure) as simulator:
        [found] = simulator.variants([Request(lineups, (mechanism,) * 9)])
    gains = repeat_gains(found[..., 0, 0], found[..., 1, 0], "higher", forward=True)
    return clustered_interval(gains, folds=True)


@pytest.mark.slow
def test_a_sum_helps_a_small_shop_but_not_once_the_others_items_are_shuffled():
    shop = synthetic_events(users=18_000, items=500, events=110_000)
    order = np.random.default_rng(0).permutation(500).astype(np.int32)
    shuffled = replace(shop, items=np.where(shop.users % 9, order[shop.items], shop.items))
    real, control = (gain_of_one_among_nine(one, Summed()) for one in (shop, shuffled))
    assert control.low <= 0
    assert abs(control.mean) < real.mean / 4


def test_nobody_receives_a_sum_without_adding_to_it():
    table = {"ab": (2, 2, 0), "ac": (0, 0, 2), "bc": (0, 0, 2), "abc": (2, 2, 4)}
    apart = replace(by_members(table, 3), protocol="exchange")
    result = solved(replace(apart, apart=apart))
    assert [part.takes_part for part in result.apart.decision.parties] == [True] * 3
    assert [part.takes_part for part in result.decision.parties] == [True, True, False]


def test_the_sample_opens_and_says_what_its_guarantee_rests_on(cli):
    result, printed = colgame.coalitions(SAMPLE), cli.json("coalitions", SAMPLE)
    assert (printed["pooling"], printed["apart"]["pooling"]) == ("summed", "apart")
    assert printed["warnings"][0]["code"] == "simulated-sum"
    assert "secure sum" in printed["guarantee"]["leaks"]
    assert result.decision.headline.endswith("only if at most half collude.")
    assert means(result.shapley.values) == pytest.approx([6 - 0.1 / 1.1] * 3, abs=0.01)
    assert shown(result).startswith("Warning: this is a simulation only")
    assert "north apart +1.00%" in shown(result)
    assert "secure sum" not in cli.text("coalitions", SAMPLE, "--pooling", "apart")


@pytest.mark.parametrize("key", ["pooling", "apart"])
def test_a_summed_file_that_lost_a_part_is_not_taken_for_apart(cli, tmp_path, key):
    content = json.loads(SAMPLE.read_text())
    del content[key]
    (tmp_path / "r.json").write_text(json.dumps(content))
    assert f'"{key}"' in cli.error("coalitions", tmp_path / "r.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "joint"}, "not of co-occurrence under joint"),
        ({"mechanism": "suppression"}, "not of suppression"),
        ({"epsilons": "10,3"}, "one epsilon for all"),
        ({"protect": "none"}, "one epsilon for all"),
        ({"learner": "mocha"}, "not for features"),
        ({"pooling": "sum"}, "Did you mean 'summed'"),
    ],
)
def test_what_cannot_be_summed_is_refused(log, options, message):
    with pytest.raises(colgame.ColgameError, match=message):
        colgame.coalitions(log, party_column="shop", **{"pooling": "summed"} | options)


def test_ratings_and_results_without_sums_are_refused(cli, ratings_file):
    summed = "--pooling", "summed"
    assert "not for ratings" in cli.error("coalitions", ratings_file, "--split", "1:1:1", *summed)
    assert "not measured" in cli.error("coalitions", SAMPLES / "coalitions-2.json", *summed)
