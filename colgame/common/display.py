"""What every result can do: become JSON or a data frame, and show itself in a notebook."""

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import polars as pl


class Result:
    """Base of the frozen result classes. ``report/<kind>.py`` says how each one looks."""

    kind: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        raise NotImplementedError

    def _records(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def to_frame(self) -> "pl.DataFrame":
        """The main table as a polars frame; ``.to_dicts()`` feeds ``pandas.DataFrame``."""
        import polars as pl

        return pl.DataFrame(self._records(), infer_schema_length=None)

    def details(self) -> str:
        """The text with all its detail, as ``--verbose`` prints it. Only a plan's is longer."""
        return self._render(html=False, fully=True)

    def _render(self, *, html: bool, fully: bool = False) -> str:
        from colgame.report.notebook import render

        return render(self, html=html, fully=fully)

    def _repr_html_(self) -> str:
        return self._render(html=True)

    def __str__(self) -> str:
        return self._render(html=False)
