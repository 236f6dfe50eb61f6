import csv
import io
import json
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from colgame import ColgameError, read_ratings
from colgame.data.read_table import read_table
from colgame.data.reading import delimited
from colgame.data.reading.blocks import TextBlock, blocks_of
from colgame.data.reading.header import Start
from colgame.data.reading.sheet import Source
from colgame.data.reading.values import as_text

pytestmark = pytest.mark.slow
many = settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])

ids = st.text('01aé ,;|"\n', max_size=5).map(lambda inner: f"a{inner}z") | st.text(
    "07", min_size=1, max_size=3
)
rows = st.lists(st.tuples(ids, ids, st.integers(-20, 20).map(lambda n: n / 2)), max_size=12)
pieces = [
    *',;\t| "\n\r:#%{}[]-.',
    "::",
    "\n",
    "1",
    "2",
    "3,5",
    "user",
    "item",
    "rating",
    "é",
    "\0",
    "1:1",
]
soup = st.lists(st.sampled_from(pieces), max_size=40).map("".join)
starts = [
    "",
    "user,item,rating\n1,2,3\n",
    "1\t2\t3\n",
    "1:\n1,2,",
    "1 1:1 2:1\n",
    '{"user":1}\n',
    "user,a,b,c\n",
]


@many
@given(
    rows=rows,
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t| "),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]),
)
def test_what_csv_writes_is_read_back(
    write, triples, rows, order, separator, quoting, line_end, encoding
):
    rows = [*rows, ("low", "x", -10), ("high", "x", 10)]
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([row[n] for n in order] for row in [("user", "item", "rating"), *rows])
    last = {(user, item): value for user, item, value in rows}
    named = encoding if encoding == "latin-1" else None  # a lone accent fits many code pages
    ratings = read_ratings(write(buffer.getvalue().encode(encoding)), encoding=named)
    assert triples(ratings) == sorted((*pair, value) for pair, value in last.items())


@many
@given(start=st.sampled_from(starts), rest=soup.map(str.encode) | st.binary(max_size=30))
def test_any_file_is_read_or_refused(write, start, rest):
    path = write(start.encode() + rest)
    with suppress(ColgameError):
        ratings = read_ratings(path)
        assert ratings.scale[0] < ratings.scale[1]
        assert len(ratings.users) == len(ratings.items) == len(ratings) > 0
    with suppress(ColgameError):
        assert len(read_table(path)) > 0


@many
@given(
    cells=st.lists(
        st.lists(
            st.sampled_from(["1", "a b", "", " ", '"x"', '"x,y"', '"', ' "x"', "#"]),
            min_size=2,
            max_size=3,
        ),
        min_size=1,
        max_size=3,
    ),
    separator=st.sampled_from([",", "\t", " ", "::"]),
)
def test_fast_parser_agrees_with_the_careful_one(cells, separator):
    block, columns = TextBlock("\n".join(map(separator.join, cells)), 1), ["a", "b"]
    fast = delimited._parse_regular(block, separator, columns)
    if fast is not None:
        careful = delimited._parse_by_row(
            block, iter(()), separator, Start(columns, 1), Source("a")
        )
        fast, careful = (pl.DataFrame(map(as_text, frame)) for frame in (fast, careful))
        assert fast.equals(careful)


@many
@given(chunks=st.lists(st.text("ab\n", max_size=400).map(lambda text: text * 2), max_size=6))
def test_blocks_keep_every_line_and_its_number(small_blocks, chunks):
    lines = ("".join(chunks) + "end").split("\n")
    found = [
        pair
        for block in blocks_of([*chunks, "end"], "file")
        for pair in enumerate(block.text.split("\n"), block.first_line)
    ]
    assert found == list(enumerate(lines, 1))


def test_json_lines_agree_across_blocks(write, triples, small_blocks):
    rows = [(n / 1 if n % 2 else n, f"é{n % 7}", n % 9 / 2) for n in range(200)]
    lines = (json.dumps({"user": u, "item": i, "rating": r, "tags": [u]}) for u, i, r in rows)
    expected = sorted((f"{user:.0f}", item, value) for user, item, value in rows)
    assert triples(read_ratings(write("\n".join(lines)))) == expected


def test_netflix_movie_carries_across_blocks(write, small_blocks):
    movies = (
        f"{movie}:\n" + "".join(f"{n},{n % 5 + 1},2005-09-06\n" for n in range(150))
        for movie in (1, 2)
    )
    assert read_ratings(write("".join(movies))).items.tolist() == [0, 1] * 150
