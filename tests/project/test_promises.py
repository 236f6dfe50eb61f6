"""Programs written against a release keep working, and the files that it stored still open.

``samples/release-1.json`` holds the released flags and keywords, the JSON keys and attributes that
the released manual showed, and the deals in stored files. Nothing in it is taken from today's
code, and it pins no number that is measured afresh.
"""

import inspect
import json
import shlex
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.cli.main import main
from colgame.curves.coalitions_file import CoalitionsFile, load_coalition_errors
from colgame.curves.file import CurvesFile
from colgame.data.synthetic import synthetic_ratings
from colgame.planning.folder import load_plan
from colgame.planning.plan_file import PlanFile

SAMPLES = Path(__file__).parent.parent / "samples"
RELEASE = json.loads((SAMPLES / "release-1.json").read_text())
PENNIES = 'NFG 1 R "Pennies" { "A" "B" } { 2 2 } 1 -1 -1 1 -1 1 1 -1'
LOTTERY = "level_1,level_2,gain_1,gain_2\n0,0,2%,1%\n0,0.5,1%,2%\n0.5,0,1%,2%\n0.5,0.5,2%,1%"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, write_ratings):
    folder = tmp_path_factory.mktemp("promises")
    write_inputs(folder, write_ratings)
    return folder


def write_inputs(folder, write_ratings):
    shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
    write_ratings(synthetic_ratings(users=120, items=60, ratings=2_000), folder / "ratings.csv")
    (folder / "pennies.nfg").write_text(PENNIES)
    (folder / "lottery.csv").write_text(LOTTERY)
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(3, 240))
    columns = {
        "site": rng.choice(["north", "south"], 240),
        **{f"x{n + 1}": column for n, column in enumerate(numbers)},
        "label": (numbers.sum(axis=0) + rng.normal(size=240) > 0).astype(int),
    }
    pl.DataFrame(columns).write_csv(folder / "table.csv")


def reached(root, path, step):
    """All that lies at a dotted path, looking into every entry of a list and past no null."""
    found = [root]
    for name in filter(None, path.split(".")):
        found = [part for one in found for part in _entries(step(one, name))]
    return found


def _entries(value):
    if isinstance(value, list | tuple):
        return [part for one in value for part in _entries(one)]
    return [] if value is None else [value]


def missing(root, names_by_path, step, has):
    """Where a path leads to nothing, its names cannot be checked, and count as missing."""
    return sorted(
        {
            f"{path}.{name}"
            for path, names in names_by_path.items()
            for holder in reached(root, path, step) or [None]
            for name in names.split("|")
            if holder is None or not has(holder, name)
        }
    )


def missing_keys(printed, keys):
    return missing(printed, keys, dict.get, dict.__contains__)


def missing_attributes(result, attributes):
    return missing(result, attributes, lambda one, name: getattr(one, name, None), hasattr)


def test_a_lost_name_is_noticed_at_any_depth():
    printed = {"deals": [{"levels": 1}, {"gains": 2}], "contract": None}
    keys = {"": "deals|verdict", "deals": "levels", "contract": "levels"}
    assert missing_keys(printed, keys) == [".verdict", "contract.levels", "deals.levels"]
    assert missing_attributes(1j, {"real": "hex|size"}) == ["real.size"]


def test_public_names():
    assert set(RELEASE["names"]) <= set(colgame.__all__)
    assert issubclass(colgame.ColgameError, ValueError)


@pytest.mark.parametrize("command", RELEASE["flags"])
def test_flags(command):
    """A flag that ends in "=" takes a value."""
    found = main
    for word in command.split():
        found = found.get_command(None, word)
    offered = {
        flag + "=" * (not option.is_flag)
        for option in found.params
        if option.param_type_name == "option"
        for flag in (*option.opts, *option.secondary_opts)
    }
    assert not set(RELEASE["flags"][command].split()) - offered


@pytest.mark.parametrize("function", RELEASE["keywords"])
def test_keywords(function):
    """Those before "*" may also be given by position, in that order."""
    positional, keywords = (part.split() for part in RELEASE["keywords"][function].split("*"))
    parameters = inspect.signature(getattr(colgame, function)).parameters
    by_position = [name for name, one in parameters.items() if one.kind is not one.KEYWORD_ONLY]
    assert by_position[: len(positional)] == positional
    assert not set(keywords) - set(parameters)


@pytest.mark.slow
@pytest.mark.parametrize("case", RELEASE["results"], ids=lambda case: case["command"])
def test_json_keys_and_attributes(case, cli, inputs):
    if case["command"].startswith(("vertical", "compare", "interactions")):
        pytest.importorskip("torch")
    with chdir(inputs):
        assert not missing_keys(cli.json(*shlex.split(case["command"])), case["keys"])
        if "call" in case:  # the same work, which the checkpoints already hold
            result = eval(case["call"], {"colgame": colgame})
            assert not missing_attributes(result, case["attributes"])


def same(found, recorded):
    if isinstance(recorded, dict):
        return isinstance(found, dict) and all(same(found[key], recorded[key]) for key in recorded)
    if isinstance(recorded, list):
        return len(found or ()) == len(recorded) and all(map(same, found or (), recorded))
    return found == (pytest.approx(recorded, rel=1e-9) if type(recorded) is float else recorded)


@pytest.mark.parametrize("command", RELEASE["deals"])
def test_stored_files_solve_to_the_same_deals(command, cli):
    """What was then recommended, raw data included, is now only the game's own answer."""
    recorded = dict(RELEASE["deals"][command])
    with chdir(SAMPLES):
        found = cli.json(*shlex.split(command), "--protect", "none")
    if "core_stable" in found:
        del recorded["verdict"]
        found["recommended"] = found["core_stable"]["best"][0]
    if "arrangements" in found and (position := recorded.pop("recommended")) is not None:
        found = found["arrangements"][position]["solution"]
    assert same(found | {"recommendation": found.get("game_recommendation")}, recorded)


@pytest.mark.parametrize(
    "path",
    sorted({*SAMPLES.rglob("curves-*.json"), SAMPLES / "vertical-1.json"}),
    ids=lambda path: str(path.relative_to(SAMPLES)),
)
def test_stored_curves_open_whole(path):
    assert same(colgame.load_curves(path).to_dict(), json.loads(path.read_text()))


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/plan.json")), ids=lambda p: p.parent.name)
def test_stored_plans_keep_what_was_measured_again(path):
    stored = json.loads(path.read_text())
    opened = load_plan(path.parent).to_dict()
    assert stored["confirmation"]
    assert same(opened["confirmation"], stored["confirmation"])


def test_a_stored_plan_names_the_sum_that_it_named():
    stored = json.loads((SAMPLES / "plan-2" / "plan.json").read_text())["decision"]
    del stored["headline"]
    assert stored["payment"]["amount"]
    assert same(colgame.solve(SAMPLES / "plan-2").decision.to_dict(), stored)


def test_a_stored_log_that_was_tested_without_dates_says_so():
    undated, forward = (
        colgame.solve(SAMPLES / name).decision.headline for name in ("events-plan-1", "plan-2")
    )
    assert "test without dates" in undated
    assert "test without dates" not in forward


def test_coalitions_in_windows_are_of_format_3_and_open_as_sent_apart(tmp_path):
    measured = load_coalition_errors(SAMPLES / "coalitions-2.json")
    path = replace(measured, provenance={"holdout": "time"}).save(tmp_path / "windows.json")
    assert json.loads(path.read_text())["format"] == 3
    assert load_coalition_errors(path).pooling == "apart"


@pytest.mark.parametrize("schema", [CurvesFile, CoalitionsFile, PlanFile])
def test_each_format_has_a_sample(schema):
    stored = (json.loads(path.read_text()) for path in SAMPLES.rglob(f"{schema.kind}*.json"))
    assert {one["format"] for one in stored} == {*range(1, schema.newest_format + 1)}
