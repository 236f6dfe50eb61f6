"""The runner, with real worker processes."""

import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import psutil
import pytest

from colgame import ColgameError
from colgame.evaluation import executors
from colgame.evaluation.executors import Task
from colgame.evaluation.runner import Runner, Workers

posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")
ROOT = str(Path(executors.__file__).parents[2])

# It has no ``__main__`` guard. Each of its two processes leaves a file named by its ID.
SCRIPT = """
import os, pathlib, sys, time
from colgame.evaluation import executors
from colgame.evaluation.runner import Runner, Workers

def work(folder):
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.01)
    time.sleep(float(sys.argv[2]) if os.getpid() == PARENT or sys.argv[3] == "busy" else 0)
    return "done"

print("started", flush=True)
executors.PATIENCE_SECONDS, PARENT = 0, os.getpid()
try:
    with Runner(pathlib.Path(sys.argv[1]), Workers(jobs=2), exclusive=True) as runner:
        print(*runner.each("Working", {"a": work, "b": work}).values())
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture(autouse=True)
def _workers_join_at_once(monkeypatch, tmp_path):
    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 0)
    monkeypatch.setenv("COLGAME_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(ROOT)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def pids_in(folder):
    return {int(path.name) for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pids").mkdir()
    return tmp_path / "pids"


def square(number, mishap, shared):
    """Waits until two processes work; the second one then has the ``mishap``."""
    folder, parent = shared
    (folder / str(os.getpid())).touch()
    eventually(lambda: len(pids_in(folder)) == 2)
    if mishap and os.getpid() != parent:
        mishap()
    return number**2


def squares(folder, *, mishap=None, cache=False):
    shared, works = (folder, os.getpid()), {str(n): partial(square, n, mishap) for n in range(6)}
    with Runner(shared, Workers(jobs=2, cache=cache), identity={}, exclusive=True) as runner:
        return runner.each("Squaring", works)


def refuse():
    raise ColgameError("Training diverged.")


@pytest.mark.slow
def test_two_processes_give_each_key_its_value_and_none_is_left(folder):
    assert list(squares(folder).items()) == [(str(n), n**2) for n in range(6)]
    [worker] = pids_in(folder) - {os.getpid()}
    assert is_gone(worker)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mishap", "message"), [(refuse, "^Training diverged"), (partial(os._exit, 9), "fewer --jobs")]
)
def test_a_failure_in_a_worker_is_one_error_and_the_run_resumes(folder, mishap, message):
    with pytest.raises(ColgameError, match=message):
        squares(folder, mishap=mishap, cache=True)
    [worker] = pids_in(folder) - {os.getpid()}
    assert is_gone(worker)
    with Runner(None, Workers(cache=True), identity={}) as runner:
        resumed = runner.each("Resuming", {str(n): repr for n in range(6)})
    assert (resumed["0"], resumed["5"]) == (0, "None")


def test_short_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 60)
    works = dict.fromkeys("abc", lambda _: os.getpid())
    with Runner(None, Workers(jobs=4), exclusive=True) as runner:
        assert set(runner.each("Asking", works).values()) == {os.getpid()}


def test_work_goes_on_where_no_process_can_start(monkeypatch):
    refused = []

    def submit(*_):
        refused.append(True)
        raise OSError("Resource temporarily unavailable")

    monkeypatch.setattr("loky.ProcessPoolExecutor.submit", submit)
    works = dict.fromkeys("abc", lambda shared: eventually(lambda: refused) or shared)
    with Runner(7, Workers(jobs=2), exclusive=True) as runner:
        assert runner.each("Asking", works) == dict.fromkeys("abc", 7)


def test_a_process_keeps_to_the_affinities_that_it_has_met():
    tasks = [Task((f"{group}{n}",), list, affinity=group) for group in "abc" for n in (1, 2)]
    seen = defaultdict(set)

    def taken(*processes):
        backlog = executors._Backlog(tasks, seen)
        return [task and task.keys[0] for task in map(backlog.take, processes)]

    assert taken(0, 1, 1, 1, 0, 0, 1) == ["a1", "b2", "b1", "c2", "a2", "c1", None]
    assert taken(1, 0) == ["b2", "a1"]


@pytest.fixture
def script(tmp_path, folder):
    """Starts SCRIPT, and returns it once both of its processes work."""
    (path := tmp_path / "script.py").write_text(SCRIPT)
    started = []

    def start(seconds, worker="busy"):
        process = subprocess.Popen(
            [sys.executable, path, folder, str(seconds), worker],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": ROOT},
            start_new_session=True,
        )
        started.append(process)
        eventually(lambda: len(pids_in(folder)) == 2)
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate(timeout=60)


@pytest.mark.slow
def test_a_script_needs_no_main_guard(script):
    assert script(0).communicate(timeout=60) == ("started\ndone done\n", "")


@posix
@pytest.mark.slow
@pytest.mark.parametrize("worker", ["busy", "idle"])
def test_ctrl_c_ends_all_processes_quietly(script, folder, worker):
    process = script(600, worker)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60) == ("started\ninterrupted\n", "")
    assert all(map(is_gone, pids_in(folder)))


@posix
@pytest.mark.slow
def test_workers_do_not_outlive_a_killed_parent(script, folder):
    process = script(600)
    process.kill()
    process.wait()
    eventually(lambda: all(map(is_gone, pids_in(folder))))
