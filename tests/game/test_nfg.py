from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from colgame import ColgameError
from colgame.game.normal_form.equilibria import equilibria
from colgame.game.normal_form.nfg import nfg_text, parse_nfg, read_nfg
from colgame.game.normal_form.table import NormalForm

HEAD = 'NFG 1 R "t" { "a" "b" } '
PAYOFF_FORM = HEAD + "{ 2 2 }\n1/2 -2 0 0\n3e1 .25 1/2 -2\n"
OUTCOME_FORM = (
    HEAD + '{ { "up" "down" } { "left" "right" } } "a {comment},\non \\"two\\" lines"\n'
    '{ { "x" 1/2, -2 } { "" 30, 0.25 } }\n1 0 2 1\n'
)


@pytest.mark.parametrize("text", [PAYOFF_FORM, OUTCOME_FORM])
def test_both_forms_run_through_player_ones_strategies_first(text):
    half = Fraction(1, 2)
    expected = [[[half, 30], [0, half]], [[-2, Fraction(1, 4)], [0, -2]]]
    assert parse_nfg(text, "game.nfg").payoffs.tolist() == expected


@st.composite
def games(draw):
    names = st.lists(st.text('ab "\\{},\né', max_size=4), min_size=1, max_size=3).map(tuple)
    players = draw(names)
    strategies = tuple(draw(names) for _ in players)
    payoffs = np.empty((len(players), *map(len, strategies)), dtype=object)
    for place in np.ndindex(payoffs.shape):
        payoffs[place] = Fraction(draw(st.integers(-999, 999)), draw(st.integers(1, 99)))
    return NormalForm(draw(names)[0], players, strategies, payoffs)


@pytest.mark.slow
@given(games())
def test_what_is_written_is_read_back(game):
    read = parse_nfg(nfg_text(game), "game.nfg")
    assert (read.title, read.players, read.strategies) == (
        game.title,
        game.players,
        game.strategies,
    )
    assert np.array_equal(read.payoffs, game.payoffs)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.sampled_from([PAYOFF_FORM, OUTCOME_FORM]),
    st.integers(0, len(OUTCOME_FORM)),
    st.integers(0, 4),
    st.text('{}"\\/,.-e0129 \n²', max_size=4),
)
def test_a_damaged_file_is_a_game_or_one_clear_error(text, start, removed, added):
    try:
        game = parse_nfg(text[:start] + added + text[start + removed :], "game.nfg")
    except ColgameError as error:
        outcome = str(error).startswith("game.nfg, line ")
    else:
        outcome = equilibria(game)[1]
    assert outcome


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('EFG 2 R "tree"', "line 1: found 'EFG'"),
        ('NFG 1 R "open', "between double quotes"),
        (HEAD + "{ 2 }", "2 players, but 1 strategy lists"),
        (HEAD + "{ 0 2 }", "no strategy"),
        (HEAD + "{ 1 1 }\n\n1", "line 3: found the end of the file"),
        (HEAD + "{ 1 1 } 1 2 3", "found '3', but expected the end"),
        (HEAD + "{ 1 1 } 1/0 2", "found '1/0'"),
        (HEAD + "{ 1 1 } nan 2", "found 'nan'"),
        (HEAD + "{ 1 1 } 1e999999999 2", "found '1e999999999'"),
        (HEAD + '{ 1 1 } { { "" 1 2 } } 2', "an outcome's number, at most 1"),
        (HEAD + '{ 1 1 } { { "" 1 2 3 } } 1', "after an outcome's 2 payoffs"),
        (HEAD + "{ 999999999 2 }", "a number of strategies, at most 500"),
        (HEAD + "{ 500 500 }", "500,000 payoffs, and the limit is 200,000"),
        ('NFG 1 R "" {' + ' ""' * 99, "over 20 players"),
    ],
)
def test_errors_name_the_line_and_the_fault(text, message):
    with pytest.raises(ColgameError, match=message):
        parse_nfg(text, "game.nfg")


def test_an_oversized_file_is_refused_unparsed(tmp_path):
    path = tmp_path / "large.nfg"
    path.write_bytes(b"0 " * 5 * 2**20)
    with pytest.raises(ColgameError, match="larger than 8 MB"):
        read_nfg(path)
