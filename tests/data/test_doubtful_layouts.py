"""Files that invite a wrong guess are read rightly, refused, or read with a warning."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from colgame import ColgameError, read_ratings
from colgame.common.extras import import_surprise
from colgame.data.read_table import read_table


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "data").write_text(text)
        return tmp_path / "data"

    return write


def warned(ratings):
    return [one.code for one in ratings.findings if one.is_warning]


@pytest.mark.parametrize("rating", ["My Rating", "Rating"])
def test_one_persons_export_is_refused(file, rating):
    path = file(f"Title,Author,{rating}\nRed,Ann,4\nBlue,Ann,5\nOld,Bo,3\n")
    with pytest.raises(ColgameError, match="one person's export"):
        read_ratings(path)
    assert len(read_ratings(path, user_column="Author").user_ids) == 2


@pytest.mark.parametrize(
    "text",
    [
        "# item,user,rating\n101 1 5\n102 1 3\n101 2 4\n",
        "Consumer_ID,Restaurant_ID,Rating\n1,101,5\n1,102,3\n2,101,4\n",
        "".join(f"{u:.18e} {i:.18e} {r:.18e}\n" for u, i, r in [(1, 101, 5), (2, 102, 3)]),
    ],
)
def test_items_are_found(file, text):
    ratings = read_ratings(file(text))
    assert ratings.item_ids.to_list() == ["101", "102"]
    assert "ids-rounded" not in [one.code for one in ratings.findings]


def test_items_before_users_get_a_warning(file):
    assert warned(read_ratings(file("B00ZZTEST1,A1X,5\nB00ZZTEST2,A1X,3\n"))) == ["orientation"]
    assert not warned(read_ratings(file("A1X,B00ZZTEST1,5\nA1X,B00ZZTEST2,3\n")))


def test_a_wide_sheet_is_turned_by_flag_or_labels(file):
    rows = "\nRed,5,,3,4\nBlue,2,4,,1\nOld,,3,5,3\n"
    assert warned(read_ratings(file(",Ann,Bo,Cy,Di" + rows))) == ["orientation"]
    by_flag = read_ratings(file(",Ann,Bo,Cy,Di" + rows), layout="wide-items")
    for ratings in (by_flag, read_ratings(file(",user_1,user_2,user_3,user_4" + rows))):
        assert (len(ratings.user_ids), len(ratings.item_ids), warned(ratings)) == (4, 3, [])


def test_long_names_in_an_archive_can_be_told_apart(tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        for name in ("full", "small"):
            archive.writestr(f"{'survey' * 8}/{name}.csv", "1,2,3\n")
    with pytest.raises(ColgameError, match=r"full\.csv.*small\.csv"):
        read_ratings(tmp_path / "two.zip")


def test_libfm_with_comments_tabs_and_any_order(file):
    frame = read_table(file("# dump\n1\t0:1\t7:1\n0\t1:1\t8:1\n1\t9:1\t2:1\n")).frame
    assert frame["f1"].to_list() == ["#0", "#1", "#2"]


def test_case_and_width_get_a_note(file):
    path = file("user,item,rating\nann,a,1\nAnn,\uff41,2\n")
    assert [one.code for one in read_ratings(path).findings].count("ids-alike") == 2
    assert "categories-alike" in [one.code for one in read_table(path).findings]


def test_a_workbook_keeps_small_numbers(tmp_path):
    frame = pd.DataFrame({"id": ["007", "8"], "dose": [1.234e-10, 2.0]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    rows = read_table(tmp_path / "a.xlsx").frame.rows()
    assert [(name, float(dose)) for name, dose in rows] == [("007", 1.234e-10), ("8", 2)]


def test_unsigned_matrices_and_surprises_default_scale(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", scipy.sparse.coo_array(np.uint32([[1, 2], [0, 3]])))
    assert len(read_ratings(tmp_path / "a.mtx")) == 3
    surprise, frame = import_surprise(), pd.DataFrame([[1, 1, 0.5], [2, 1, 5.0]])
    assert read_ratings(surprise.Dataset.load_from_df(frame, surprise.Reader())).scale == (0.5, 5)
