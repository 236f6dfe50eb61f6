import numpy as np
import pytest

from colgame import ColgameError, load_curves
from colgame.curves.gains_csv import read_gains

HEADER = "level_1,level_2,gain_1,gain_2\n"
ROWS = "0,0,0.02,0.01\n0,0.5,0.015,-0.005\n"
CLEAN = HEADER + ROWS


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "gains.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_curves(path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r"),
        "Gains, résumé,,\n,,,\n# by hand\n".encode("latin-1") + CLEAN.encode() + b",,,\n",
        "Gain 2,Gain 1,note,Level 2,Level 1\n-0.005,0.015,x,0.5,0\n0.01,0.02,y,0,0\n",
        HEADER + '0,0,2%,1 %\n0,50%,"1,5%",\u22120.5%\n',
        "level_1;level_2;gain_1 (%);gain_2 (%)\n0;0;2;1\n0;0,5;1,5;(0,5)\n",
    ],
)
def test_twins(load, content):
    curves = load(content)
    assert [levels.tolist() for levels in curves.levels] == [[0], [0, 0.5]]
    assert (
        curves.together.tolist() == (1 - np.array([[[[0.02, 0.015]], [[0.01, -0.005]]]])).tolist()
    )
    assert curves.alone.tolist() == [[1, 1]]
    assert curves.mechanisms == ("unknown", "unknown")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (HEADER, "no rows"),
        (ROWS, "no columns are named level_1"),
        (CLEAN.replace("gain_2", "gain_1"), "2 columns are named gain_1"),
        (CLEAN + "0.2,0,0.01,0.01\n", "no row for levels 0.2 and 0.5"),
        (CLEAN + "0,0.50,0.01,0.01\n", "line 4: levels 0 and 0.5 are also on line 3"),
        (CLEAN + "0,1,0,0\n", "line 4: level_2 is 1, outside"),
        (CLEAN + "0,0.6,1.5,0\n", "line 4: gain_1 is 1.5.*0.015"),
        (CLEAN + "0,0.6,nan,0\n", "line 4: gain_1 is 'nan'"),
        (CLEAN + "0,0,6,0,0\n", "line 4: 5 cells"),
    ],
)
def test_refusals(load, content, expected):
    with pytest.raises(ColgameError, match=expected):
        load(content)


def grid_of(*gains):
    cells = zip(("0,0", "0,0.5", "0.5,0", "0.5,0.5"), gains, strict=True)
    return "level_1,level_2,gain_1,gain_2\n" + "".join(f"{c},{g},{g}\n" for c, g in cells)


def test_a_bare_number_among_percents_is_refused_where_it_may_be_one():
    with pytest.raises(ColgameError, match=r"line 3: the gain 0\.9 is ambiguous"):
        read_gains(grid_of("2%", 0.9, "1%", 0), "gains.csv")
    assert read_gains(grid_of("2%", 0.009, "1%", 0), "gains.csv").gains[0, 0, 1] < 0.01


@pytest.mark.parametrize("gains", [(0.9, 0.4, 0.5, 0.2), (0.2, 0.1, 0.1, -2.5)])
def test_percents_without_their_sign_are_doubted(gains):
    [found] = read_gains(grid_of(*gains), "gains.csv").findings
    assert (found.code, found.severity) == ("outlier-values", "serious")
    assert not read_gains(grid_of(*(f"{100 * gain}%" for gain in gains)), "gains.csv").findings
