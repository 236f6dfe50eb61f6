from pathlib import Path

import pytest

import colgame


@pytest.mark.parametrize("command", ["plan", "measure"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--levels 0,1.5", "--levels: 1.5 is outside [0, 1]"),
        ("--levels 0,x", "cannot read '0,x'"),
        ("--epsilons -1", "-1 is negative"),
        ("--levels 0.1 --epsilons 3", "Give one"),
        ("--levels " + ",".join(str(n / 100) for n in range(40)), "at most 32"),
        ("--mechanism supression", "Did you mean 'suppression'"),
        ("--protocol both", "joint, exchange"),
        ("--learner surprise:Svd", "KNNBaseline"),
        ("--learner surprise:KNNBasic --factors 4", "--factors: surprise:KNNBasic has none"),
        ("--repeats 0", "--repeats: 0"),
        ("--repeats 100000", "from 1 to 200"),
        ("--factors 5000", "from 1 to 128"),
        ("--jobs 0", "--jobs: 0"),
        ("--seed -1", "--seed: -1"),
        ("--partner-size 0", "--partner-size"),
        ("", "no such file"),
    ],
)
def test_options_are_checked_before_the_file_is_read(cli, command, options, message):
    assert message.lower() in cli.error(command, "missing.csv", *options.split()).lower()


def test_weights_and_output_are_checked_before_the_file_is_read(cli, ratings_file):
    assert "-1 is negative" in cli.error("plan", "missing.csv", "--privacy-weight", "-1")
    assert "is a file" in cli.error("plan", "missing.csv", "--out", ratings_file)
    assert "also an input" in cli.error("measure", ratings_file, "--out", ratings_file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split 1:0", "not a ratio of positive sizes"),
        ("--split 1:1:1", "colgame coalitions"),
        ("--split 1:5000", "Too little data: party 1 has 0 ratings"),
        ("--by rows", "users, items"),
        ("--scale 1:4", "outside"),
        ("--split 1:2 --partner-size 2", "Leave one of them out"),
    ],
)
def test_options_that_do_not_suit_the_data(cli, ratings_file, options, message):
    assert message in cli.error("plan", ratings_file, *options.split())


def test_a_misspelt_keyword_is_named(small_ratings):
    with pytest.raises(colgame.ColgameError, match="Did you mean 'repeats'"):
        colgame.plan(small_ratings, repeat=3)


@pytest.mark.parametrize("options", ["--epsilons 10,5", "--mechanism suppression"])
def test_a_limit_that_no_level_meets_is_refused(cli, options):
    assert "no level" in cli.error("plan", "missing.csv", "--max-epsilon", 3, *options.split())


def test_an_empty_list_is_not_the_example():
    with pytest.raises(colgame.ColgameError, match="No ratings"):
        colgame.plan([])


@pytest.mark.parametrize("command", ["solve", "plot"])
def test_a_plans_own_file_leads_to_its_folder(cli, command):
    stored = Path(__file__).parents[1] / "samples" / "plan-1" / "plan.json"
    assert "whole folder" in cli.error(command, stored, "--json")
