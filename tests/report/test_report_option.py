"""``--report`` and ``--audience``: what a page may hold, and where it may be written."""

import re
from dataclasses import replace

import pytest

import colgame
from colgame.common.findings import Finding
from colgame.planning.folder import plan_files
from colgame.report.page.any_result import page_of, plan_page
from tests.game.coalitions.tables import by_members, solved
from tests.report.plans import attacked, lopsided, plan_of, planted, unseen_plan, usual_plan
from tests.report.test_page import no_picture

SECRET = {
    "value_per_percent": (731_917, 500_000),
    "privacy_weight": (48_271, 40_000),
    "fixed_cost": (6_353, 0),
    "rivalry": (88_643, 0),
    "currency": "XTS",
}
OTHER_SECRET = {**SECRET, "value_per_percent": (802_000, 500_000), "fixed_cost": 0, "rivalry": 0}
TRACES = re.compile(r"731,?917|48,?271|6,?353|88,?643|XTS")
WARNING = Finding("scale-mismatch", "the scales differ.", "warning", "Give --scale 1:5,0:1.")


def searchable(html):
    return re.sub(r"base64,[^\"]*|<style>.*?</style>|<script>.*?</script>", "", html, flags=re.S)


def as_plan(curves, **options):
    plan = plan_of([curves], **options)
    return replace(plan, command=f"colgame plan --fixed-cost {options['fixed_cost']}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "result_of",
    [
        lambda **terms: as_plan(attacked(planted("exchange")), **terms),  # each would cheat
        lambda **terms: colgame.solve(lopsided(0.2, -0.001), **terms),  # one pays
        lambda **terms: solved(by_members({"ab": (3, 1)}, 2), **terms),
    ],
    ids=["plan", "solution", "coalitions"],
)
def test_the_partners_page_is_the_same_whatever_ones_own_figures(result_of):
    result = result_of(**SECRET)
    assert TRACES.search(result.details())
    html = page_of(result, "partner", "colgame --fixed-cost 6353")
    assert not TRACES.search(searchable(html))
    assert "<script" not in html
    assert result.decision.headline.startswith("Collaborate")
    assert result.decision.headline in html
    assert html == page_of(result_of(**OTHER_SECRET), "partner", "")  # the pictures too


@pytest.mark.parametrize("make_plan", [usual_plan, unseen_plan])
def test_flags_stand_only_in_the_next_step_and_with_the_command(make_plan):
    noted = Finding("assumed", "It assumes item overlap 1.", remedy="Give --item-overlap.")
    plan = make_plan(findings=(WARNING, noted))
    html = searchable(plan_page(plan, no_picture, "own"))
    for_readers, for_analyst = html.split('id="command"')
    assert "--" not in re.sub("<dt>Next.*</article>", "", for_readers, flags=re.S)
    assert "Warning: the scales differ.</p>" in for_readers.split("</article>")[0]
    assert "It assumes item overlap 1." in for_readers
    assert "--scale 1:5,0:1" in for_analyst


@pytest.mark.slow
def test_a_page_replaces_only_an_earlier_page(tmp_path, cli):
    curves, page = planted().save(tmp_path / "curves.json"), tmp_path / "page.html"
    page.write_text("<p>Our own notes</p>")
    assert "--force" in cli.error("solve", curves, "--report", page)
    assert page.read_text() == "<p>Our own notes</p>"
    cli.json("solve", curves, "--report", page, "--force", "--privacy-weight", 0.3)
    assert "curves.json --privacy-weight 0.3 --report" in page.read_text()
    colgame.solve(curves, report=page, audience="partner")
    assert "privacy-weight" not in page.read_text()


@pytest.mark.slow
def test_a_folder_gives_the_plans_page_and_says_what_not_to_send(tmp_path, cli):
    for name, content in plan_files(usual_plan()).items():
        (tmp_path / name).write_text(content)
    ran = cli.run("solve", tmp_path, "--report", tmp_path / "p.html", "--audience", "partner")
    assert "Send that file alone" in ran.stderr
    assert "None (ceiling)" in (tmp_path / "p.html").read_text()


@pytest.mark.parametrize(
    "command",
    ["solve", "vertical", "compare", "coalitions", "interactions", "multitask --party-column site"],
)
def test_the_page_is_checked_before_the_work(command, cli, tmp_path):
    words = *command.split(), tmp_path / "absent.csv"
    assert "End it in .html" in cli.error(*words, "--report", tmp_path / "page.pdf")
    assert "Add --report" in cli.error(*words, "--audience", "partner")
    assert "own, partner" in cli.error(*words, "--report", tmp_path / "p.html", "--audience", "all")


def test_a_plans_audience_needs_a_folder(cli):
    assert "Add --out DIR" in cli.error("plan", "absent.csv", "--audience", "partner")
