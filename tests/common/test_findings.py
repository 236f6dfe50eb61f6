from dataclasses import replace
from pathlib import Path

import pytest

from colgame import load_curves
from colgame.common.findings import Finding, restored_findings, stored_findings

SAMPLE = Path(__file__).parents[1] / "samples" / "curves-1.json"
FINDINGS = (Finding("rows-dropped", "Two rows."), Finding("scale-mismatch", "Scales.", "serious"))


def test_findings_are_stored_whole_and_as_sentences():
    stored = stored_findings(FINDINGS)
    assert stored["notes"] == ["Two rows.", "Warning: Scales."]
    assert restored_findings(stored) == FINDINGS


@pytest.mark.parametrize("foreign", [None, "none", 3, ["text", {"code": 1}]])
def test_sentences_alone_keep_their_order_and_severity(foreign):
    stored = {"notes": ["Warning: few items.", "A note."], "findings": foreign}
    expected = Finding("stored", "few items.", "warning"), Finding("stored", "A note.")
    assert restored_findings(stored) == expected


def test_a_remedy_is_stored_apart_and_printed_after_the_message():
    finding = Finding("scale-mismatch", "Scales differ.", "warning", "Give --scale.")
    assert restored_findings(stored_findings([finding])) == (finding,)
    assert str(finding) == "Warning: Scales differ. Give --scale."


def test_a_stored_warning_reaches_the_json_of_later_commands(cli, tmp_path):
    curves = replace(load_curves(SAMPLE), provenance=stored_findings(FINDINGS))
    path = curves.save(tmp_path / "curves.json")
    expected = [{"code": "scale-mismatch", "message": "Scales.", "severity": "serious"}]
    assert curves.to_dict()["warnings"] == expected
    assert cli.json("solve", path)["warnings"] == cli.json("plot", path)["warnings"] == expected
