"""Large or damaged stored results end in an answer or a message."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from colgame import ColgameError, load_curves, solve
from colgame.common.streams import stream
from colgame.game import resampling
from colgame.report.markup import templates

SAMPLES = Path(__file__).parents[1] / "samples"


def test_batches_of_resamples_change_nothing(monkeypatch):
    curves = load_curves(SAMPLES / "curves-1.json")
    whole = solve(curves)
    monkeypatch.setattr(resampling, "_CELLS_AT_ONCE", 77 * curves.gains[0].size)
    batched = solve(curves)
    assert batched.stability == whole.stability
    bounds = [[one.regret_bound for one in result.frontier] for result in (whole, batched)]
    assert bounds[0] == pytest.approx(bounds[1])


@pytest.mark.slow
def test_memory_is_bounded_and_size_is_limited(tmp_path, monkeypatch):
    stored = json.loads((SAMPLES / "curves-1.json").read_text())
    levels = np.linspace(0, 0.9, 50)
    stored |= {
        "levels": [levels.tolist()] * 2,
        "alone": [[1, 1]] * 3,
        "together": (
            0.9 + 0.05 * levels[:, None] + 0.001 * stream(0).random((3, 2, 50, 50))
        ).tolist(),
        "guarantees": None,
        "estimator_error": None,
    }
    (path := tmp_path / "large.json").write_text(json.dumps(stored))
    curves = load_curves(path)
    tracemalloc.start()
    solve(curves)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120e6  # all resamples at once take over 300 MB
    monkeypatch.setattr(resampling, "MOST_CELLS", 2000)
    with pytest.raises(ColgameError, match="2,500 pairs of levels"):
        solve(path)


@pytest.mark.parametrize("repeats", [None, float("inf"), 10**400, -1])
def test_an_impossible_plan_is_refused(cli, tmp_path, repeats):
    folder = shutil.copytree(SAMPLES / "plan-1", tmp_path / "plan")
    stored = json.loads((folder / "plan.json").read_text())
    if repeats is None:
        stored["arrangements"] = [one | {"pessimistic": True} for one in stored["arrangements"]]
    else:
        stored["confirmation"]["repeats"] = repeats
    (folder / "plan.json").write_text(json.dumps(stored))
    assert ("repeats" if repeats else "pessimistic") in cli.error("solve", folder)


def test_control_characters_are_spelled_out_in_pages():
    page = templates().from_string("{{ name }}").render(name="a\x1b[2J\u202e<b>.csv")
    assert page == r"a\x1b[2J\u202e&lt;b&gt;.csv"
