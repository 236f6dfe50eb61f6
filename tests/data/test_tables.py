import numpy as np
import pandas as pd
import pytest

from colgame import ColgameError
from colgame.common.cells import read_number
from colgame.data.read_table import read_table


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("3,5", None, 3.5),
        ("1,234", None, 1.234),
        ("1,234", ".", 1234),
        ("1.234", ",", 1234),
        ("1.234,5", None, 1234.5),
        ("-1,234.5", None, -1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("0.17 %", None, 0.0017),
        ("\u22122e-3", None, -0.002),
        ("(0.4)", None, -0.4),
        ("0.4-", None, -0.4),
        ("$5", None, 5),
        *((text, None, None) for text in ("", "-", "nan", "1e999", "1_0", "1,2,3", "2020-01-02")),
        ("0,5", ".", None),
    ],
)
def test_numbers_as_people_write_them(text, mark, number):
    assert read_number(text, mark) == number


def test_headerless_table_in_the_style_of_adult(write):
    table = read_table(write("|a title\n25, ?, low.\n38, Private, high.\n50, Private, low\n\n"))
    assert table.frame.columns == ["c1", "c2", "c3"]
    assert table.frame["c2"].to_list() == [None, "Private", "Private"]
    labels = table.labels("c3", "--label")
    assert (labels.classes, labels.values.tolist()) == (("high", "low"), [1, 0, 1])
    assert "Missing cells: 1, in 'c2'." in table.notes


@pytest.mark.parametrize(
    "content",
    [
        "pay,share\n1234,0.5\n20000,1.25\n",
        "pay;share\n1.234;0,5\n20.000;1,25\n",
        'pay,share\n"1,234",0.5\n"20,000",1.25\n',
        "pay\tshare\t\n1 234 €\t50%\t\n20 000 €\t125%\t\n",
        '{"pay": 1234, "share": 0.5}\n{"share": 1.25, "pay": 2e4}\n',
    ],
)
def test_columns_share_one_decimal_mark(write, content):
    table = read_table(write(content))
    assert table.frame.columns == ["pay", "share"]
    assert table.numbers("pay").tolist() == [1234, 20000]
    assert table.numbers("share").tolist() == [0.5, 1.25]


def test_points_stay_decimal_in_a_semicolon_file(write):
    table = read_table(write("a;b\n1.234;x\n2.500;y\n"))
    assert table.numbers("a").tolist() == [1.234, 2.5]
    assert "1.234 was read as a decimal point" in table.notes[0]


def test_missing_markers_count_only_among_numbers(write):
    table = read_table(write("x,country,zip\n1,NA,007\nNA,PE,010\n#DIV/0!,FR,020\n"))
    assert np.isnan(table.numbers("x")).tolist() == [False, True, True]
    assert table.frame.row(0) == ("1", "NA", "007")
    assert table.numbers("country") is None


def test_one_word_among_numbers_is_pointed_out(write):
    table = read_table(write("x,y\n" + "1,2\n" * 30 + "about 3,2\n"))
    assert "line 32 holds no such number" in table.notes[0]


def test_text_only_tables(write):
    assert read_table(write("red,yes\nblue,no\nred,no\n")).frame.height == 3
    path = write("colour,answer\nblue,no\nred,no\n")
    assert "--no-header" in read_table(path).notes[0]
    assert [len(read_table(path, header=header)) for header in (None, False)] == [2, 3]


def test_awkward_names(write):
    table = read_table(write(",x,x,^y$,*\n1,2,3,4,5\n"))
    assert table.frame.columns == ["c1", "x", "x (2)", "(^y$)", "(*)"]


def test_labels(write):
    table = read_table(write("sign,size,gap\n-1,1.5,a\n1,2,\n1.0,3,b\n"))
    sign, size = table.labels("sign", "--label"), table.labels("size", "--label")
    assert (sign.classes, sign.values.tolist()) == (("-1", "1"), [0, 1, 1])
    assert (size.classes, size.values.tolist()) == (None, [1.5, 2, 3])
    with pytest.raises(ColgameError, match=r"'gap'.*row 2"):
        table.labels("gap", "--label")
    with pytest.raises(ColgameError, match=r"--label.*Did you mean 'sign'"):
        table.labels("sing", "--label")


def test_libfm(write):
    fields = read_table(write("-1 4:1 20:1\n1 5:1 21:1\n"))
    assert fields.frame.rows() == [("-1", "#4", "#20"), ("1", "#5", "#21")]
    sparse = read_table(write("1 1:0.5 11:2\n0 11:3\n"))
    assert sparse.frame.to_dicts()[1] == {"label": "0", "f1": "0", "f11": "3"}
    with pytest.raises(ColgameError, match="line 2: '0 x'"):
        read_table(write("1 1:1 2:1\n0 x\n"))


def test_frame_equals_its_csv(write):
    frame = pd.DataFrame({"n": [7, None], "x": [0.1, 2.5], "t": ["a", None], "b": [True, False]})
    from_file = read_table(write(frame.to_csv(index=False, float_format="%g")))
    assert read_table(frame).frame.equals(from_file.frame)


@pytest.mark.parametrize(
    ("name", "shape", "first_column"),
    [
        ("adult/adult.test", (16281, 15), "c1"),
        ("credit-default/credit.csv.gz", (30000, 34), "ID"),
        ("criteo-10k/train.tsv", (10000, 40), "c1"),
        ("frappe/frappe.test.libfm.gz", (28860, 11), "label"),
        ("landmine/landmine.csv.gz", (14820, 11), "field"),
        ("ml-100k/u.item", (1682, 24), "c1"),
        ("ml-latest-small/movies.csv", (9125, 3), "movieId"),
        ("movietweetings/movies.dat", (10506, 3), "c1"),
    ],
)
def test_real_tables(real_data, name, shape, first_column):
    frame = read_table(real_data(name)).frame
    assert (frame.shape, frame.columns[0]) == (shape, first_column)
