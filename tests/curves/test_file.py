import json
import math
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from colgame import ColgameError, load_curves

SAMPLE = Path(__file__).parent.parent / "samples" / "curves-1.json"
OPTIONAL = ("guarantees", "estimator_error", "provenance")
FINDING = {"code": "rows-dropped", "message": "Two rows are gone.", "severity": "warning"}


@pytest.fixture
def load(tmp_path):
    """Load the sample with some parts replaced, each named by its keys joined with dots."""

    def load(changes, without=()):
        content = {
            key: part for key, part in json.loads(SAMPLE.read_text()).items() if key not in without
        }
        for keys, value in changes.items():
            *outer, last = (int(key) if key.isdigit() else key for key in keys.split("."))
            holder = content
            for key in outer:
                holder = holder[key]
            holder[last] = value
        (tmp_path / "c.json").write_text(json.dumps(content))
        return load_curves(tmp_path / "c.json")

    return load


def test_sample_survives_saving(tmp_path):
    curves = load_curves(SAMPLE)
    assert curves.gains[:, 0, 0] == pytest.approx([0.025, 0.025])
    assert [promise.epsilon for promise in curves.guarantees[0]] == [math.inf, 4]
    saved = json.loads(curves.save(tmp_path / "again").read_text())
    assert saved == {**json.loads(SAMPLE.read_text()), "warnings": []}
    assert load_curves(tmp_path / "again").guarantees == curves.guarantees


def test_optional_parts_may_be_absent_and_unknown_ones_are_ignored(load):
    curves = load({"colour": "red"}, without=OPTIONAL)
    assert (curves.guarantees, curves.estimator_error, curves.provenance) == (None, None, {})
    assert load({"guarantees.0.1": {"epsilon": 2, "new": 1}}).guarantees[0][1].epsilon == 2


def test_a_finding_may_have_keys_from_a_later_version(load):
    found = load({"provenance.findings": [{**FINDING, "rows": 2}]}).findings
    assert [one.code for one in found] == ["stored", "rows-dropped"]


@pytest.mark.parametrize("foreign", ["none", ["a"], [{"study": 1}], {"code": 1}])
def test_provenance_from_elsewhere_is_kept(load, foreign):
    assert load({"provenance.findings": foreign}).provenance["findings"] == foreign


def test_a_name_may_come_from_a_file_name_that_is_not_unicode(load):
    assert load({"parties.0": "caf\udce9"}).parties[0] == "caf\udce9"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(encoding, tmp_path):
    (tmp_path / "c.json").write_text(SAMPLE.read_text(), encoding)
    assert load_curves(tmp_path / "c.json").to_dict() == load_curves(SAMPLE).to_dict()


def test_only_a_higher_score_needs_format_2(load, tmp_path):
    curves = load_curves(SAMPLE.with_name("curves-2.json"))
    assert curves.gains[:, 0, 0] == pytest.approx([0.15, 0.075])
    saved = json.loads(curves.save(tmp_path / "again.json").read_text())
    assert (saved["format"], saved["better"]) == (2, "higher")
    lower = load({"format": 2, "better": "lower"}).to_dict()
    assert lower["format"] == 1
    assert "better" not in lower


def test_windows_need_format_3_and_one_may_score_nothing_alone(load):
    curves = load_curves(SAMPLE.with_name("curves-3.json"))
    assert curves.gains[:, 0, 0] == pytest.approx([0.15, 0.05])
    saved = load({"provenance.holdout": "time"}).to_dict()
    assert (saved["format"], saved["better"]) == (3, "lower")


@pytest.mark.parametrize("blank", [None, [[None] * 3] * 2])
def test_party_with_no_task(load, blank, tmp_path):
    curves = load(
        {"alone.0.1": None, "alone.1.1": None, "together.0.1": blank, "together.1.1": blank}
    )
    again = load_curves(curves.save(tmp_path / "again.json"))
    assert np.isnan(again.alone[:, 1]).all()
    assert not again.gains[1].any()


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        ("format", 4, "format 4 is newer"),
        ("format", 2, '"better" is absent or null, but must be "lower" or "higher"'),
        ("better", "higher", '"format" is 1, but must be 2 where'),
        ("kind", "plan", "\"kind\" is 'plan'"),
        ("parties", ["a"], "one entry for each party, 2 in all"),
        ("mechanisms.1", 3, '"mechanisms"[1] is 3'),
        ("metric", None, '"metric" is absent'),
        ("levels.0", [], '"levels"[0] is []'),
        ("levels.0.1", 1, '"levels"[0][1] is 1, but must be a level within [0, 1)'),
        ("levels.1.2", 0.1, "above the level before it"),
        ("levels.1.0", "0", "is '0', but must be a level"),
        ("alone", [], "each repeat"),
        ("alone.1.0", 0, '"alone"[1][0] is 0, but must be a finite number above 0'),
        ("alone.1.0", None, '"alone"[1][0] is absent or null'),
        ("alone.0.0", True, "a finite number"),
        ("alone", [[None, None]] * 2, "at least one party"),
        ("alone", [[1, None]] * 2, 'must be null, as in "alone"'),
        ("alone", [[1, 1]], "each repeat, 1 in all"),
        ("together.1.0.1", [1, 1], '"together"[1][0][1] is [1, 1]'),
        ("together.0.1.1.2", -1, '"together"[0][1][1][2] is -1, but'),
        ("together.0.0.0.0", None, '"together"[0][0][0][0] is absent or null'),
        ("together.0.0.0.0", math.inf, "a finite number"),
        ("guarantees.0", [{}], "each level, 2 in all"),
        ("guarantees.0.1.epsilon", -1, "epsilon is -1, but"),
        ("guarantees.0.1.delta", 2, "delta is 2, but"),
        ("guarantees.0.1.unit", 2, "unit is 2"),
        ("estimator_error.0.0.0", -1, "standard deviation"),
        ("provenance", [1], "an object"),
        ("provenance.notes", "hello", "a list of sentences"),
        ("provenance.findings", [{"code": "x"}], ".findings[0].message is absent"),
        ("provenance.findings", [{**FINDING, "severity": 1}], 'must be "note" or "warning" or'),
    ],
)
def test_damage_is_located(load, keys, value, expected):
    with pytest.raises(ColgameError, match=r"c\.json") as caught:
        load({keys: value})
    assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "empty"),
        (SAMPLE.read_bytes()[:200], "line 9"),
        (b"\0\1" * 99, "binary"),
        (b"[" * 10**5, "not a curves"),
    ],
    ids=["empty", "cut short", "binary", "nested"],
)
def test_unreadable_file(tmp_path, content, expected):
    (tmp_path / "c.json").write_bytes(content)
    with pytest.raises(ColgameError, match=expected):
        load_curves(tmp_path / "c.json")


@pytest.mark.slow
@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    keys=st.sampled_from(
        [
            "parties",
            "levels",
            "levels.0",
            "alone",
            "alone.0.1",
            "together.0",
            "together.1.1.0",
            "guarantees.1",
            "guarantees.0.1.delta",
            *OPTIONAL,
        ]
    ),
    value=st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=2),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("epsilon"), inner),
        max_leaves=6,
    ),
)
def test_any_change_is_refused_or_leaves_usable_curves(load, keys, value):
    with suppress(ColgameError):
        curves = load({keys: value})
        assert curves.gains.shape == (2, *map(len, curves.levels))
        assert np.isfinite(curves.gains).all()


def test_loading_needs_no_heavy_library():
    code = "import sys, colgame; colgame.load_curves; print({'polars', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
