from contextvars import Context

from colgame.common.flags import called_from, flag


def spelled(*interfaces):
    if not interfaces:
        return [flag("max_epsilon", 3.0), flag("scale", "1:5"), flag("tune", False), flag("by")]
    with called_from(interfaces[0]):
        return spelled(*interfaces[1:])


def test_python_callers_are_told_keywords():
    expected = ["max_epsilon=3", 'scale="1:5"', "tune=False", "`by`"]
    assert Context().run(spelled, "python") == expected


def test_the_command_line_is_told_flags_by_the_functions_that_it_calls():
    expected = ["--max-epsilon 3", "--scale 1:5", "--no-tune", "--by"]
    assert Context().run(spelled, "shell", "python") == expected
