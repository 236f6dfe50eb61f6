"""What the reader assumes, merges or drops, it counts and says."""

import numpy as np
import pytest

from colgame import ColgameError, read_ratings
from colgame.data.reading import canonical

HEADER = "user,item,rating\n"


def said(ratings):
    return " ".join(ratings.notes)


def test_clean_file_needs_no_note(write):
    assert read_ratings(write(HEADER + "a,x,1\nb,y,5\n")).notes == ()


def test_assumed_order_is_said_and_can_be_changed(write, triples):
    assert "user, item, rating, time" in said(
        read_ratings(write("1,2,3,964982703\n4,5,1,964982704"))
    )
    path = write("3,x,a\n1,y,b\n")
    ratings = read_ratings(path, user_column=3, item_column="2", rating_column="c1")
    assert triples(ratings) == [("a", "x", 3), ("b", "y", 1)]
    assert not ratings.notes


def test_notes_quote_no_cell(write):
    content = "secret\nuser,item,rating,time\n04242,secret,1,1\n4242,x,2,secret\n4242,x,3,1\n"
    notes = read_ratings(write(content)).notes
    assert len(notes) == 4
    assert not any(cell in note for note in notes for cell in ("secret", "4242"))


def test_ids_stay_text(write):
    ratings = read_ratings(write(HEADER + "NA,007,1\nnull,7,2\n#1,1e3,3\n"))
    assert ratings.item_ids.to_list() == ["007", "1e3", "7"]
    assert ratings.user_ids.to_list() == ["#1", "NA", "null"]
    assert "item IDs that differ from another only in leading zeros: 1." in said(ratings)


def test_accents_match_however_they_are_stored(write):
    content = (HEADER + "Zoë,a,1\nZoe\u0308,b,2\n").encode()
    assert read_ratings(write(content)).user_ids.to_list() == ["Zoë"]


def test_a_late_byte_is_utf_8_or_is_refused(write, refusal, small_blocks):
    start = HEADER + "".join(f"{number},a,{number % 5 + 1}\n" for number in range(900))
    assert "André" in read_ratings(write(start + "André,a,1\n")).user_ids
    latin = start.encode() + b"Andr\xe9,a,1\n"
    assert "--encoding: cp1252" in refusal(latin)
    assert "André" in read_ratings(write(latin), encoding="cp1252").user_ids


def test_last_repeat_wins(write, triples):
    ratings = read_ratings(write(HEADER + "a,x,1\nb,x,2\na,x,5\na,x,3\n"))
    assert triples(ratings) == [("a", "x", 3), ("b", "x", 2)]
    assert "dropped: 2. The last" in said(ratings)


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("1000", "999"),
        ("2021-01-02", "2020-12-31"),
        ("2021-01-02T01:00:00Z", "2021-01-02T02:00:00+02:00"),
        ("02/01/2021", "31/12/2020"),
        ("1/2/2021", "12/31/2020"),
    ],
)
def test_latest_repeat_wins(write, triples, late, early):
    ratings = read_ratings(
        write(f"user,item,rating,time\na,x,1,{late}\na,x,5,{early}\nb,x,2,{early}")
    )
    assert triples(ratings) == [("a", "x", 1), ("b", "x", 2)]
    assert ratings.times[0] > ratings.times[1]


@pytest.mark.parametrize(
    ("time", "problem"), [("soon", "line 3 holds no time"), ("02/03/2021", "month first")]
)
def test_doubtful_times_are_left_out_unless_asked_for(write, refusal, time, problem):
    content = f"user,item,rating,date\na,x,1,01/02/2021\nb,x,5,{time}\n"
    ratings = read_ratings(write(content))
    assert ratings.times is None
    assert problem in said(ratings)
    assert problem in refusal(content, time_column="date")


def test_each_party_keeps_its_rating(write):
    path = write("shop,user,item,rating\nS,a,x,1\nN,a,x,2\nS,a,x,3\n")
    ratings = read_ratings(path, party_column="Shop")
    assert (ratings.party_ids, ratings.parties.tolist()) == (("N", "S"), [0, 1])
    assert ratings.values.tolist() == [2, 3]


def test_empty_ratings_are_counted_and_leave_no_id(write):
    ratings = read_ratings(write(HEADER + "a,x,1\nb,y,\nc,y,N/A\n\nd,x,4\n"))
    assert (ratings.user_ids.to_list(), ratings.item_ids.to_list()) == (["a", "d"], ["x"])
    assert set(ratings.notes) == {"Empty ratings skipped: 2.", "Empty rows skipped: 1."}


def test_zeros(write):
    path = write(HEADER + "a,x,0\nb,x,0\nc,x,3\nd,x,5\n")
    kept, dropped = read_ratings(path), read_ratings(path, zeros="unrated")
    assert (len(kept), kept.scale, len(dropped), dropped.scale) == (4, (0, 5), 2, (3, 5))
    assert "ratings: 2 (50% of all)" in said(kept)
    assert "unrated: 2" in said(dropped)
    assert not read_ratings(write(HEADER + "a,x,0\nb,x,-3\nc,x,3\n")).notes


@pytest.mark.parametrize(
    ("last", "options", "count"),
    [
        ("4", {}, 4),
        ("4", {"scale": "1:5"}, 4),
        ("4", {"scale": "0:5"}, 6),
        ("4", {"zeros": "rating"}, 6),
        ("", {}, 5),
        ("-4", {}, 6),
    ],
)
def test_zeros_in_a_wide_sheet(write, last, options, count):
    ratings = read_ratings(write(f"user,Up,Jaws,Heat\na,0,1,2\nb,0,5,{last}\n"), **options)
    assert len(ratings) == count
    assert ("Up" in ratings.item_ids) == (count > 4)


def test_wide_by_request(write, refusal):
    content = "critic,Up,Jaws\nann,1,\nbob,2,3\n"
    assert "--layout wide" in refusal(content)
    assert len(read_ratings(write(content), layout="wide")) == 3


def test_a_column_of_ages_is_not_an_item(write, refusal):
    content = "Name,age,Up,Jaws,Heat\nann,34,1,,5\nbob,51,2,3,\n"
    assert "column 'age' reaches 51 and the others only 5" in refusal(content)
    assert len(read_ratings(write(content), scale="0:100")) == 6


def test_a_matrix_with_no_header_is_neither_three_columns_nor_its_own_header(write, refusal):
    content = "".join(",".join(str((n * k) % 7 - 3.25) for k in range(9)) + "\n" for n in range(5))
    assert "--layout wide --no-header" in refusal(content)
    assert "pass --no-header" in refusal(content, layout="wide")
    assert len(read_ratings(write(content), layout="wide", header=False)) == 45


def test_jesters_own_layout(write, triples):
    rows = [["2", "-7.82", "0", *["99"] * 98], ["1", *["99.00"] * 99, "4.5"]]
    ratings = read_ratings(write("\n".join(map(",".join, rows))))
    assert triples(ratings) == [("1", "0", pytest.approx(-7.82)), ("1", "1", 0), ("2", "99", 4.5)]
    assert "99 means unrated" in ratings.notes[0]


def test_ids_that_a_spreadsheet_rounded_are_pointed_out(write):
    ratings = read_ratings(write(HEADER + "a,9.78014E+12,1\nb,9.78014E+12,2\nb,1E5,3\n"))
    assert ratings.notes[0].startswith("Some item IDs are in scientific notation: 1.")


def test_bare_matrix(triples):
    ratings = read_ratings(np.array([[1, 0, 3], [0, 2, 0]]), layout="wide")
    assert triples(ratings) == [("0", "0", 1), ("0", "2", 3), ("1", "1", 2)]


@pytest.mark.parametrize(("scale", "ends"), [("-10:10", (-10, 10)), ((0, 9.95), (0, 9.95))])
def test_given_scale(write, scale, ends):
    path = write(HEADER + "a,x,0.1\nb,x,9.95\n")
    assert read_ratings(path).scale == (0.1, 9.95)
    assert read_ratings(path, scale=scale).scale == ends
    assert read_ratings(read_ratings(path), scale=scale).scale == ends
    with pytest.raises(ColgameError, match=r"9\.95 is outside --scale 0:5"):
        read_ratings(read_ratings(path), scale="0:5")


@pytest.mark.parametrize("stray", [99, -1])
def test_value_apart_from_the_rest_is_pointed_out(write, stray):
    ratings = read_ratings(write(HEADER + f"a,x,1\nb,x,5\nc,x,{stray}\nd,x,3\n"))
    assert f"Ratings of {stray}, apart from all others (1 to 5): 1." in said(ratings)


@pytest.mark.parametrize("step", [1, 2**58])
def test_sorting_is_stable_for_keys_of_any_size(step):
    keys = np.random.default_rng(0).integers(0, 9, 200) * step
    expected = np.argsort(keys, kind="stable")
    ordered = keys[expected]
    assert np.array_equal(canonical._sort(keys), expected)
    assert np.array_equal(keys, ordered)
