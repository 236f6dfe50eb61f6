import ast
import pkgutil
import runpy
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numba
import pytest

import colgame
from colgame.api.commands import COMMANDS
from colgame.common.compiled import _checksum_with_imports, compiled
from colgame.common.files import write_atomically

SAMPLE = Path(__file__).parents[1] / "samples" / "curves-1.json"


def test_every_public_name_loads_and_is_documented():
    names = set(colgame.__all__) - {"__version__"}
    for name in names:  # a dataclass and a function with options always have some text
        assert getattr(colgame, name).__doc__.partition("\n")[0].endswith((".", "?")), name
    assert {command.function for command in COMMANDS.values()} - names == {"cache"}
    assert not names & {module.name for module in pkgutil.iter_modules(colgame.__path__)}


@pytest.mark.slow
def test_no_two_classes_share_a_name():
    homes, source = defaultdict(list), Path(colgame.__file__).parent
    for path in source.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path.relative_to(source)))
    assert not {name: paths for name, paths in homes.items() if len(paths) > 1}


@pytest.mark.slow
def test_code_compiles_where_no_folder_can_cache_it(monkeypatch):
    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", read_only)

    def double(number):
        return 2 * number

    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(double, cache=True)
    assert compiled(double)(21) == 42


def read_only(_):
    raise PermissionError(13, "Read-only file system")


@pytest.mark.slow
def test_compiled_code_is_cached_and_a_damaged_cache_mends(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def triple(number):
        return 3 * number

    def hits():
        function = compiled(triple)
        assert function(2) == 6
        return function.stats.cache_hits.total()

    assert [hits(), hits()] == [0, 1]
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    assert [hits(), hits()] == [0, 1]


@pytest.mark.slow
def test_a_kernel_is_compiled_anew_when_a_file_that_it_imports_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("colgame.common.compiled._ROOT", tmp_path)
    (tmp_path / "colgame").mkdir()
    (kernel := tmp_path / "kernel.py").write_text(
        "from colgame.limit import LIMIT\ndef limit():\n    return LIMIT\n"
    )
    for value in (1, 2):
        (constants := tmp_path / "colgame/limit.py").write_text(f"LIMIT = {value}")
        imported = SimpleNamespace(**runpy.run_path(constants))
        monkeypatch.setitem(sys.modules, "colgame.limit", imported)
        _checksum_with_imports.cache_clear()  # as in a new process
        monkeypatch.setitem(sys.modules, "kernel", module := ModuleType("kernel"))
        exec(compile(kernel.read_text(), kernel, "exec"), vars(module))
        assert compiled(module.limit)() == value


def test_a_rerun_removes_what_a_killed_write_left_but_not_a_running_one(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda *_: None)
        patch.setattr(Path, "unlink", lambda *_, **__: None)
        write_atomically(tmp_path / "out", "cut short")
    write_atomically(tmp_path / "out", "whole")
    assert len(list(tmp_path.iterdir())) == 2
    monkeypatch.setattr("psutil.pid_exists", lambda _: False)
    write_atomically(tmp_path / "out", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("words", ["--help", f"solve {SAMPLE}"], ids=["help", "result"])
def test_a_full_stdout_is_one_line(words):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "colgame", *words.split(maxsplit=1)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: the output cannot be written (No space")
    assert "Traceback" not in done.stderr
