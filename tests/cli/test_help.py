"""Every command's help is grouped, has examples that parse, and loads nothing heavy."""

import re
import shlex
import subprocess
import sys

import pytest

from colgame.api.commands import COMMANDS, MENUS
from colgame.cli.main import flags_of
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys.learners import LEARNERS
from colgame.report.plots.kinds import KINDS

SCREENS = [*MENUS, *COMMANDS]


@pytest.fixture
def parsed(cli, monkeypatch):
    """What a command line would call: the command's name, its arguments and its keywords."""
    calls = []
    monkeypatch.setattr(
        "colgame.cli.calls.call", lambda command, *rest: calls.append((command.name, *rest))
    )

    def parse(line):
        cli.text(*shlex.split(line))
        return calls.pop()

    return parse


@pytest.mark.parametrize("name", SCREENS)
def test_help_shows_two_examples_that_parse(name, cli, parsed):
    examples = re.findall(r"^  colgame (.*)", cli.text(*name.split(), "--help"), re.MULTILINE)
    assert len(set(examples)) == 2
    for example in examples:
        assert parsed(example)[0].startswith(name)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_flag_once_and_the_common_ones_first(name, cli):
    text = cli.text(*name.split(), "-h").partition("\nExamples:\n")[2]
    listed = re.findall(r"^  --([a-z-]+)", text, re.MULTILINE)
    assert [word.replace("-", "_") for word in listed] == list(flags_of(COMMANDS[name]))
    assert "json" in listed
    headings = re.findall(r"^(\w.*):$", text, re.MULTILINE)
    assert len(set(headings)) == len(headings)
    assert headings[0] == "Common options" or name in ("nash", "pilot verify")
    assert not re.search(r"[{}`]|[a-z]-\n", text)


def test_help_names_every_mechanism_learner_and_kind_of_plot():
    options = COMMANDS["measure"].options()
    assert set(MECHANISMS) <= set(re.findall(r"[\w-]+", options["mechanism"].help))
    assert set(LEARNERS) <= set(re.findall(r"[\w-]+", options["learner"].help))
    assert set(KINDS) == set(COMMANDS["plot"].options()["kind"].choices)


def test_only_what_is_typed_reaches_the_function_and_with_its_type(parsed):
    assert parsed("plan") == ("plan", [], {})
    assert parsed("vertical a.csv")[1] == ["a.csv"]
    assert parsed("plan a b --no-tune --mixed --seed 3 --max-epsilon 2 --split 1:4")[1:] == (
        ["a", "b"],
        {"tune": False, "mixed": True, "seed": 3, "max_epsilon": 2.0, "split": "1:4"},
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("plan --repeats many", "'many' is not a valid integer"),
        ("solve curves.json --benefit 3", "No such option"),
        ("pilot status", "Missing option '--site'"),
        ("pilot recommend --site site", "--out is missing"),
        ("measure", "Missing argument 'RATINGS...'"),
        ("pilot sned", "No such command 'sned'"),
    ],
)
def test_a_bad_command_line_is_refused(line, said, cli):
    assert said in cli.error(*line.split())


def test_help_loads_nothing_heavy():
    code = (
        "import sys, colgame\n"
        "from colgame.cli.main import main\n"
        f"for name in {SCREENS}:\n"
        "    main([*name.split(), '--help'], standalone_mode=False)\n"
        "heavy = {'torch', 'numba', 'matplotlib', 'polars', 'numpy'}\n"
        "sys.exit(sorted(heavy & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Usage:") == len(SCREENS)
