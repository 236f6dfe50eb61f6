"""What ``interactions`` is asked, and which rows each repeat gets."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.findings import Finding
from colgame.common.streams import stream
from colgame.data.checks.tables import table_findings
from colgame.data.people import People, people_in
from colgame.data.table import Table
from colgame.data.target import Target

TEST_SHARE = 0.25
_VALIDATION_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class InteractionStudy:
    """All that decides a model's scores. ``partner_columns`` are among ``columns``."""

    table: Table
    target: Target
    columns: tuple[str, ...]
    partner_columns: tuple[str, ...]
    repeats: int
    seed: int
    group: str | None = None

    @property
    def people(self) -> People:
        return people_in(self.table, self.group)

    def checks(self) -> list[Finding]:
        people, labels = self.people, self.target.values
        found = table_findings(self.table, self.columns, labels, people, label=self.target.column)
        return [*people.findings, *found]


def split_rows(
    labels: Floats, number: int, repeats: int, seed: int, people: People | None = None
) -> tuple[Ints, Ints, Ints]:
    """Training, validation and test rows, each with both classes in proportion.

    No repeat trains or validates on any repeat's test rows, and no two share a test row.
    """
    everyone, parts = np.arange(len(labels)), []
    people = people or People(everyone)
    firsts, classes = people.firsts(everyone), people.classes(labels)
    for value in (0, 1):
        rows = stream(seed, "test rows", value).permutation(firsts[classes[firsts] == value])
        held = round(TEST_SHARE * len(rows))
        rest = stream(seed, "validation rows", number, value).permutation(rows[held:])
        validating = max(1, round(_VALIDATION_SHARE * len(rest)))
        parts.append((rest[validating:], rest[:validating], rows[:held][number::repeats]))
    train, validation, test = (
        people.following(np.concatenate(both), everyone) for both in zip(*parts, strict=True)
    )
    return train, validation, test
