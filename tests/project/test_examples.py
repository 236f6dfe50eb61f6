"""The ``>>>`` examples in the source run, each module's in an empty folder."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import colgame

SOURCE = Path(colgame.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize(
    "module",
    [pytest.param(name, marks=[pytest.mark.slow] * (".api." in name)) for name in WITH_EXAMPLES],
)
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testmod(import_module(module), optionflags=flags, verbose=False)
    assert attempted
    assert not failed


def test_every_public_function_has_an_example():
    functions = [one for _, one in inspect.getmembers(colgame, inspect.isfunction)]
    assert colgame.plan in functions
    for function in functions:
        assert doctest.DocTestParser().get_examples(function.__doc__), function.__name__
        assert function.__module__ in WITH_EXAMPLES
