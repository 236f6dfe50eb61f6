"""The same ratings, written in many ways, must give the same arrays."""

import bz2
import gzip
import io
import json
import lzma
import os
import threading
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from colgame import read_ratings

ROWS = [
    (u, i, 1 + (u * i + u) % 9 / 2) for i in (30, 7, 12, 5) for u in (9, 10, 2, 31) if u != i - 3
]
EXPECTED = sorted((str(user), str(item), value) for user, item, value in ROWS)
USERS, ITEMS, VALUES = (list(column) for column in zip(*ROWS, strict=True))
COLUMNS = {"user": USERS, "item": ITEMS, "rating": VALUES}


def text(pattern="{u},{i},{r}", header="user,item,rating"):
    lines = [pattern.format(u=u, i=i, r=r, c=str(r).replace(".", ",")) for u, i, r in ROWS]
    return "\n".join([header, *lines] if header else lines) + "\n"


def wide(corner="user", blank="", separator=","):
    known = {(user, item): str(value) for user, item, value in ROWS}
    items = sorted(set(ITEMS))
    rows = [[user, *(known.get((user, item), blank) for item in items)] for user in set(USERS)]
    return "".join(separator.join(map(str, row)) + "\n" for row in [[corner, *items], *rows])


def netflix():
    lines = (
        f"{i}:\n" * (n == 0 or i != ITEMS[n - 1]) + f"{u},{r},2005-09-06\n"
        for n, (u, i, r) in enumerate(ROWS)
    )
    return "".join(lines)


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"set/{name}.csv", content)
    return buffer.getvalue()


def written(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def workbook(buffer):
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("About").write(0, 0, "Exported for the data team")
        sheet = book.add_worksheet("Data")
        for line, row in enumerate([["Ratings"], [], ["User", "Item", "Rating"], *ROWS], 1):
            sheet.write_row(line, 1, row)


def matrix(shift=0):
    return scipy.sparse.coo_array((VALUES, (np.add(USERS, shift), np.add(ITEMS, shift))))


CLEAN = text()
FILES = {
    "clean": CLEAN,
    **{
        f"{name}{' with no header' * (not named)}": text(
            mark.join(["{u}", "{i}", "{r}"]), mark.join(["user", "item", "rating"]) * named
        )
        for name, mark in {
            "semicolon": ";",
            "tab": "\t",
            "pipe": "|",
            "space": " ",
            "colons": "::",
            "comma and space": ", ",
        }.items()
        for named in (True, False)
    },
    "aligned": text("  {u:>4}  {i:>4}\t{r} ", "user  item rating"),
    "MovieLens names": text("{u},{i},{r},964982703", "userId,movieId,rating,timestamp"),
    "Book-Crossing names": text('"{u}";"{i}";"{r}"', '"User-ID";"ISBN";"Book-Rating"'),
    "Amazon names": text("{r},Kim,{i},{u}", "overall,reviewerName,asin,reviewerID"),
    "RecBole names": text("{u}\t{i}\t{r}", "user_id:token\titem_id:token\trating:float"),
    "Yelp names": text("x{u}{i},{u},{i},{r},1", "review_id,user_id,business_id,stars,useful"),
    "Goodreads names": text("{i},T{i},{u},{r}", "book_id,title,user_id,rating"),
    "pandas index": pd.DataFrame(COLUMNS).to_csv(),
    "float IDs": text("{u}.0,{i}.0,{r}"),
    "review with commas": text('{u},{i},"Good, ""mostly""\nyes",{r}', "user,item,text,rating"),
    "long text": text("{u},{i},{r}," + "so very good " * 9 + "now", "user,item,rating,text"),
    "stray quote": text('{u}\t{i}\t"Great film\t{r}', "user\titem\ttext\trating"),
    "comments": "# made today\n% by hand\n" + CLEAN.replace("\n2,", "\n# a, b, c\n2,"),
    "commented header": text("{r},{u},{i}", "# rating,user,item"),
    "title": "Ratings by user, and item\n\n" + CLEAN,
    "padded title": "Export,,\nRows,15,\n,,\n" + CLEAN,
    "title and no header": "Export,,\n" + text(header=""),
    "units": text(header="user,item,rating\n,,(stars)"),
    "empty rows": "\n\n" + CLEAN.replace("\n2,", "\n\n  \n,,\n2,") + "\n\n",
    "totals": CLEAN + "Total,201,44\n",
    "header repeated": CLEAN.replace("\n2,", "\nuser,item,rating\n2,"),
    "Excel's hint": "sep=;\n" + text("{u};{i};{c}", "user;item;rating"),
    "separator after rows": text("{u},{i},{r},"),
    "separator after header": text(header="user,item,rating,"),
    "decimal comma": text("{u};{i};{c}", ""),
    "decimal comma and spaces": text("{u} {i} {c}", ""),
    "decimal comma in quotes": text('{u},{i},"{c}"'),
    "no last line end": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode(), preset=0),
    "zip": zipped(data=CLEAN, README="Hello"),
    "zip of a data set": zipped(movies="1,Up\n", ratings=CLEAN),
    "Parquet": written(pl.DataFrame(COLUMNS).cast({"user": pl.Float64}).write_parquet),
    "xlsx": written(workbook),
    "JSON lines": text(
        '{{"overall": {r}, "asin": "{i}", "reviewerID": {u}, "helpful": [0, 1]}}', ""
    ),
    "JSON": json.dumps(pl.DataFrame(COLUMNS).to_dicts(), indent=1),
    "MatrixMarket": written(lambda buffer: scipy.io.mmwrite(buffer, matrix(-1))),
    "Netflix": netflix(),
    "Netflix with no dates": netflix().replace(",2005-09-06", ""),
    "statistics beside the rating": text("{u},{i},{r},3.5,1", "user,item,rating,avg_rating,label"),
    "spaces in a tab-separated file": text("{u}\t{i}\t{r}\t6 Sep 2005", ""),
    "wide under 'id'": wide("id"),
    "wide": wide(),
    "wide with a column of averages": wide("Name")
    .replace("\n", ",2.5\n")
    .replace("2.5", "Mean", 1),
    "wide with a row of averages": wide() + "Average,1.5,2.5,3.5,4.5\n",
    "wide after pandas' row numbers": pd.read_csv(io.StringIO(wide())).to_csv(),
    "pandas' pivot table": pd.DataFrame(COLUMNS).pivot(index="user", columns="item").to_csv(),
    "doubled tabs": text("{u}\t\t{i}\t\t{r}", ""),
    "wide with a blank corner": wide("", "NA", ";"),
    "wide with zeros": wide("user/item", "0"),
    "wide and turned": pd.DataFrame(COLUMNS)
    .pivot(index="item", columns="user", values="rating")
    .to_csv(),
}


@pytest.mark.parametrize("name", FILES)
def test_file_equals_its_clean_twin(name, write, triples):
    ratings = read_ratings(write(FILES[name], "no-extension"))
    assert triples(ratings) == EXPECTED
    assert ratings.user_ids.to_list() == ["10", "2", "31", "9"]
    assert ratings.scale == (min(VALUES), max(VALUES))
    assert (ratings.users.dtype, ratings.items.dtype, ratings.values.dtype) == ("i4", "i4", "f4")


def surprise_data():
    import surprise

    return surprise.Dataset.load_from_df(
        pd.DataFrame(COLUMNS), surprise.Reader(rating_scale=(0, 6))
    )


OBJECTS = {
    "polars": lambda: pl.DataFrame(COLUMNS).select("rating", "item", "user"),
    "lazy": lambda: pl.LazyFrame(COLUMNS),
    "pandas": lambda: pd.DataFrame(COLUMNS).sample(frac=1, random_state=0),
    "pandas types": lambda: pd.DataFrame(COLUMNS).astype(
        {"user": "category", "item": "Int64", "rating": "Float32"}
    ),
    "pandas text": lambda: pd.DataFrame(COLUMNS).astype(str),
    "pandas with no names": lambda: pd.DataFrame(ROWS),
    "pandas index": lambda: pd.DataFrame(COLUMNS).set_index(["user", "item"]),
    "pandas pivot": lambda: pd.DataFrame(COLUMNS).pivot(
        index="user", columns="item", values="rating"
    ),
    "dict": lambda: COLUMNS,
    "arrays": lambda: (np.array(USERS), np.array(ITEMS).astype(str), VALUES),
    "n x 3": lambda: np.array(ROWS),
    "n x 3 objects": lambda: np.array(ROWS, dtype=object),
    "records": lambda: pd.DataFrame(COLUMNS).to_records(index=False),
    "rows": lambda: ROWS,
    "sparse": lambda: matrix().tocsr(),
    "Surprise": surprise_data,
    "Surprise trainset": lambda: surprise_data().build_full_trainset(),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_object_equals_the_file(name, triples):
    assert triples(read_ratings(OBJECTS[name]())) == EXPECTED


def test_surprise_brings_its_scale():
    assert read_ratings(surprise_data()).scale == (0, 6)
    assert read_ratings(surprise_data().build_full_trainset(), scale="1:5").scale == (1, 5)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_large_whole_floats_stay_digits(kind):
    users = np.array([16_000_000, 3], kind)
    assert read_ratings((users, [1, 2], [1, 5])).user_ids.to_list() == ["16000000", "3"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipe(tmp_path, triples):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[FILES["gzip"]], daemon=True).start()
    assert triples(read_ratings(pipe)) == EXPECTED
