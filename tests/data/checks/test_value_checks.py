"""Values that are no ratings, and words that are."""

import numpy as np
import pytest

from colgame import ColgameError, read_ratings
from colgame.data.checks.values import value_findings

RNG = np.random.default_rng(0)
STARS = RNG.choice([1, 2, 3, 4, 5], 2000, p=[0.05, 0.1, 0.25, 0.35, 0.25])
JOKES = RNG.uniform(-10, 10, 2000).round(2)


def found(*parts):
    return value_findings(np.hstack(parts).astype(np.float32))


@pytest.mark.parametrize(
    ("usual", "strays", "remedy"),
    [
        (STARS, [99] * 6, "99=unrated"),
        (STARS, [9] * 50, "9=unrated"),
        (STARS, [98, 99, 999], "98=unrated,99=unrated,999=unrated"),
        (STARS, [-1] * 3000, "-1=unrated"),
        (STARS, [-99, 99], "-99=unrated,99=unrated"),
        (STARS > 3, [99] * 3, "99=unrated"),
        (JOKES, [99] * 3000, "99=unrated"),
        (75 + 5 * STARS, [0] * 9, "0=unrated"),
    ],
)
def test_codes_among_ratings(usual, strays, remedy):
    [one] = found(usual, strays)
    assert (one.code, one.severity) == ("outlier-values", "serious")
    assert f"--values {remedy};" in one.remedy


@pytest.mark.parametrize(
    "counts",
    [
        RNG.geometric(0.1, 2000),
        RNG.geometric(0.7, 2000),
        RNG.zipf(1.8, 2000),
        RNG.lognormal(3, 1, 99),
    ],
)
def test_counts_read_as_ratings(counts):
    [one] = found(counts)
    assert "--feedback events" in one.remedy


@pytest.mark.parametrize(
    "ratings",
    [STARS, STARS - 3, 6 - STARS, STARS / 2, 20 * STARS, STARS > 3, JOKES, 5 * JOKES + 50,
     np.sign(STARS - 3), np.where(STARS > 1, 5, 1), np.where(JOKES < 5, 0, 2 * STARS)],
)  # fmt: skip
def test_honest_scales_of_any_size_raise_nothing(ratings):
    for size in (3, 10, 30, 60, 200, 2000):
        assert not any(found(ratings[start:][:size]) for start in range(0, 1000, 50))


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "user,item,rating\na,x,up\na,y,Down \nb,x,99\nb,y,up\n",
        "user,item,thumb\na,x,UP\na,y,down\nb,x,skip\nb,y,1\n",
        "user,item,action\na,x,up\na,y,down\nb,y,up\n",
        "user,item,rating\na,x,1\na,y,0\nb,x,99.0\nb,y,1\n",
        "user,x,y,z\na,up,down,\nb,,up,skip\n",
    ],
)
@pytest.mark.parametrize(
    "values", ["up=1,down=0,99=unrated,skip=", {"up": 1, "down": 0, 99: None, "skip": None}]
)
def test_words_become_ratings(write, triples, text, values):
    ratings = read_ratings(write(text), values=values)
    assert triples(ratings) == [("a", "x", 1), ("a", "y", 0), ("b", "y", 1)]
    assert (ratings.feedback, ratings.scale) == ("ratings", (0, 1))


def test_values_leave_ids_alone(write, triples):
    text = "user,item,rating\n99,up,2\n99,99,1\n7,Heat,99\n7,Jaws,3\n"
    ratings = read_ratings(write(text), values="up=1,99=unrated")
    assert triples(ratings) == [("7", "Jaws", 3), ("99", "99", 1), ("99", "up", 2)]


def test_a_word_without_a_number_is_named(write):
    with pytest.raises(ColgameError, match=r"line 3: --values gives no number for 'meh'"):
        read_ratings(write("user,item,rating\na,x,up\nb,x,meh\n"), values="up=1")


@pytest.mark.parametrize("values", ["up", "up=high", "up=1,UP=0", "=1", "up=inf", "", 3, {}])
def test_values_that_cannot_be_read(values):
    with pytest.raises(ColgameError, match="--values: cannot use"):
        read_ratings(([1, 2], [1, 1], [1, 2]), values=values)


def test_a_given_scale_settles_it():
    rows = np.arange(2001), np.zeros(2001, int), np.append(STARS, 99)
    suspect = read_ratings(rows)
    assert "outlier-values" in [one.code for one in suspect.findings]
    for source in (rows, suspect):
        assert not any(one.is_warning for one in read_ratings(source, scale="1:99").findings)


@pytest.mark.parametrize(
    ("zeros", "options", "is_suspect"),
    [(1000, {}, True), (100, {}, False), (1000, {"zeros": "rating"}, False),
     (1000, {"scale": "0:5"}, False)],
)  # fmt: skip
def test_a_heap_of_zeros_under_the_scale(zeros, options, is_suspect):
    values = np.append(STARS, [0] * zeros)
    data = read_ratings((*np.divmod(np.arange(len(values)), 40), values), **options)
    assert any(one.severity == "serious" for one in data.findings) == is_suspect
