"""A whole pilot between two processes, which share nothing but the files that they mail."""

import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import colgame

NAMES = "ash", "birch"


@pytest.mark.slow
def test_two_shops_follow_status_from_cards_to_recommendations(logs, catalogue, tmp_path):
    (mailbox := tmp_path / "mail").mkdir()
    processes = []
    for number, (name, log) in enumerate(zip(NAMES, logs, strict=True)):
        (home := tmp_path / name).mkdir()
        log.write_csv(home / "log.csv")
        (home / "items.txt").write_text("\n".join(catalogue))
        script = Path(__file__).with_name("site_process.py")
        machine = {
            "PYTHONPATH": str(Path(colgame.__file__).parent.parent),
            "PYTHONHASHSEED": str(number),
            "TZ": ("UTC", "Asia/Tokyo")[number],
        }
        command = [sys.executable, script, name, NAMES[1 - number], mailbox]
        processes.append(
            subprocess.Popen(command, cwd=home, env=os.environ | machine, stdout=subprocess.PIPE)
        )
    try:
        outputs = [json.loads(one.communicate()[0]) for one in processes]
    finally:
        for one in processes:
            one.kill()
    # The last result of each kind.
    ash, birch = ({one["kind"].split("-")[1]: one for one in output} for output in outputs)

    assert ash["agree"]["terms_hash"] == birch["agree"]["terms_hash"]
    assert ash["agree"]["decision"] == birch["agree"]["decision"]
    for file in ("terms.json", "terms.html"):
        ours, theirs = (tmp_path / "ash/terms-birch" / file, tmp_path / "birch/terms-ash" / file)
        assert ours.read_bytes() == theirs.read_bytes()

    assert ash["agree"]["decision"]["payment"]["amount"] == 100_000
    signatures = ash["sign"]["out"], birch["sign"]["out"]
    assert list(colgame.pilot_verify(ours.with_suffix(".json"), *signatures).signers) == [*NAMES]
    assert [one["epsilon"] for one in birch["status"]["releases"]] == [3, 4, 6]
    assert (ash["receive"]["step"], ash["status"]["epsilon"]) == (3, 0.8)
    for output in outputs:
        assert [one["kind"] for one in output].index("pilot-sign-result") < 5
    assert ash["receive"]["useful"] is True
    assert ash["receive"]["gain"]["low"] > 0
    assert ash["recommend"]["used"] == {"birch": True}
    lists = pl.read_csv(tmp_path / "ash/recommendations.csv")
    assert set(lists["user"]) == set(logs[0]["user"])
    assert all(isinstance(one["warnings"], list) for output in outputs for one in output)
