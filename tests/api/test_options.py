"""Keywords, their help and their errors come from the same declarations as the flags."""

import inspect
from contextvars import Context
from typing import get_args

import pytest

import colgame
from colgame.api.commands import COMMANDS
from colgame.api.outputs import command_line
from colgame.cli.main import flags_of

FUNCTIONS = [name for name in colgame.__all__ if inspect.isfunction(getattr(colgame, name))]
WITH_FUNCTIONS = [name for name in COMMANDS if name != "cache"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_describes_every_keyword(name):
    function = getattr(colgame, name)
    parameters = inspect.signature(function).parameters.values()
    keywords = [one.name for one in parameters if one.kind >= one.KEYWORD_ONLY]
    assert keywords or name in ("pilot_verify", "load_model")
    assert not [keyword for keyword in keywords if f"\n    {keyword}: " not in function.__doc__]
    assert "--" not in function.__doc__


@pytest.mark.parametrize("name", WITH_FUNCTIONS)
def test_a_command_its_function_and_a_type_checker_know_the_same_options(name):
    command = COMMANDS[name]
    function = getattr(colgame, command.function)
    assert get_args(function.__annotations__["options"]) == (command.keywords,)
    parameters = inspect.signature(function).parameters.values()
    keywords = {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}
    assert keywords - flags_of(command).keys() <= {"benefit", "error", *command.python_only}
    assert flags_of(command).keys() - keywords <= {"json", "verbose", "yes"}


@pytest.mark.parametrize("name", ["plan", "solve", "plot", "coalitions", "vertical", "compare"])
def test_whatever_decides_takes_the_limits_on_what_is_sent(name):
    assert {"protect", "max_epsilon"} <= flags_of(COMMANDS[name]).keys()


@pytest.mark.slow
def test_the_signature_shows_the_default_that_is_used(small_ratings):
    curves = colgame.measure(small_ratings, levels=[0.5], tune=False, repeats=None)
    assert curves.repeats == inspect.signature(colgame.measure).parameters["repeats"].default == 5


def test_a_misspelt_option_is_named():
    with pytest.raises(colgame.ColgameError, match="Did you mean 'repeats'"):
        colgame.measure("ratings.csv", repeat=2)


def test_a_required_keyword_is_required():
    with pytest.raises(TypeError, match="'site'"):
        colgame.pilot_status()


def test_an_error_names_keywords_in_python_and_flags_in_the_shell(cli):
    with pytest.raises(colgame.ColgameError, match=r"^`level` and `epsilon` say the same"):
        Context().run(colgame.coalitions, "a.csv", level=0.2, epsilon=3)
    said = Context().run(cli.error, "coalitions", "a.csv", "--level", 0.2, "--epsilon", 3)
    assert said.startswith("Error: --level and --epsilon say the same")


def test_the_command_that_repeats_a_call_has_flags_also_in_python():
    given = {"split": (1, 4), "tune": False, "mixed": False, "smooth": True, "jobs": 2}
    line = Context().run(command_line, "plan", ["my file.csv"], given)
    assert line == "colgame plan 'my file.csv' --split 1:4 --no-tune --smooth"
