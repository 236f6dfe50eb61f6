import subprocess
import sys

import pytest

from colgame.api.nash import nash
from colgame.common.folders import write_folder
from colgame.common.streams import stream
from colgame.game.solve import solve
from colgame.planning.folder import plan_files
from colgame.planning.result import Arrangement, Plan
from experiments.planted import bowl, curves_of, noisy
from experiments.published import LEVELS, PUBLISHED

PENNIES = 'NFG 1 R "Pennies" { "a" "b" } { { "H" "T" } { "H" "T" } } 2 0 0 1 0 1 1 0'
THREE_PLAYERS = 'NFG 1 R "" { "a" "b" "c" } { 2 2 2 } 1 1 1 ' + "0 0 0 " * 6 + "2 2 2"


@pytest.fixture
def published(tmp_path):
    return PUBLISHED.save(tmp_path / "published.json")


@pytest.fixture
def game_file(tmp_path):
    def write(text):
        (tmp_path / "game.nfg").write_text(text)
        return tmp_path / "game.nfg"

    return write


def test_solve_prints_plain_numbers(cli, published):
    found = cli.json("solve", published, "--privacy-weight", "0.1,0.1", "--accuracy-weight", "100")
    assert (found["verdict"], found["recommendation"]) == ("collaborate", "contract")
    assert (found["confidence"], found["mixed_deals"]) == (None, [])
    (deal,) = found["deals"]
    assert deal["levels"] == [0.2, 0.2]
    assert deal["gains"] == pytest.approx([0.0014, 0.0022])
    assert deal["utilities"] == pytest.approx([0.06, 0.14])
    assert (deal["price_of_privacy"], deal["regret"]) == pytest.approx((0.25, 0))
    assert found["contract"]["utilities"] == pytest.approx([0.07, 0.21])


def test_every_flag_reaches_the_solution(cli, tmp_path):
    curves = curves_of(noisy(bowl(LEVELS), stream(0, "flags")), LEVELS)
    flags = "--fixed-cost 0.1,0 --rivalry 5 --max-epsilon 4 --mixed --smooth --seed 3"
    options = {"fixed_cost": (0.1, 0), "rivalry": 5, "max_epsilon": 4, "seed": 3}
    printed = cli.json("solve", curves.save(tmp_path / "curves.json"), *flags.split())
    assert printed == solve(curves, mixed=True, smooth=True, **options).to_dict()


def test_the_exported_game_has_the_same_equilibria(cli, published, tmp_path):
    cli.json("solve", published, "--privacy-weight", "0.02", "--nfg", tmp_path / "game.nfg")
    found = cli.json("nash", tmp_path / "game.nfg")
    assert found["strategy_names"][0][-2:] == ["level 0.6", "walk away"]
    together = [one for one in found["equilibria"] if one["payoffs"][0] > 0]
    assert [one["exact"]["payoffs"] for one in together] == [["13/100", "129/500"]]


def test_a_plans_folder_is_solved_again_under_new_weights(cli, tmp_path):
    arrangement = Arrangement("published.json", PUBLISHED, solve(PUBLISHED))
    plan = Plan((arrangement,), game_options={})
    write_folder(tmp_path, plan_files(plan))
    found = cli.json("solve", tmp_path, "--privacy-weight", "0.2")
    assert (found["recommendation"], found["recommended"]) == ("alone", None)
    assert found["arrangements"][0]["solution"]["terms"] == found["terms"]
    assert "Collaborate: both send" in cli.text("solve", tmp_path)


def test_the_export_never_replaces_the_curves(cli, published):
    assert "--nfg" in cli.error("solve", published, "--nfg", published)


def test_bad_input_is_one_message(cli, published, tmp_path):
    assert "-1 is negative" in cli.error("solve", published, "--privacy-weight", "-1")
    assert "no such file" in cli.error("nash", tmp_path / "missing.nfg")
    assert "line 1" in cli.error("nash", published)


def test_nash_gives_exact_fractions(cli, game_file):
    found = cli.json("nash", game_file(PENNIES))
    assert found["complete"]
    assert found["equilibria"][0]["strategies"] == [[0.5, 0.5], [1 / 3, 2 / 3]]
    text = cli.text("nash", game_file(PENNIES))
    assert text.startswith("1 extreme equilibrium (0 pure, 1 mixed). The list is complete.")
    assert "H (1/3), T (2/3)" in text


def test_nash_says_that_three_players_get_pure_equilibria_only(cli, game_file):
    found = cli.json("nash", game_file(THREE_PLAYERS))
    assert not found["complete"]
    assert [one["payoffs"] for one in found["equilibria"]] == [[1, 1, 1], [2, 2, 2]]
    assert "3 players, so only pure ones" in cli.text("nash", game_file(THREE_PLAYERS))


def test_results_become_frames(game_file):
    assert solve(PUBLISHED).to_frame()["outcome"].to_list() == [
        "deal",
        "contract",
        "optimum",
        "advised",
        "alone",
    ]
    assert nash(game_file(PENNIES)).to_frame()["probability"].sum() == pytest.approx(2)


@pytest.mark.slow
def test_solve_loads_nothing_heavy(tmp_path):
    path = curves_of(noisy(bowl(LEVELS), stream(0, "light")), LEVELS).save(tmp_path / "curves.json")
    command = [sys.executable, "-X", "importtime", "-m", "colgame", "solve", path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "colgame.game.rules" in loaded
    assert not loaded & {"polars", "numba", "matplotlib", "scipy.stats", "scipy.optimize"}


@pytest.mark.parametrize("command", ["solve", "plot"])
def test_the_encoding_of_gains_can_be_given(cli, tmp_path, command):
    (tmp_path / "g.csv").write_text("level_1,level_2,gain_1,gain_2\n0,0,0.5,0.25", "cp037")
    assert "0.25" in cli.text(command, tmp_path / "g.csv", "--encoding", "cp037", "--json")
