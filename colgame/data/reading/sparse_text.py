"""Text formats with a layout of their own: MatrixMarket, the Netflix Prize's, and libFM's."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import polars as pl

from colgame.data.reading.blocks import TextBlock
from colgame.data.reading.delimited import parse_blocks
from colgame.data.reading.header import Start
from colgame.data.reading.objects import ROWS_ARE_USERS
from colgame.data.reading.sheet import LINE, Sheet, Source, numbered, quoted

MATRIX_MARKET = re.compile(r"%%MatrixMarket", re.IGNORECASE)
NETFLIX = re.compile(r"\d+:\n(\d+:\n){,99}\d+,")
LIBFM = re.compile(r"(#.*\n|[ \t]*\n){,999}[-+.\d]+([ \t]+\d+:[-+.\deE]+){2,}[ \t]*(#|\n|$)")

_MARKET_HEAD = re.compile(
    r"(?i).*coordinate\s+(real|(?:unsigned-)?integer|double|pattern)\s+general.*\n"
    r"(?:%.*\n|[ \t]*\n)*[ \t]*\d+[ \t]+\d+[ \t]+(\d{1,18})[ \t]*\n"
)
_LIBFM_LINE = r"^[^\s:]+(\s+[0-9]{1,18}:\S+)*$"
_MOST_LIBFM_FEATURES = 1000


def matrix_market_sheet(first: TextBlock, rest: Iterator[TextBlock], source: Source) -> Sheet:
    if not (head := _MARKET_HEAD.match(first.text)):
        raise source.error(
            "this matrix does not list rating values by user and item. Write it as 'coordinate "
            "real general', with its sizes and then its entries."
        )
    source.notes.add("orientation", ROWS_ARE_USERS)
    names = ["user", "item", "rating"][: 3 - (head[1].lower() == "pattern")]
    start, declared = Start(names, head[0].count("\n") + 1), int(head[2])

    def batches() -> Iterator[pl.DataFrame]:
        found = 0
        for batch in parse_blocks(chain([first.from_line(start.line)], rest), " ", start, source):
            yield (entries := batch.filter(pl.col("user") != ""))
            found += entries.height
        if found != declared:
            problem = f"{declared:,} entries are declared, but the file holds {found:,}."
            raise source.error(f"{problem} Copy or write it again.", start.line - 1)

    return source.sheet(batches(), "MatrixMarket")


def netflix_sheet(first: TextBlock, rest: Iterator[TextBlock], source: Source) -> Sheet:
    """A line "17:" names the movie of the "user,rating,date" lines below it."""
    has_dates = next(line for line in first.head(1000) if "," in line).count(",") > 1
    start = Start(["user", "rating", "date"][: 2 + has_dates], 1)
    padded = (
        TextBlock(f"{block.text}\n".replace(":\n", f":,{',' * has_dates}\n")[:-1], block.first_line)
        for block in chain([first], rest)
    )
    batches = _with_movies(parse_blocks(padded, ",", start, source))
    return source.sheet(batches, "Netflix Prize text")


def _with_movies(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    names_movie, current = pl.col("user").str.ends_with(":").fill_null(False), ""
    for batch in batches:
        movie = pl.when(names_movie).then(pl.col("user").str.strip_suffix(":")).forward_fill()
        batch = batch.with_columns(movie=movie.fill_null(pl.lit(current)))
        current = batch["movie"][-1] if batch.height else current
        yield batch.filter(~names_movie)


def libfm_sheet(first: TextBlock, rest: Iterator[TextBlock], source: Source) -> Sheet:
    """Lines of "label index:value ...", as the columns label, f1, f2, ..."""
    texts = pl.Series("text", [block.text for block in chain([first], rest)])
    lines = numbered(texts.str.split("\n").explode().to_frame(), 1)
    lines = lines.with_columns(pl.col("text").str.replace("#.*", "").str.strip_chars())
    lines = lines.filter(pl.col("text") != "")
    for text, line in lines.filter(~pl.col("text").str.contains(_LIBFM_LINE)).head(1).rows():
        raise source.error(f"{quoted(text)} is not 'label index:value ...'. Mend that line.", line)
    pairs = lines["text"].str.extract_all(r"\d+:\S+")
    if pairs.list.len().n_unique() == 1 and pairs.explode().str.ends_with(":1").all():
        source.notes.add("layout", "Each position in a line was read as one categorical field.")
        columns = _libfm_fields(pairs)
    else:
        columns = _libfm_features(lines["text"], pairs, source)
    labels = lines["text"].str.extract(r"^(\S+)").alias("label")
    batch = pl.DataFrame([labels, *columns, lines[LINE]])
    return source.sheet([batch], "libFM text")


def _libfm_fields(pairs: pl.Series) -> list[pl.Series]:
    """By position; but by rank where only that gives each field a range of indices of its own."""

    def by_position(lists: pl.Series) -> list[pl.Series]:
        return [lists.list.get(n) for n in range(len(lists[0]))]

    def are_apart(fields: list[pl.Series]) -> bool:
        ranges = sorted((one.to_numpy().min(), one.to_numpy().max()) for one in fields)
        return all(below[1] < above[0] for below, above in pairwise(ranges))

    indices = pairs.list.eval(pl.element().str.strip_suffix(":1").cast(pl.Int64))
    fields = by_position(indices)
    if not are_apart(fields) and are_apart(ranked := by_position(indices.list.sort())):
        fields = ranked
    return [("#" + one.cast(pl.String)).alias(f"f{n}") for n, one in enumerate(fields, 1)]


def _libfm_features(lines: pl.Series, pairs: pl.Series, source: Source) -> list[pl.Series]:
    """A numeric column for each index, holding 0 where a line leaves it out."""
    indices = pairs.explode().drop_nulls().str.extract(r"^(\d+)").cast(pl.Int64).unique().sort()
    if len(indices) > _MOST_LIBFM_FEATURES:
        raise source.error(
            f"{len(indices):,} sparse features are more than the {_MOST_LIBFM_FEATURES:,} "
            "that can become columns. Give every line one index:1 for each field, or use CSV."
        )
    return [lines.str.extract(rf"\s0*{n}:(\S+)").fill_null("0").alias(f"f{n}") for n in indices]
