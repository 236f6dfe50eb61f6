import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from colgame import ColgameError, load_curves, measure
from colgame.evaluation import checkpoints
from colgame.simulation import tasks

SAMPLES = Path(__file__).parent.parent / "samples"
SMALL = {"levels": [0.2], "repeats": 2}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COLGAME_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def computed(monkeypatch):
    """The (repeat, cell) pairs that were trained."""
    seen, run = [], tasks.score_lineups

    def spy(repeat, mechanisms, cells, *others):
        seen.extend((repeat, cell) for cell in cells)
        return run(repeat, mechanisms, cells, *others)

    monkeypatch.setattr(tasks, "score_lineups", spy)
    return seen


@pytest.mark.slow
def test_only_what_is_new_is_computed(small_ratings, computed):
    first = measure(small_ratings, **SMALL)
    done = set(computed)
    computed.clear()
    assert measure(small_ratings, **SMALL).to_dict() == first.to_dict()
    assert not computed
    more = measure(small_ratings, levels=[0.2, 0.5], repeats=3)
    assert len(computed) == 3 * (9 + 2) - len(done)
    assert not done & set(computed)
    fresh = measure(small_ratings, levels=[0.2, 0.5], repeats=3, cache=False)
    assert more.to_dict() == fresh.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"epochs": 5},
        {"tune": False},
        {"split": "1:2"},
        {"by": "items"},
        {"scale": "0:5"},
        {"cache": False},
    ],
)
def test_other_settings_reuse_nothing(small_ratings, computed, change):
    measure(small_ratings, **SMALL)
    count = len(computed)
    measure(small_ratings, **SMALL, **change)
    assert len(computed) == 2 * count


@pytest.mark.slow
def test_other_data_or_code_reuses_nothing(small_ratings, computed, monkeypatch):
    measure(small_ratings, **SMALL)
    count = len(computed)
    measure(small_ratings.subset(np.arange(len(small_ratings)) > 0), **SMALL)
    monkeypatch.setattr(checkpoints, "code_version", lambda: "another")
    measure(small_ratings, **SMALL)
    assert len(computed) == 3 * count


@pytest.mark.slow
def test_damaged_checkpoints_are_recomputed(small_ratings, cache, computed):
    expected = measure(small_ratings, **SMALL).to_dict()
    damages = [lambda data: data[:40], lambda data: data.replace(b"0.", b"9."), lambda _: b"\xff"]
    for damage in damages:
        computed.clear()
        for path in cache.glob("*/*.json"):
            path.write_bytes(damage(path.read_bytes()))
        assert measure(small_ratings, **SMALL).to_dict() == expected
        assert computed


@pytest.mark.slow
def test_a_full_disk_stops_the_checkpoints_but_not_the_run(ratings_file, cli, monkeypatch):
    def full(path, content, **__):
        raise ColgameError(f"{path}: cannot be written (No space left on device).")

    monkeypatch.setattr(checkpoints, "write_atomically", full)
    result = cli.run("measure", ratings_file, "--levels", 0.2, "--repeats", 2)
    assert result.exit_code == 0
    assert result.stderr.count("without checkpoints") == 1


def test_the_stored_sample_opens():
    [sample] = (SAMPLES / "checkpoint-1").iterdir()
    assert list(checkpoints.read_checkpoint(sample)) == ["rmse 0 suppression [0.0, 0.2]"]


def test_the_cache_can_be_found_and_cleared(small_ratings, cache, cli):
    measure(small_ratings, **SMALL)
    (cache / "mine").mkdir()
    (cache / "mine" / "keep.json").write_text("{}")
    found = cli.json("cache")
    assert found["folder"] == str(cache)
    assert found["checkpoints"] > 0
    assert "Deleted" in cli.text("cache", "--clear")
    assert [path.name for path in cache.rglob("*")] == ["mine", "keep.json"]


def test_a_job_that_cannot_fit_is_refused_at_once(small_ratings, computed, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1e5))
    with pytest.raises(ColgameError, match=r"needs about .* of memory for 12,000 ratings"):
        measure(small_ratings, **SMALL)
    with pytest.raises(ColgameError, match=r"needs about \d\.\d GB of memory for [\d,]+ events"):
        measure(small_ratings, min_rating=3)
    assert not computed


def start(ratings_file, out):
    command = [sys.executable, "-m", "colgame", "measure", ratings_file, "--out", out]
    options = ["--epochs", "150", "--repeats", "3", "--jobs", "1"]
    return subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_curves(ratings_file, cache, tmp_path, computed, stop):
    with start(ratings_file, tmp_path / "curves.json") as run:
        while len(list(cache.glob("*/*.json"))) < 12 and run.poll() is None:
            time.sleep(0.002)
        run.send_signal(stop)
        assert b"Traceback" not in run.communicate()[1]
    assert not (tmp_path / "curves.json").exists()
    resumed = measure(ratings_file, epochs=150, repeats=3)
    assert 0 < len(computed) < 3 * (36 + 2)
    assert resumed.to_dict() == measure(ratings_file, epochs=150, repeats=3, cache=False).to_dict()


@pytest.mark.slow
def test_two_runs_at_once_agree_and_leave_sound_checkpoints(ratings_file, tmp_path, computed):
    for run in [start(ratings_file, tmp_path / name) for name in "ab"]:
        run.communicate()
        assert run.returncode == 0
    third = measure(ratings_file, epochs=150, repeats=3)
    assert not computed
    assert all(load_curves(tmp_path / name).to_dict() == third.to_dict() for name in "ab")
