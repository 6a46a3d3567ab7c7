"""A result, with the questions that it answers. Each loads its code when it is first asked."""

import warnings
from collections.abc import Mapping, Sequence
from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from nocurl_core.spec.result import ResultData

if TYPE_CHECKING:
    import polars

    from nocurl_core.model.effects import Effect
    from nocurl_core.spec.answers import Explanation


class Result(ResultData):
    """A DAG over a table's columns."""

    def effect(
        self, source: str, target: str, *, contrast: Sequence[Any] | None = None, data: Any = None
    ) -> "Effect":
        """The total effect on `target` of one unit more of `source`, with its 95% interval.

        `contrast` names two values or levels to compare instead: from, and to. With `data`, which
        is anything that `learn_dag` reads, the effect is estimated doubly robustly from its rows.
        """
        from nocurl_core.model.effects import total_effect

        return total_effect(self, source, target, contrast, data)

    def what_if(self, rows: Any, changes: Mapping[str, Any]) -> "polars.DataFrame":
        """The same rows, had the columns in `changes` been set. Each row keeps its own noise.

        A reason for doubt, such as a value far outside what was seen, is given as a warning.
        """
        from nocurl_core.model.what_if import what_if

        found = what_if(self, rows, changes)
        for note in found.notes:
            warnings.warn(note.message, stacklevel=2)
        return found.frame

    def drivers(self, target: str) -> "list[Effect]":
        """The total effects on `target`, the most important first."""
        from nocurl_core.model.effects import rank_drivers

        return rank_drivers(self, target)

    def consequences(self, source: str) -> "list[Effect]":
        """The total effects of `source`, the most important first."""
        from nocurl_core.model.effects import rank_consequences

        return rank_consequences(self, source)

    def explain(self, rows: Any, target: str | None = None) -> "Explanation":
        """The columns whose own equation changed in `rows`, ahead of those that merely followed.

        `rows` is anything that `learn_dag` reads: one row or many. With a `target`, each column
        also gets its part of the target's shift.
        """
        from nocurl_core.model.explain import explain

        return explain(self, rows, target)

    def lagged_table(
        self, rows: Any, *, adjusted: bool = False, library: Literal["polars", "pandas"] = "polars"
    ) -> Any:
        """`rows` as a dataframe with one column for each node, for tools that take the graph.

        Rows with too short a past are left out. `adjusted` takes what the unit, the cycles and the
        trend add out of each number, since the graph has no nodes for those.
        """
        from nocurl_core.data.context.frame import node_columns

        return import_module(library).DataFrame(node_columns(self, rows, adjusted))

    def export(self, format: str) -> str:
        """The text of a file: json, csv, node-link, gml, graphml, dot, dagitty, tetrad or svg."""
        from nocurl_core.formats import render

        return render(self, format)

    def _repr_svg_(self) -> str:
        return self.export("svg")

    def _repr_html_(self) -> str:
        """The drawing, scaled to the notebook, with what a reader must not miss."""
        from nocurl_core.formats.remarks import remarks

        svg = self.export("svg").replace("<svg", '<svg style="max-width:100%;height:auto"', 1)
        sections = remarks(self) | {"Notes": [note.message for note in self.notes]}
        lists = [
            f"<p>{heading}</p><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"
            for heading, lines in sections.items()
            if lines
        ]
        return f"<div>{svg}{''.join(lists)}</div>"
