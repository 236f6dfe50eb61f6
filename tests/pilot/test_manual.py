"""The commands that the manual tells a shop to type make a whole pilot."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/pilot.md"])
def test_two_shops_type_what_the_manual_shows(page, logs, catalogue, cli, tmp_path, monkeypatch):
    text = (ROOT / page).read_text().replace("\\\n", " ")
    commands = re.findall(r"^colgame (pilot .*)", text, re.MULTILINE)
    assert {"open", "send", "receive", "offer", "agree", "recommend"} <= {
        c.split()[1] for c in commands
    }
    homes = tmp_path / "ash", tmp_path / "birch"
    for home, log in zip(homes, logs, strict=True):
        home.mkdir()
        log.write_csv(home / "orders.csv")
        pl.DataFrame({"item": catalogue}).write_csv(home / "items.csv")
    swap, hashes = {"ash": "birch", "birch": "ash", "Ash": "Birch"}, set()
    for command in commands:
        swapped = re.sub("ash|birch|Ash", lambda name: swap[name[0]], command)
        swapped = swapped.replace("--pay 120k", "--ask 80k")
        for home, other, line in zip(homes, homes[::-1], (command, swapped), strict=True):
            monkeypatch.chdir(home)
            result = cli.json(*shlex.split(line, comments=True))
            if result["kind"] == "pilot-agree-result":
                assert result["decision"]["payment"]["amount"] == 100_000
                hashes.add(result["terms_hash"])
            elif result["out"] and result["kind"] != "pilot-recommend-result":
                shutil.copy(result["out"], other)
    assert len(hashes) == 1
    assert result["users"] == logs[1]["user"].n_unique()
