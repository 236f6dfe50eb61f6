"""Write ``reference/commands.md`` from the options' declarations: python -m docs.generate"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from colgame.api.commands import COMMANDS, Subcommand
from colgame.cli.main import flags_of
from colgame.common.flags import spelled
from colgame.common.options import Option, Topic, declared

PAGE = Path(__file__).parent / "reference" / "commands.md"

PREFACE = """\
<!-- Written by `python -m docs.generate`. Edit the declarations, not this page. -->
# Commands

Each command but `cache` is also a [Python function](python.md), with keywords named as the flags.
Options that several commands have are described once, under [shared options](#shared-options).

- With `--json` a command prints [one JSON object](json.md). Progress and notes go to stderr.
- The exit status is 0 for success, whatever the verdict, 2 for bad input and 130 after Ctrl-C.
- Output replaces only colgame's own results, empty files and a picture that you name. With
  `--force` it replaces anything but the data being read.
"""


class Row(NamedTuple):
    flag: str
    value: str
    meaning: str
    default: str


def row_of(name: str, option: Option) -> Row:
    text = option.described("shell").replace("  [required]", "  [default: required]")
    meaning, _, default = text.removesuffix("]").partition("  [default: ")
    value = option.metavar or "|".join(option.choices)
    flag = spelled("shell", name)
    if not value and option.default is not False:
        flag += f"/{spelled('shell', name, False)}"
    return Row(flag, value, meaning, default)


def rows_of(command: Subcommand) -> dict[Row, Topic]:
    """Each under the topic of its declaration, which a command's own help may override."""
    topics = {name: option.topic for name, option in declared(command.keywords).items()}
    return {
        row_of(name, option): topics.get(name, option.topic)
        for name, option in flags_of(command).items()
    }


def as_code(text: str) -> str:
    return re.sub(r"(?<![`\w])--[a-z][a-z-]*", r"`\g<0>`", text)


def table(rows: Iterable[Row]) -> Iterator[str]:
    yield "| Option | Meaning | Default |\n| --- | --- | --- |"
    for row in rows:
        cells = f"`{row.flag} {row.value}".strip() + "`", as_code(row.meaning), as_code(row.default)
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
    yield ""


def section(command: Subcommand, shared: dict[Row, Topic]) -> Iterator[str]:
    prose, _, listing = command.details.partition("\n\n\b\n")
    usage = f"colgame {command.name} {command.arguments}".strip()
    yield f"## {command.name}\n\n`{usage}`\n\n{command.summary} {as_code(prose)}\n"
    examples = (f"colgame {command.name} {example}".strip() for example in command.examples)
    for block in filter(None, ["\n".join(examples), listing]):
        yield f"```text\n{block}\n```\n"
    rows = rows_of(command)
    if own := [row for row in rows if row not in shared]:
        yield from table(own)
    yield f"Shared options: {', '.join(f'`{row.flag}`' for row in rows if row in shared)}.\n"


def commands_page() -> str:
    everywhere = [rows_of(command) for command in COMMANDS.values()]
    uses = Counter(row for rows in everywhere for row in rows)
    # Where one flag has several meanings, only the commonest is shared. --out has too many.
    commonest = {row.flag: row for row, count in reversed(uses.most_common()) if count > 1}
    del commonest["--out"]
    topics = {row: topic for rows in reversed(everywhere) for row, topic in rows.items()}
    shared = {row: topics[row] for row in uses if commonest.get(row.flag) == row}
    lines = [PREFACE, "| Command | What it does |\n| --- | --- |"]
    for name, command in COMMANDS.items():
        lines.append(f"| [`{name}`](#{name.replace(' ', '-')}) | {command.summary} |")
    lines.append("")
    for command in COMMANDS.values():
        lines += section(command, shared)
    lines.append("## Shared options\n")
    in_order = sorted(shared, key=lambda row: list(Topic).index(shared[row]))
    for topic, rows in groupby(in_order, shared.__getitem__):
        lines += [f"### {topic.value}\n", *table(rows)]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(commands_page(), "utf-8")
