import ast
import pkgutil
from collections import defaultdict
from pathlib import Path

import numba
import pytest

import colgame
from colgame.api.commands import COMMANDS
from colgame.common.compiled import compiled


def test_every_public_name_loads_and_is_documented():
    names = set(colgame.__all__) - {"__version__"}
    for name in names:  # a dataclass and a function with options always have some text
        assert getattr(colgame, name).__doc__.partition("\n")[0].endswith((".", "?")), name
    assert {command.function for command in COMMANDS.values()} - names == {"cache"}
    assert not names & {module.name for module in pkgutil.iter_modules(colgame.__path__)}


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
