"""Where a higher score is better, everything is as for the error with the same gains."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import colgame
from colgame.curves.coalitions_file import load_coalition_errors
from experiments.planted import bowl, curves_of

SAMPLES = Path(__file__).parent.parent / "samples"
LEVELS = [0, 0.1, 0.3, 0.6], [0, 0.2, 0.4, 0.6]
GAINS = bowl(LEVELS, top=0.01, own=0.06)
LOWER = curves_of(GAINS, LEVELS)
HIGHER = replace(LOWER, together=1 + GAINS[None], better="higher", metric="recall@5")


def test_the_game_is_the_same():
    lower, higher = (colgame.solve(one, smooth=True) for one in (LOWER, HIGHER))
    assert HIGHER.gains == pytest.approx(GAINS)
    assert higher.recommended.levels == lower.recommended.levels
    assert higher.smooth.deals[0].levels == pytest.approx(lower.smooth.deals[0].levels, abs=1e-4)
    assert higher.decision.headline == lower.decision.headline.replace("RMSE", "Recall@5")


def test_your_own_function_returns_scores():
    smooth = colgame.solve(HIGHER, error=lambda *_: (1.25, 1.5)).smooth
    assert smooth.deals[0].gains == (0.25, 0.5)


def test_the_plot_is_mirrored_and_says_so():
    lower, higher = (
        colgame.plot(one, kind="alone-together").figure.axes[0] for one in (LOWER, HIGHER)
    )
    assert higher.get_ylim() == pytest.approx(2 - np.array(lower.get_ylim()[::-1]))
    assert higher.get_ylim()[0] > HIGHER.together.min()  # the large loss leaves the picture
    assert lower.get_ylabel() == "RMSE (lower is better)"
    assert higher.get_ylabel().lower() == "recall@5 (higher is better)"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["curves-1.json", "curves-2.json"])
def test_one_partys_epsilon_is_not_drawn_as_a_guarantee_for_both(name):
    [panel] = colgame.plot(SAMPLES / name, kind="epsilon").figure.axes
    assert panel.get_title("left") == "One or both without a stated guarantee"


def test_coalitions(tmp_path):
    sample = SAMPLES / "coalitions-2.json"
    measured = load_coalition_errors(sample)
    assert measured.gains(measured.profiles).mean(axis=0)[0] == pytest.approx([0.15, 0.075])
    saved = measured.save(tmp_path / "again.json")
    assert json.loads(saved.read_text()) == json.loads(sample.read_text())
    assert colgame.coalitions(sample).core_stable.best[0].groups == (measured.parties,)
