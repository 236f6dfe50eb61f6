"""Output replaces our own results only, and a plan's folder changes as a unit."""

import itertools
import os
import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import colgame
from colgame import ColgameError
from colgame.common.files import check_output, is_own
from colgame.common.folders import current_file, write_folder
from colgame.planning.folder import plan_files
from colgame.report.folder import write_plan
from colgame.report.plots.kinds import KINDS
from tests.report.plans import unseen_plan, usual_plan

SAMPLES = Path(__file__).parents[1] / "samples"
CURVES, DATA = SAMPLES / "curves-1.json", "user,item,rating\nann,7,4\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        ("measure", "absent.csv", "--out"),
        ("coalitions", "absent.csv", "--out"),
        ("multitask", "absent.csv", "--party-column", "site", "--out"),
        ("vertical", "absent.csv", "--out"),
        ("solve", "absent.json", "--nfg"),
        ("plot", "absent.json", "--out"),
    ],
)
def test_data_is_refused_as_output_before_any_work(cli, tmp_path, command):
    (data := tmp_path / "b.csv").write_text(DATA)
    assert "add --force" in cli.error(*command, data)
    assert "absent." in cli.error(*command, data, "--force")
    assert data.read_text() == DATA


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("plan", name) for name in ("report.html", "plan.json", "map.png")),
        *(("coalitions", name) for name in ("coalitions.json", "coalitions.png")),
    ],
)
def test_a_strangers_file_in_the_folder_is_refused(cli, tmp_path, command, name):
    if name.endswith(".png"):
        Figure().savefig(tmp_path / name)
    else:
        (tmp_path / name).write_text('{"format": 1, "kind": "floor-plan"}')
    before = contents(tmp_path)
    assert f"{name} exists" in cli.error(command, "absent.csv", "--out", tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "name", "out"),
    [
        ("measure", "map.csv", "map.csv"),
        ("coalitions", "map.json", "map.json"),
        ("plan", "plan.json", "."),
    ],
)
def test_force_spares_the_item_map(cli, tmp_path, command, name, out):
    (kept := tmp_path / name).write_text(DATA)
    words = "a.csv", "b.csv", "--item-map", kept, "--out", tmp_path / out, "--force"
    assert "also an input" in cli.error(command, *words)


def test_force_replaces_data_but_never_an_input(cli, tmp_path):
    curves = colgame.load_curves(CURVES)
    (data := tmp_path / "b.csv").write_text(DATA)
    with pytest.raises(ColgameError, match="--force"):
        curves.save(data)
    assert colgame.load_curves(curves.save(data, force=True)).parties == curves.parties
    assert "also an input" in cli.error("measure", data, "--out", data, "--force")


def test_our_own_results_empty_files_and_named_pictures_are_replaced(cli, tmp_path):
    assert all(map(is_own, [*SAMPLES.glob("c*.json"), *SAMPLES.glob("*plan-1/*")]))
    (game := tmp_path / "game.nfg").touch()
    for _ in range(2):
        cli.text("solve", CURVES, "--nfg", game)
    (picture := tmp_path / "gains.svg").write_text("an older drawing")
    colgame.plot(CURVES, out=picture)
    assert "<svg" in picture.read_text()
    assert check_output(os.devnull)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_numbers_of_every_plot_are_known_as_ours(tmp_path, kind):
    assert is_own(colgame.plot(unseen_plan(), kind=kind, out=tmp_path / "numbers.csv").file)


@pytest.mark.slow
def test_a_plan_takes_the_place_of_an_earlier_one_and_of_nothing_else(tmp_path):
    write_plan(unseen_plan(), tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    shutil.copy(CURVES, tmp_path / "curves-mine.json")
    write_plan(usual_plan(), tmp_path)
    pictures = {f"{kind}.png" for kind in KINDS if kind != "partner-size"}
    expected = {
        *plan_files(usual_plan()),
        *pictures,
        "report.html",
        "notes.txt",
        "curves-mine.json",
    }
    assert {path.name for path in tmp_path.iterdir()} == expected


def version(number, *names):
    return {name: f'{{"format": 1, "kind": "curves", "run": {number}}}'.encode() for name in names}


OLD, NEW = version(1, "a", "b", "stale"), version(2, "a", "b", "c")


@pytest.mark.parametrize("fault", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_the_old_folder(tmp_path, monkeypatch, fault):
    write_folder(tmp_path, OLD)
    write = Path.write_bytes

    def failing(path, data):
        write(path, data)
        if len(list(path.parent.iterdir())) == 2:
            raise fault

    monkeypatch.setattr(Path, "write_bytes", failing)
    with pytest.raises((ColgameError, KeyboardInterrupt)):
        write_folder(tmp_path, NEW, stale=OLD)
    assert contents(tmp_path) == OLD
    assert len(list(tmp_path.iterdir())) == len(OLD)


def test_a_kill_at_any_step_leaves_one_version(tmp_path, monkeypatch):
    """A copy of the folder before each call to the system is what a kill there would leave."""
    folder, copies = tmp_path / "plan", (tmp_path / str(n) for n in itertools.count())
    write_folder(folder, OLD)
    left = []

    def copying(call):
        return lambda *given, **named: (
            left.append(shutil.copytree(folder, next(copies))),
            call(*given, **named),
        )[1]

    with monkeypatch.context() as patch:
        for name in ("fsync", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying(getattr(os, name)))
        write_folder(folder, NEW, stale=OLD)
    assert len(left) > 10
    for copy in left:
        assert len(set(contents(copy).values())) <= 1
        found = OLD if current_file(copy, "a").read_bytes() == OLD["a"] else NEW
        assert {name: current_file(copy, name).read_bytes() for name in found} == found
        write_folder(copy, version(3, "a"), stale=found)
        assert [path.name for path in copy.iterdir()] == ["a"]
