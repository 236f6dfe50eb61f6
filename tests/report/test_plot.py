import csv
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.text import Text

import colgame
from colgame.api.plot import plot
from colgame.common.folders import write_folder
from colgame.curves.risk import Risk
from colgame.game.solve import solve
from colgame.planning.folder import plan_files, solved_again
from colgame.report.canvas import picture_bytes
from colgame.report.plots.kinds import KINDS
from experiments.planted import curves_of
from experiments.published import PUBLISHED
from tests.report.plans import AWKWARD_NAMES, one_sided, plan_of, planted, unseen_plan, usual_plan

ANY_CURVES = [kind for kind in KINDS if kind != "partner-size"]


def rows(*sources, **options):
    return plot(*sources, **options).to_dict()["rows"]


def words(figure):
    picture_bytes(figure, "png")
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def attacked(protocol="joint", **fields):
    values = np.array([1, 0.8, 0.5, 0.1])
    risk = Risk({"linkage": (np.full(4, 0.9),) * 2, "values": (values, values**2)})
    return replace(planted(protocol, **fields), risk=risk)


@pytest.fixture
def curves_file(tmp_path):
    return planted().save(tmp_path / "curves.json")


def test_gains_are_the_curves_own_with_their_intervals():
    curves = planted()
    row = rows(curves, kind="gains")[1]
    gain = curves.gain(1, 0, 1)
    assert (row["level_1"], row["epsilon_1"], row["epsilon_2"]) == (0, None, pytest.approx(5))
    assert (row["gain_2"], row["gain_2_low"], row["gain_2_high"]) == (
        gain.mean,
        gain.low,
        gain.high,
    )


def test_the_grid_has_party_1_across_and_marks_the_right_cells():
    panel = plot(PUBLISHED, kind="utilities", privacy_weight=(0.1, 0)).figure.axes[1]
    numbers = {text.get_position(): text.get_text() for text in panel.texts}
    assert (numbers[0, 0], numbers[1, 0]) == ("0.310", "0.230")
    frames = [(one.get_label()[:4], *one.get_center(), one.get_fill()) for one in panel.patches]
    assert frames == [
        ("cont", 0, 0, False),
        ("advi", 0, 0, False),
        ("equi", 0, 0, False),
        ("equi", 1, 0, False),
    ]


def test_the_price_and_the_map_agree_with_solve():
    for row in rows(PUBLISHED, kind="price-of-privacy")[::20]:
        solution = solve(PUBLISHED, privacy_weight=row["privacy_weight"])
        assert row["price_of_privacy"] == pytest.approx(solution.price_of_privacy)
    for row in rows(PUBLISHED, kind="map")[::997]:
        weights = row["privacy_weight_1"], row["privacy_weight_2"]
        assert row["recommendation"] == solve(PUBLISHED, privacy_weight=weights).recommendation


@pytest.mark.slow
def test_a_plans_map_covers_its_eligible_arrangements():
    plan, winners = usual_plan(), set()
    for row in rows(plan, kind="map")[::613]:
        weights = row["privacy_weight_1"], row["privacy_weight_2"]
        again = solved_again(plan, privacy_weight=weights)
        best = again.featured
        advice = "payment" if again.payment else best.solution.recommendation
        name = f"{best.curves.mechanisms[0]}, {best.curves.protocol}" if again.decision.deal else ""
        assert (row["recommendation"], row["arrangement"]) == (advice, name)
        winners.add(name)
    assert winners == {"bounded-dp, joint", "bounded-dp, exchange", ""}


def test_the_gain_kept_is_that_of_the_table_of_choices():
    plan = plan_of([attacked(top=0.016), attacked("exchange")], max_epsilon=3)
    found, choice = rows(plan, kind="gain-kept"), plan.choices[1]
    [row] = [one for one in found if one["advised"]]
    assert (row["epsilon"], row["unit"]) == (pytest.approx(choice.epsilon), "value")
    assert row["kept_low"] < row["kept"] == pytest.approx(choice.kept)
    assert row["kept"] < row["kept_high"]
    assert [row[f"risk_{name}"] for name in choice.risk] == list(choice.risk.values())
    assert [one["risk_values"] for one in found[:4]] == [1, 0.8, 0.5, 0.1]  # the more exposed


def test_each_attack_has_a_panel_and_curves_without_risk_still_draw():
    def titles(curves):
        return [one.get_title("left") for one in plot(curves, kind="gain-kept").figure.axes]

    assert [title.split()[-1] for title in titles(attacked())] == ["guarantee", "people", "values"]
    assert titles(planted()) == ["Against the guarantee"]
    assert titles(PUBLISHED) == ["Without a stated guarantee"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["price-of-privacy", "map", "frontier", "utilities"])
def test_money_is_short_and_names_its_currency(kind):
    money = {"value_per_percent": "2M", "currency": "EUR", "privacy_weight": "300k"}
    shown = " ".join(words(plot(planted(), kind=kind, **money).figure))
    assert "EUR" in shown
    assert not re.search(r"\d{4}|\d,\d{3}|1e\d", shown)


@pytest.mark.slow
def test_one_partner_size_is_drawn_as_points():
    plan = unseen_plan()
    one_size = [one.curves for one in plan.arrangements if one.partner_size == 1]
    result = plot(one_size, kind="partner-size")
    gains = [100 * row["gain"] for row in result.to_dict()["rows"][::2]]
    drawn = [line.get_ydata()[0] for line in result.figure.axes[0].lines[:2]]
    assert drawn == pytest.approx(gains)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "columns"), [(None, 2), ((7, 3), 2), ("8.4cm", 1)])
def test_at_any_size_nothing_is_cut_off_or_crosses_the_middle(size, columns):
    figure = plot(usual_plan(), kind="price-of-privacy", size=size).figure
    picture_bytes(figure, "png")
    width = figure.bbox.width / columns
    for part in (*figure.axes, *figure.legends):
        box = part.get_tightbbox()
        assert 0 <= box.x0 // width == box.x1 // width < columns
        assert 0 <= box.y0 < box.y1 <= figure.bbox.height
    assert len({panel.bbox.x0 for panel in figure.axes}) == columns


@pytest.mark.slow
def test_a_pdf_has_the_size_asked_for_and_no_type_3_font(cli, curves_file, tmp_path):
    cli.text("plot", curves_file, "--kind", "epsilon", "--size", "4x3", "--out", tmp_path / "a.pdf")
    plot(curves_file, kind="epsilon", size=(4, 3)).figure.savefig(tmp_path / "b.pdf")
    for name in ("a.pdf", "b.pdf"):
        content = (tmp_path / name).read_bytes()
        assert b"/MediaBox [ 0 0 288 216 ]" in content
        assert b"/FontFile2" in content
        assert b"/Type3" not in content


def test_the_frontier_is_the_solutions():
    solution = solve(PUBLISHED, privacy_weight=0.15)
    found = [row for row in rows(solution, kind="frontier") if row["frontier"]]
    assert len(found) > 1
    assert {(row["level_1"], row["level_2"]) for row in found} == {
        outcome.levels for outcome in solution.frontier
    }


def test_errors_and_mean_gains_follow_the_diagonal():
    errors = rows(PUBLISHED, kind="alone-together")
    assert [row["together"] for row in errors[:2]] == pytest.approx([1 - 0.0017, 1 - 0.0014])
    assert rows(PUBLISHED, kind="epsilon")[1]["mean_gain"] == pytest.approx(0.0018)


def test_a_plan_overlays_its_arrangements_and_takes_new_weights(tmp_path):
    write_folder(tmp_path, plan_files(usual_plan()))
    assert len({row["curves"] for row in rows(tmp_path, kind="epsilon")}) == 3
    assert len({row["curves"] for row in rows(tmp_path, kind="gains")}) == 1
    for source in (tmp_path, usual_plan()):
        assert not any(row["contract"] for row in rows(source, kind="utilities", privacy_weight=9))


def test_partner_sizes_come_from_a_plan_or_from_its_files(tmp_path):
    write_folder(tmp_path, plan_files(unseen_plan()))
    for source in (tmp_path, sorted(tmp_path.glob("curves-*"))):
        cases = {(r["partner_size"], r["pessimistic"]) for r in rows(source, kind="partner-size")}
        assert cases == {(0.5, False), (1, False), (1, True), (2, False)}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ANY_CURVES)
def test_every_kind_draws_awkward_curves_together(kind):
    nothing_to_gain = curves_of(np.full((2, 1, 13), -0.01), ([0.2], np.arange(13) / 20))
    sources = planted(parties=(AWKWARD_NAMES[1], "_\u682a\u5f0f"), metric="$^"), one_sided()
    result = plot(*sources, nothing_to_gain, kind=kind, max_epsilon=4)
    assert picture_bytes(result.figure, "png").startswith(b"\x89PNG")
    assert result.to_frame()["curves"].n_unique() == 3


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["utilities", "frontier", "map"])
def test_a_game_with_no_playable_level_still_draws(kind, tmp_path):
    assert plot(planted(), kind=kind, max_epsilon=0.1, out=tmp_path / "a.png").file.exists()


@pytest.mark.slow
def test_the_command_writes_each_file_type(cli, curves_file, tmp_path):
    for suffix, start in (
        ("png", b"\x89PNG"),
        ("PDF", b"%PDF"),
        ("svg", b"<?xml"),
        ("csv", b"cur"),
    ):
        out = tmp_path / f"price.{suffix}"
        assert str(out) in cli.text("plot", curves_file, "--kind", "price-of-privacy", "--out", out)
        assert out.read_bytes().startswith(start)


def test_the_command_prints_json_and_its_help_lists_every_kind(cli, curves_file):
    assert len(cli.json("plot", curves_file, curves_file)["rows"]) == 2 * 16
    assert all(f"  {kind}  " in cli.text("plot", "--help") for kind in KINDS)


@pytest.mark.slow
def test_names_stay_text_in_pictures_and_spreadsheets(tmp_path):
    curves = planted(parties=AWKWARD_NAMES, mechanisms=("@SUM(1)--><x>",) * 2)
    for name in ("a.csv", "a.svg"):
        plot(curves, kind="alone-together", out=tmp_path / name)
    first = next(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (first["party"], first["curves"][:5]) == (f"'{AWKWARD_NAMES[0]}", "'@SUM")
    tags = {element.tag.split("}")[1] for element in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert not tags & {"img", "script", "x"}


def test_negative_numbers_stay_numbers_in_a_csv(tmp_path):
    table = plot(PUBLISHED, out=tmp_path / "gains.csv").file.read_text().splitlines()
    assert float(list(csv.DictReader(table))[-1]["gain_1"]) == pytest.approx(-0.0208)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--out is missing"),
        (["--out", "a.jpg"], "Choose from png, svg, pdf, csv"),
        (["--kind", "gain", "--json"], "Did you mean 'gains'?"),
        (["--kind", "partner-size", "--out", "a.png"], "with --partner-size"),
        (["--privacy-weight", "-1", "--out", "a.png"], "--privacy-weight: -1 is negative"),
        (["--size", "800x600", "--out", "a.png"], "such as 3.3, 7x3 or 17x8cm"),
        (["--size", "8,5cm", "--out", "a.png"], "'8,5cm' is no size"),
        (["--size", "2", "--out", "a.png"], "too narrow. Give 3.1 or more"),
        (["--size", "7x0", "--out", "a.png"], "too low"),
        (["missing.json", "--out", "a.png"], "missing.json: no such file"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(cli, curves_file, monkeypatch, arguments, message):
    monkeypatch.chdir(curves_file.parent)
    assert message in cli.error("plot", curves_file, *arguments)
    assert list(curves_file.parent.iterdir()) == [curves_file]


def test_a_table_of_gains_is_not_overwritten_by_its_own_numbers(cli, tmp_path):
    table = tmp_path / "gains.csv"
    table.write_text("level_1,level_2,gain_1,gain_2\n0,0,0.01,0.01\n")
    assert "is also an input" in cli.error("plot", table, "--out", table)


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ([], {}, "nothing to draw"),
        ([3], {}, "cannot draw"),
        ([solve(PUBLISHED)], {"privacy_weight": 1}, "has its terms already"),
    ],
)
def test_bad_python_calls(sources, options, message):
    with pytest.raises(colgame.ColgameError, match=message):
        colgame.plot(*sources, **options)


@pytest.mark.slow
def test_results_show_in_a_notebook_with_names_as_text():
    plan = usual_plan(parties=AWKWARD_NAMES)
    for result in (plan, plan.featured.solution, plan.featured.curves):
        html = result._repr_html_()
        assert "<table" in html or "<svg" in html
        assert html.count("<img") == html.count("data:image/png") == 1
        assert "&lt;img src=x id=evil&gt;" in html
