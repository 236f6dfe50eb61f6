"""Bad or ambiguous input gets one message that names the place, the value and the remedy."""

import gzip
import io
import urllib.error
import zipfile

import numpy as np
import polars as pl
import pytest

from colgame import ColgameError, read_ratings

HEADER = "user,item,rating\n"
GOOD = "".join(f"{user},{user % 7},{user % 5 + 1}\n" for user in range(10, 30))
MARKET = "%%MatrixMarket matrix coordinate real general\n%\n"


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


CASES = {
    "empty": ("", "empty"),
    "blank": ("\n \n,,\n", "empty"),
    "header only": (HEADER, "no rows"),
    "word": (HEADER + "1,2,3\n\n# c\n4,5,good\n" + GOOD, "line 5: the rating 'good'"),
    "infinite": (HEADER + GOOD + "1,2,inf\n", "line 22: the rating 'inf'"),
    "enormous": (HEADER + GOOD + "1,2,1e200\n", "line 22: the rating 1e+200"),
    "short row": (HEADER + GOOD + "1,2", "line 22: '1,2' has 2"),
    "short first row": ("1,2\n" + GOOD, "line 1: '1,2' has 2"),
    "bare decimal comma": (HEADER + "1,2,3,5\n2,2,4,5\n", "line 2: '1,2,3,5' has 4"),
    "no user in a row": (HEADER + GOOD + " ,2,3\n", "line 22: a rating has no user"),
    "no user column": ("movieId,rating,timestamp\n1,2,3\n", "--user-column"),
    "no item column": ("user,rating,age,height\n1,2,3,4\n", "--item-column"),
    "unknown names": ("a,b,c\n" + GOOD, "--user-column"),
    "two user columns": (
        "user_id,customer_id,item,rating\n1,2,3,4\n",
        "2 columns could hold the users",
    ),
    "three ratings": (
        "user,item,rating,score,stars\n1,2,3,4,5\n",
        "3 columns could hold the ratings",
    ),
    "aspects": ("user,item,food_rating,rating_2,overall\n1,2,3,4,5\n", "3 columns could hold"),
    "same name twice": ("user,item,rating,rating\n1,2,3,4\n", "2 columns could hold"),
    "unnamed ratings": ("user,item,food,service\n1,2,3,4\n", "'food', 'service' holds the ratings"),
    "three ratings, no header": ("1,2,3,4,5\n2,2,1,2,3\n3,2,2,1,4\n", "3 columns could hold"),
    "ratings first, no header": (
        "".join(f"{n % 5 + 1},{n % 30},{n}\n" for n in range(99)),
        "--rating-column",
    ),
    "times third, no header": ("1,2,964982703,4\n2,2,964982704,5\n", "column 3"),
    "bare decimal comma, no header": ("1,2,3,5\n2,2,4,0\n3,2,1,5\n", "2 columns could hold"),
    "header or data": ("1,2,score\n" + GOOD, "--header or --no-header"),
    "pandas' numbers": ("0,1,2\n" + GOOD, "--header or --no-header"),
    "all fives": (HEADER + "1,2,5\n3,4,5\n", "every rating is 5"),
    "all empty": (HEADER + "1,2,\n3,4,\n", "no rating values"),
    "cut gzip": (gzip.compress(GOOD.encode())[:-12], "cut short"),
    "cut zip": (zipped("a.csv", GOOD)[:-30], "damaged"),
    "cut Parquet": (b"PAR1\x15\x04" + bytes(40), "Parquet"),
    "broken workbook": (zipped("xl/workbook.xml", "<"), "workbook"),
    "cut UTF-16": (GOOD.encode("utf-16")[:-1], "--encoding"),
    "binary": (bytes(range(256)) * 4, "binary"),
    "web page": ("<!DOCTYPE html>\n<p>Sign in, please</p>", "web page"),
    "JSON": ('{"user": 1, "item": 2, "rating": 3}\n\n{"user": 2,\n', "line 3"),
    "cut MatrixMarket": (MARKET + "9 9 3\n1 2 3\n2 2 4\n", "line 3: 3 entries are declared"),
    "complex": (MARKET.replace("real", "complex") + "9 9 1\n1 2 3 4\n", "rating values"),
    "Netflix": ("1:\n7,3,2005-09-06\n2:\n8,x,2005-09-06\n", "line 4: the rating 'x'"),
    "wide": (
        "user,Up,Jaws,Heat\n" + "".join(f"{n},1,2,3\n" for n in range(9)) + "z,1,x,3",
        "line 11",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_message(name, refusal):
    content, expected = CASES[name]
    assert expected in refusal(content)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scale": "1:4"}, "line 6: the rating 5 is outside --scale 1:4"),
        ({"scale": "5:1"}, "--scale: cannot use '5:1'"),
        ({"scale": "1-5"}, "as in 1:5"),
        ({"scale": (1, np.inf)}, "--scale"),
        ({"rating_column": "stars"}, "--rating-column 'stars' is not a column"),
        ({"user_column": 0}, "from 1 to 3"),
        ({"user_column": "item", "item_column": 2}, "both name 'item'"),
        ({"layout": "wid"}, "Did you mean 'wide'"),
        ({"layout": "wide", "user_column": 1}, "does not go with"),
        ({"header": False}, "line 1: the rating 'rating'"),
    ],
)
def test_options(options, expected, refusal):
    assert expected in refusal(HEADER + GOOD, **options)


def test_flags_settle_what_is_ambiguous(write):
    path = write("0,1,2\n" + GOOD)
    assert [len(read_ratings(path, header=header)) for header in (True, False)] == [20, 21]
    path = write("user,item,rating,score\n1,2,3,4\n2,2,1,5\n")
    assert read_ratings(path, rating_column="score").values.tolist() == [4, 5]


@pytest.mark.parametrize("filler", ["", "\n", '1,"a\nb",3\n', "# note\n"])
def test_line_numbers_hold_across_blocks(refusal, small_blocks, filler):
    before = HEADER + (GOOD + filler) * 40
    line = before.count("\n") + 1
    assert f"line {line}: the rating 'x'" in refusal(before + "1,2,x\n" + GOOD)


def test_paths(tmp_path):
    with pytest.raises(ColgameError, match=r"absent\.csv: no such file"):
        read_ratings(tmp_path / "absent.csv")
    (tmp_path / "mv_0000001.txt").touch()
    with pytest.raises(ColgameError, match=r"a folder.*mv_\*\.txt"):
        read_ratings(tmp_path)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (([1, 2], [1], [3, 4]), r"differ in length \(2, 1, 2\)"),
        (([1, None], [1, 2], [3, 4]), "position 1: a rating has no user"),
        (np.arange(3), "Cannot read data from this ndarray"),
        (np.arange(40).reshape(5, 8) % 6, "--rating-column"),
        (pl.DataFrame({"user": [], "item": [], "rating": []}), "no rows"),
        (None, "Pass a path"),
    ],
)
def test_objects(source, expected):
    with pytest.raises(ColgameError, match=expected):
        read_ratings(source)


def test_huge_line(refusal):
    assert "line 1: more than 100,000 cells" in refusal("1," * 100_000)
    assert "line 22: longer than 4 MB" in refusal(HEADER + GOOD + "1" * 5_000_000 + "\n" + GOOD)


@pytest.mark.slow
@pytest.mark.parametrize("name", [None, "ratings.csv", "xl/workbook.xml"])
def test_compression_bomb(refusal, name):
    content = b"1,1,5\n" * 6_000_000
    assert "bomb" in refusal(zipped(name, content) if name else gzip.compress(content))


@pytest.fixture
def movielens(tmp_path, monkeypatch):
    """Surprise's downloader, with a folder of its own and no network behind it."""
    from surprise import builtin_datasets

    dataset = builtin_datasets.BUILTIN_DATASETS["ml-100k"]
    path = str(tmp_path / "ml-100k/ml-100k/u.data")
    monkeypatch.setenv("SURPRISE_DATA_FOLDER", str(tmp_path))
    monkeypatch.setitem(builtin_datasets.BUILTIN_DATASETS, "ml-100k", dataset._replace(path=path))
    return lambda retrieve: monkeypatch.setattr(builtin_datasets, "urlretrieve", retrieve)


def offline(url, target):
    raise urllib.error.URLError("no route")


def test_named_set_offline(movielens, cli):
    movielens(offline)
    assert "ml-100k: the download failed" in cli.error("inspect", "ml-100k")


def test_named_set_is_fetched_once_and_quietly(movielens, cli, write):
    movielens(lambda url, target: write(zipped("ml-100k/u.data", GOOD), "tmp.zip"))
    assert cli.json("inspect", "ml-100k")["ratings"] == 20
    movielens(offline)
    assert read_ratings("ml-100k").name == "ml-100k"
