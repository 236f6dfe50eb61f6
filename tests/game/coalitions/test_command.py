"""``colgame coalitions`` and its Python call, on real training."""

import json
import subprocess
import sys
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.common.findings import Finding, stored_findings
from colgame.curves.coalitions import LEAVE, needed_profiles
from colgame.data.synthetic import synthetic_ratings
from colgame.report.canvas import picture_bytes
from colgame.report.coalitions import figure
from colgame.simulation.coalitions import ratings as measuring
from colgame.simulation.simulator import Simulator
from tests.game.coalitions.tables import by_members, means, measured_with, same_deals, shown, solved

SAMPLE = Path(__file__).parents[2] / "samples" / "coalitions-1.json"
QUICK = {"repeats": 2, "tune": False, "jobs": 1}
FLAGS = ("--protect", "none", "--repeats", 2, "--no-tune", "--jobs", 1)


@pytest.fixture
def _no_training(monkeypatch):
    monkeypatch.setattr(Simulator, "scores", lambda *_: pytest.fail("trained"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        {"levels": "0,0.2,0.5"},
        {"epsilons": "20,5", "protocol": "exchange", "mechanism": "randomized-response"},
    ],
)
def test_two_parties_equal_measure_and_solve(small_ratings, design):
    options = {"split": "1:2", "repeats": 2, "jobs": 1, "cache": False, **design}
    curves = colgame.measure(small_ratings, **options)
    result = colgame.coalitions(small_ratings, protect="none", **options)
    assert means(result.coalitions[-1].gains) == pytest.approx(curves.gains[:, 0, 0], abs=1e-12)
    for weights in (0, 0.1, (0, 2), (3, 0.5), 50):
        game = colgame.coalitions(result, privacy_weight=weights).privacy_game
        same_deals(game, colgame.solve(curves, privacy_weight=weights))


@pytest.mark.slow
def test_a_party_with_opposite_taste_is_left_out(cli, ratings_file, tmp_path):
    frame = pl.read_csv(ratings_file)
    frame = frame.with_columns(firm=pl.format("f{}", pl.col("user").rank("dense") % 3))
    contrary = pl.when(pl.col("firm") == "f2").then(6 - pl.col("rating")).otherwise("rating")
    frame = frame.with_columns(rating=contrary)
    frame.write_csv(tmp_path / "all.csv")
    for name in ("f0", "f1", "f2"):
        frame.filter(firm=name).drop("firm").write_csv(tmp_path / name)
    by_column = cli.json("coalitions", tmp_path / "all.csv", "--party-column", "firm", *FLAGS)
    by_file = cli.json("coalitions", *(tmp_path / f"f{n}" for n in range(3)), *FLAGS)
    assert by_column["core_stable"]["best"][0]["groups"] == [["f0", "f1"], ["f2"]]
    assert by_column["help"][0][1] > 0 > by_column["help"][0][2]
    assert by_file["coalitions"] == by_column["coalitions"]
    assert [one["gains"] for one in by_file["coalitions"][:3]] == [[0], [0], [0]]


@pytest.mark.slow
def test_outsiders_do_not_reach_a_coalition(small_ratings):
    first, second, third = (small_ratings.subset(small_ratings.users % 3 == n) for n in range(3))
    results = [
        colgame.coalitions(first, second, other, **QUICK)
        for other in (third, replace(third, values=6 - third.values))
    ]
    one, other = (
        np.array([[astuple(g) for g in r.coalitions[n].gains] for n in (3, 4)]) for r in results
    )
    assert one[0] == pytest.approx(other[0])
    assert one[1] != pytest.approx(other[1])


@pytest.mark.slow
@pytest.mark.parametrize(("out", "picture"), [("r.json", "r.png"), ("dir", "dir/coalitions.png")])
def test_a_saved_result_is_solved_again(cli, ratings_file, tmp_path, request, out, picture):
    arguments = (
        "--split",
        "1:2:4",
        "--epsilons",
        10,
        "--mechanism",
        "bounded-dp",
        "--out",
        tmp_path / out,
    )
    first = cli.json("coalitions", ratings_file, *arguments, *FLAGS)
    assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")
    request.getfixturevalue("_no_training")
    assert cli.json("coalitions", tmp_path / out, "--protect", "none") == first
    assert first["verdict"] == "all"
    assert cli.json("coalitions", tmp_path / out, "--privacy-weight", 50)["verdict"] == "alone"
    noisy = cli.json("coalitions", tmp_path / out, "--epsilon", 10, "--max-epsilon", 10)
    assert noisy["guarantee"]["epsilon"] == pytest.approx(10)
    assert noisy["coalitions"][-1]["value"] < first["coalitions"][-1]["value"]
    assert all(min(deal["levels"]) > 0 for deal in noisy["privacy_game"]["deals"])


@pytest.mark.slow
def test_the_cost_is_shown_before_the_training(cli, ratings_file, monkeypatch):
    monkeypatch.setattr(measuring, "_BRIEF_WORK", 0)
    monkeypatch.setattr("colgame.simulation.coalitions.cost._LONG_SECONDS", 0)
    told = cli.run("coalitions", ratings_file, "--split", "1:1:1", *FLAGS, "--no-cache").stderr
    assert told.startswith("3 parties: 7 models a repeat, 14 in all.")
    assert told.index("Expect about") < told.rindex("Training")


@pytest.mark.slow
def test_by_default_members_share_under_a_guarantee():
    result = colgame.coalitions(synthetic_ratings(), split="1:1:1", **QUICK)
    printed = result.to_dict()
    assert (printed["mechanism"], printed["protocol"]) == ("randomized-response", "exchange")
    assert {part.epsilon for part in result.decision.parties} == {3}
    for part, ceiling in zip(result.decision.parties, result.decision.setting.ceiling, strict=True):
        assert 0 < part.gain.low < part.gain.mean < ceiling.mean


@pytest.mark.parametrize(
    ("protocol", "sends", "gains"),
    [("exchange", [True, True, False], [2, 2, 4]), ("joint", [True, True, False], [2, 2])],
)
def test_a_member_whose_data_helps_nobody_sends_nothing(protocol, sends, gains):
    table = {"ab": (2, 2, 0), "ac": (0, 0, 2), "bc": (0, 0, 2), "abc": (2, 2, 4)}
    decision = solved(replace(by_members(table, 3), protocol=protocol)).decision
    assert [part.sends for part in decision.parties] == sends
    assert [100 * part.gain.mean for part in decision.parties if part.gain] == pytest.approx(gains)


def test_data_that_helps_only_an_outsider_is_not_sent():
    def gain(profile):
        a, b, c, _ = profile != LEAVE
        return np.array([5 * b, 5 * a, 5 * a, 1 * c]) / 100

    measured = replace(measured_with(gain, 4), protocol="exchange")
    decision = solved(measured, fixed_cost=(0, 0, 0, 9)).decision
    assert [part.sends for part in decision.parties] == [True, True, False, False]


def test_batches_leave_out_the_large_parties_where_they_can():
    cells = measuring.in_batches(needed_profiles(4, 0.0, ()), np.array([1, 8, 2, 4]))
    assert [cell[1] == LEAVE for cell in cells] == [True] * 4 + [False] * 7


def test_findings_are_shown_and_listed_by_their_codes():
    findings = [Finding("item-overlap", "Much is shared."), Finding("odd", "look.", "warning")]
    measured = measured_with(lambda _: np.full((1, 5), 0.01), 5, repeats=1)
    result = solved(replace(measured, provenance=stored_findings(findings)))
    assert [one["code"] for one in result.to_dict()["warnings"]] == ["one-repeat", "odd"]
    assert result.to_dict()["notes"] == ["Much is shared.", "Warning: look."]
    assert "Warning: look." in shown(result)
    assert "Much is shared." not in shown(result)
    assert "The JSON says how far" in shown(result)


@pytest.mark.slow
def test_a_saved_result_loads_no_compiler():
    code = "import sys, colgame; str(colgame.coalitions(sys.argv[1])); exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, SAMPLE], check=True)


def test_the_sample_opens(cli):
    result = colgame.coalitions(SAMPLE)
    assert result.parties == ("party 1", "party 2", "party 3")
    assert result.to_frame().shape == (12, 7)
    assert (result.verdict, result.decision.reason) == ("alone", "nothing-allowed")
    assert "at the ceiling, with nothing protected, party 1 would gain" in result.decision.headline
    text = cli.text("coalitions", SAMPLE, "--protect", "none")
    assert text.startswith("Do not sign yet: if all 3 send unprotected data, party 1 gains 5.95%")
    assert "The Price of Privacy is" in text


@pytest.mark.slow
@pytest.mark.parametrize(("count", "repeats"), [(2, 1), (9, 2)])
def test_any_size_is_shown_and_drawn(count, repeats):
    random = np.random.default_rng(0)
    gain = lambda _: random.normal(0.01, 0.01, (repeats, count))  # noqa: E731
    result = solved(measured_with(gain, count, levels=(0.0,), repeats=repeats))
    assert "nan" not in shown(result)
    assert picture_bytes(figure(result), "svg").count(b"Who helps whom") == 1


@pytest.mark.slow
@pytest.mark.usefixtures("_no_training")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "who are the parties?"),
        (("--split", ":".join("1" * 13)), "keep at most 12"),
        (("--split", ":".join("1" * 7), "--levels", "0.1,0.2,0.3"), "Use at most 3 for 7 parties"),
        (("--split", ":".join("1" * 12), "--repeats", 200), "too many to store"),
        (("--split", "1:1:1", "--privacy-weight", "1,2"), "one for each of the 3"),
        (("--split", "1:1:1", "--fixed-cost", "1,2,-3"), "-3 is negative"),
        (("--split", "1:1:1", "--max-epsilon", 3, "--level", 0), "Give --epsilon 3"),
        (("--split", "1:1:1", "--level", "0,0.2"), "give --levels"),
        (("--split", "1:1:1", "--level", 1), "out of range"),
        (("--split", "1:1:1", "--epsilon", -1), "out of range"),
        (("--split", "1:1:1", "--epsilon", 3, "--mechanism", "suppression"), "has no epsilon"),
        (("--split", "1:1:1", "--epsilon", 3, "--mechanism", "dp-als", "--by", "items"), "--by"),
        (("--split", "1:1:1", "--protocol", "swap"), "not known"),
    ],
)
def test_bad_input_is_refused_before_the_work(cli, ratings_file, arguments, message):
    assert message in cli.error("coalitions", ratings_file, *arguments)


def test_what_a_saved_result_cannot_answer_is_refused(cli, tmp_path):
    (tmp_path / "printed.json").write_text(cli.text("coalitions", SAMPLE, "--json"))
    assert "that --out writes" in cli.error("coalitions", tmp_path / "printed.json")
    assert "not trained again" in cli.error("coalitions", SAMPLE, "--repeats", 9)
    assert "Choose from 0, 0.5" in cli.error("coalitions", SAMPLE, "--level", 0.3)
    assert "also an input" in cli.error("coalitions", SAMPLE, "--out", SAMPLE)
    assert "Pass a coalitions file" in cli.error("coalitions", SAMPLE.with_name("curves-1.json"))


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("format",), 4, "Upgrade"),
        (("parties", 1), "party 1", "different names"),
        (("level",), 1, "within [0, 1)"),
        (("levels",), [0.1, 0.5], "levels from 0"),
        (("levels",), None, '"levels"'),
        (("guarantees",), [], '"guarantees"'),
        (("profiles", 0, 0), 0.3, "[0.0, 0.0, 0.0] too"),
        (("alone", 0, 2), 0, '"alone"[0][2]'),
        (("together", 1, 0, 0), None, '"together"[1][0][0]'),
        (("together", 1), [], '"together"[1]'),
    ],
)
def test_a_damaged_file_is_refused(cli, tmp_path, place, value, message):
    part = content = json.loads(SAMPLE.read_text())
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    (tmp_path / "r.json").write_text(json.dumps(content))
    assert message in cli.error("coalitions", tmp_path / "r.json")
