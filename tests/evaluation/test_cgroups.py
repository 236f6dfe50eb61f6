import pytest

from colgame.evaluation import cgroups
from colgame.evaluation.executors import core_count
from colgame.evaluation.memory import free_bytes

VERSION_2 = {
    "membership": "0::/slurm/job/step\n",
    "slurm/job/memory.max": "1000",
    "slurm/job/memory.stat": "anon 300\nfile 600\nshmem 100\n",
    "slurm/job/cpu.max": "50000 100000",
    "slurm/job/step/memory.max": "max",
    "slurm/job/step/cpu.max": "max 100000",
}
VERSION_1 = {
    "membership": "4:memory:/job/step\n2:cpu,cpuacct:/docker/unseen\n0::/\n",
    "memory/job/memory.limit_in_bytes": "1000",
    "memory/job/memory.stat": "rss 0\ntotal_rss 400\ntotal_cache 500\n",
    "memory/job/step/memory.limit_in_bytes": "9223372036854771712",
    "cpu/cpu.cfs_quota_us": "50000",
    "cpu/cpu.cfs_period_us": "100000",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_tightest_enclosing_group_binds(files, tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    assert cgroups.memory_left(50) == cgroups.core_quota() == float("inf")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroups.memory_left(50) == 600
    assert (core_count(), free_bytes()) == (1, 0)
