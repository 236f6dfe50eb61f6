"""Options are visible to ``help()``."""

import inspect

import pytest

import colgame


@pytest.mark.parametrize("name", ["plan", "measure", "solve", "coalitions", "read_ratings"])
def test_help_shows_and_describes_every_option(name):
    function = getattr(colgame, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert f"{parameter.name}:" in function.__doc__


def test_a_misspelt_option_is_named():
    with pytest.raises(colgame.ColgameError, match="Did you mean 'repeats'"):
        colgame.measure("ratings.csv", repeat=2)
