import pytest

from colgame import inspect

RATINGS = "1\t[red]x\t1\n1\ty\t2\n2\ty\t4.5\n"


def test_ratings(cli, write):
    path = write(RATINGS)
    found = cli.json("inspect", path, "--scale", "0:5")
    assert [found[key] for key in ("ratings", "users", "items", "scale", "mean")] == [
        3,
        2,
        2,
        [0, 5],
        2.5,
    ]
    assert found["histogram"] == [[1, 1, 1], [2, 2, 1], [4.5, 4.5, 1]]
    assert ([one["code"] for one in found["findings"]], found["warnings"]) == (
        ["columns-assumed"],
        [],
    )
    shown = cli.text("inspect", path)
    assert shown.startswith("data.csv: 3 ratings by 2 users of 2 items, on a scale from 1 to 4.5.")
    for part in ("tab-separated", "[red]x", "assumed to be: user, item, rating"):
        assert part in shown


def test_many_values_are_binned():
    summary = inspect((range(40), [1] * 40, [n / 4 for n in range(40)]), scale=(0, 10)).summary
    assert summary.histogram == tuple((n, n + 1, 4) for n in range(10))


def test_table(cli, write):
    path = write("age,job\n30,cook\n?,cook\n")
    assert "--user-column" in cli.error("inspect", path)
    assert "2 rows and 2 columns" in cli.text("inspect", path, "--table")
    assert cli.json("inspect", path, "--table")["columns"][0] == {
        "name": "age", "role": "number", "distinct": 1, "missing": 1, "examples": ["30"],
    }  # fmt: skip
    assert inspect(path, table=True).to_frame()["role"].to_list() == ["number", "text"]
    assert "--scale is for ratings" in cli.error("inspect", path, "--table", "--scale", "1:5")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ml-100k/u.data", [100_000, 943, 1682, [1, 5]]),
        ("ml-latest-small/ratings.csv", [100_004, 671, 9066, [0.5, 5]]),
        ("movietweetings/ratings.dat", [100_000, 16_554, 10_506, [0, 10]]),
        ("jester5k/ratings.csv.gz", [363_209, 5000, 100, [-9.95, 9.9]]),
        pytest.param(
            "ml-1m/ratings.csv.gz", [1_000_209, 6040, 3706, [1, 5]], marks=pytest.mark.slow
        ),
    ],
)
def test_real_ratings_need_no_flags(cli, real_data, name, expected):
    found = cli.json("inspect", real_data(name))
    assert [found[key] for key in ("ratings", "users", "items", "scale")] == expected


def test_real_play_log_is_events(cli, real_data):
    assert cli.json("inspect", real_data("frappe/frappe.csv.gz"))["users"] == 957
