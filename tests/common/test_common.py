import json
import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from colgame import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import check_output, write_atomically
from colgame.common.folders import write_folder
from colgame.common.intervals import mean_interval, ratio_interval
from colgame.common.stored import to_json
from colgame.common.streams import stream


def test_mean_interval_is_students():
    estimate = mean_interval([1, 2, 3, 4, 5])
    assert estimate.high - 3 == pytest.approx(2.776445 * math.sqrt(2.5 / 5))
    assert math.isnan(mean_interval([1]).low)


def test_fieller_covers_the_true_ratio_with_five_repeats():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(1000):
        shared = rng.normal(0, 0.2, 5)
        estimate = ratio_interval(0.6 + shared + rng.normal(0, 0.1, 5), 1.5 + shared)
        covered += estimate.low <= 0.4 <= estimate.high
    assert 930 <= covered <= 970


def test_fieller_is_unbounded_where_the_denominator_is_noise():
    assert ratio_interval([1, 1.1, 0.9], [0.3, -0.2, 0.1]).high == math.inf


def test_streams_depend_on_every_part_of_the_key():
    keys = [(0, "a", 1), (1, "a", 1), (0, "b", 1), (0, "a", 2), (0, "a1")]
    assert len({stream(*key).random() for key in keys}) == len(keys)
    assert stream(0, "a", 1).random() == stream(0, "a", np.int64(1)).random()


def test_json_is_strict():
    assert json.loads(to_json({"x": np.array([np.nan, np.inf, 1])})) == {"x": [None, None, 1]}


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    target = write_atomically(tmp_path / "result.json", "old")

    def full_disk(path, data):
        path.touch()
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(type(target), "write_bytes", full_disk)
    with pytest.raises(ColgameError, match="No space left"):
        write_atomically(target, "new")
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_a_private_file_is_its_owners_alone(tmp_path):
    key = write_atomically(tmp_path / "key", "old")
    assert write_atomically(key, "new", private=True).stat().st_mode & 0o077 == 0


def test_runs_that_write_one_folder_take_turns(tmp_path):
    def run(number):
        text = f'{{"format": 1, "kind": "curves", "run": {number}}}'
        write_folder(tmp_path, dict.fromkeys("abc", text), force=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(12)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]
    assert len({path.read_text() for path in tmp_path.iterdir()}) == 1


def test_bad_output_paths_are_refused(tmp_path):
    file = write_atomically(tmp_path / "file", "x")
    for path, options, message in [
        (tmp_path, {}, "is a folder"),
        (file, {"folder": True}, "is a file"),
        (file / "below", {}, "cannot hold"),
        (file, {"inputs": (str(file),)}, "also an input"),
    ]:
        with pytest.raises(ColgameError, match=message):
            check_output(path, **options)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setattr("colgame.common.extras.find_spec", lambda _: None)
    with pytest.raises(ColgameError, match=r'pip install "\.\[cluster\]"'):
        require_extra("cluster", "--scheduler")
