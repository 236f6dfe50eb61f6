import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from colgame.common.findings import Finding
from colgame.planning.folder import load_plan, solved_again
from colgame.report.folder import write_plan
from colgame.report.page.document import plan_page
from colgame.report.page.what_if import what_if
from colgame.report.plots.kinds import KINDS
from colgame.report.words import decision
from colgame.report.words.choices import choice_grid
from tests.report.plans import AWKWARD_NAMES, attacked, plan_of, planted, unseen_plan, usual_plan

QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)


def expected(plan):
    """The title, the headline and the payment, as the sliders should show them."""
    price = decision.price(plan.decision)
    paid = price and f"The payment is {price}."
    return [decision.title(plan.decision), plan.decision.headline, paid]


def looked_up(table, first, second):
    answer = table["answers"][table["choices"][first][second]]
    return [answer["advice"], answer["headline"], table["prices"][table["payments"][first][second]]]


def no_picture(kind):
    return b""


def without_pictures(plan):
    return plan_page(plan, no_picture)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"privacy_weight": (0.123456789, 1.01)},
        {"privacy_weight": 0},
        {"privacy_weight": 50},
        {"max_epsilon": 4, "rivalry": 10},
        {"accuracy_weight": 3e6, "privacy_weight": 12_345, "fixed_cost": 500},
    ],
)
def test_the_sliders_start_at_exactly_the_plans_outcome(options):
    plan = usual_plan(**options)
    table = what_if(plan)
    weights = tuple(table["weights"][party][table["start"][party]] for party in (0, 1))
    assert weights == plan.featured.solution.terms.privacy_weight
    assert looked_up(table, *table["start"]) == expected(plan)


@pytest.mark.slow
@pytest.mark.parametrize("make_plan", [usual_plan, unseen_plan])
def test_every_answer_of_the_sliders_is_what_solving_the_plan_again_gives(make_plan):
    plan = make_plan()
    table = what_if(plan)
    choices = np.array(table["choices"])
    assert len({answer["colour"] for answer in table["answers"]}) == 4
    for choice in range(len(table["answers"])):
        first, second = np.argwhere(choices == choice)[-1]
        weights = table["weights"][0][first], table["weights"][1][second]
        assert looked_up(table, first, second) == expected(
            solved_again(plan, privacy_weight=weights)
        )


def test_the_page_has_what_a_reader_must_see():
    html = without_pictures(usual_plan(max_epsilon=5, privacy_weight=0.3, smooth=True))
    for part in (
        "This is a planted example.",
        "differential privacy for a rating&#39;s value, at epsilon 5",
        "which items were rated",
        "Privacy weights at which the game has",
        "breaking the contract",
        "price of anarchy",
        "Regret",
        "existence condition",
        "rare items",
        "change in NDCG@10",
        "Planted curves.",
        "colgame plan planted.csv",
    ):
        assert part in html


def test_no_two_parts_of_the_page_share_an_id():
    names = re.findall(r' id="([^"]+)"', without_pictures(unseen_plan()))
    assert len(names) == len(set(names)) > 10


def test_a_log_has_one_table_of_options_with_the_odds_at_each_epsilon():
    curves = planted("exchange", provenance={"feedback": "events"})
    grid = choice_grid(plan_of([attacked(curves)], protect="value"))
    assert [(row[0], row[4]) for row in grid.rows] == [
        ("None (ceiling)", "100"),
        ("Epsilon 5", "95-98"),
        ("Epsilon 3", "70-87"),
        ("Epsilon 1", "20-40"),
    ]
    assert "guesses whether a person is a customer (blindly: 50)" in grid.note
    assert "before the deal was measured again" in grid.note


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curves", "options", "heading"),
    [
        (planted(), {}, "Collaborate</h1>"),
        (planted(), {"privacy_weight": (0, 2)}, "Collaborate with a payment</h1>"),
        (planted(), {"fresh": -0.01}, "Train alone</h1>"),
        (planted(), {"margin": 0.02}, "Do not sign yet</h1>"),
        (planted(top=-0.01), {}, "Train alone</h1>"),
        (planted(mechanism="suppression"), {}, "Train alone</h1>"),
    ],
)
def test_the_heading_is_the_verdict(curves, options, heading):
    assert heading in without_pictures(plan_of([curves], **options))


@pytest.mark.slow
def test_the_folder_holds_the_plan_its_plots_and_the_page(tmp_path):
    plan = replace(unseen_plan(), command="colgame plan not-utf-8-\udce9.csv")
    write_plan(plan, tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == set(KINDS)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html.count("data:image/png;base64,iVBOR") == 8
    assert "1 x yours, pessimistic" in html
    assert load_plan(tmp_path).recommended == plan.recommended


@pytest.mark.slow
class TestInChromium:
    @pytest.fixture(scope="class")
    @staticmethod
    def plan():
        awkward = usual_plan(parties=AWKWARD_NAMES, findings=(Finding("x", "<b id=evil>"),))
        return replace(awkward, command=f"colgame plan {'long' * 40} <i id=evil>")

    @pytest.fixture(scope="class")
    @staticmethod
    def browser():
        if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
            pytest.skip("needs Chromium on the PATH")
        playwright = pytest.importorskip("playwright.sync_api")
        with playwright.sync_playwright() as driver:
            yield driver.chromium.launch(executable_path=chromium, args=QUIET)

    @pytest.fixture(scope="class")
    @staticmethod
    def address(browser, plan, tmp_path_factory):
        folder = tmp_path_factory.mktemp("plan")
        write_plan(plan, folder)
        alone = (folder / "report.html").rename(tmp_path_factory.mktemp("sent") / "report.html")
        return alone.as_uri()

    @pytest.fixture
    def tab(self, browser, address):
        """The page, which must load nothing else and raise no error while it is in use."""
        tab, requests, errors = browser.new_page(offline=True), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: errors.append(message.text))
        tab.goto(address)
        for summary in tab.locator("summary").all():
            summary.dispatch_event("click")
        yield tab
        tab.close()
        assert (requests, errors) == ([address], [])

    @staticmethod
    def shown(tab):
        return [tab.inner_text(f"#{name}") for name in ("advice", "headline", "price")]

    def test_the_sliders_change_the_outcome_and_go_back(self, tab, plan):
        assert self.shown(tab) == expected(plan)
        assert not tab.is_visible("#moved")
        for party in (0, 1):
            tab.press(f"#weight-{party}", "End")
        weights = [float(tab.inner_text(f"#shown-{party}")) for party in (0, 1)]
        assert self.shown(tab) == expected(solved_again(plan, privacy_weight=weights))
        assert self.shown(tab) != expected(plan)
        tab.click("#reset")
        assert self.shown(tab) == expected(plan)

    def test_the_map_has_numbers_on_both_axes(self, tab):
        written = tab.evaluate("""() => {
            const found = [], pen = document.getElementById("map").getContext("2d");
            pen.fillText = (text) => found.push([pen.textAlign, text]);
            update();
            return found;
        }""")
        for side in ("center", "right"):
            numbers = [float(text) for align, text in written if align == side]
            assert len(numbers) >= 3
            assert numbers == pytest.approx([n * numbers[1] for n in range(len(numbers))])

    def test_names_stay_text_and_pictures_load(self, tab):
        assert tab.locator("#evil").count() == 0
        assert AWKWARD_NAMES[0] in tab.inner_text(".question")
        assert (
            tab.evaluate("[...document.images].filter(one => one.alt && one.naturalWidth).length")
            == 7
        )

    def test_it_fits_a_phone_and_prints_without_controls(self, tab):
        tab.set_viewport_size({"width": 360, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        for bar in tab.locator(".bar").all():
            label, figure = (one.bounding_box() for one in bar.locator("> span").all())
            assert figure["y"] > label["y"] or figure["x"] >= label["x"] + label["width"]
        frame, left, right = (
            one.bounding_box() for one in tab.locator("#prices .halves, #prices img").all()[:3]
        )
        assert left["width"] == right["width"] == 2 * frame["width"]
        assert (left["x"], right["x"] + frame["width"]) == (frame["x"], frame["x"])
        tab.emulate_media(media="print")
        assert not tab.is_visible("#weight-0")
        assert tab.is_visible("#answer")

    @pytest.mark.parametrize("warnings", [0, 2, 9])
    def test_the_brief_prints_on_one_a4_page(self, browser, warnings):
        names = "customers-of-the-northern-shops.csv", "customers-of-the-southern-shops.csv"
        findings = [Finding("x", f"{n} " + "Long words. " * 60, "warning") for n in range(warnings)]
        money = {"value_per_percent": "25M", "currency": "EUR", "max_epsilon": 5}
        plan = plan_of([attacked(planted(parties=names))], findings=tuple(findings), **money)
        tab = browser.new_page(offline=True)
        tab.set_content(without_pictures(plan))
        printed = tab.pdf(prefer_css_page_size=True)
        assert re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", printed) == [(b"594", b"841")]
        tab.set_viewport_size({"width": 375, "height": 700})
        assert tab.evaluate("document.querySelector('.brief .chart').scrollWidth") <= 375

    def test_it_reads_without_scripts(self, browser, address, plan):
        tab = browser.new_page(java_script_enabled=False, offline=True)
        tab.goto(address)
        tab.click("#weights summary")
        assert self.shown(tab) == [one.replace("\x1b", r"\x1b") for one in expected(plan)]
