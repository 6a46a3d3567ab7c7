"""A result, with the questions that it answers. Each loads its code when it is first asked."""

from html import escape
from typing import TYPE_CHECKING

from nocurl_core.spec.result import ResultData

if TYPE_CHECKING:
    from nocurl_core.model.effects import Effect


class Result(ResultData):
    """A DAG over a table's columns."""

    def effect(self, source: str, target: str) -> "Effect":
        """The total effect on `target` of one unit more of `source`, in the data's units."""
        from nocurl_core.model.effects import total_effect

        return total_effect(self, source, target)

    def drivers(self, target: str) -> "list[Effect]":
        """The total effects on `target`, the most important first."""
        from nocurl_core.model.effects import rank_drivers

        return rank_drivers(self, target)

    def consequences(self, source: str) -> "list[Effect]":
        """The total effects of `source`, the most important first."""
        from nocurl_core.model.effects import rank_consequences

        return rank_consequences(self, source)

    def export(self, format: str) -> str:
        """The text of a file: json, csv, node-link, gml, graphml, dot, dagitty, tetrad or svg."""
        from nocurl_core.formats import render

        return render(self, format)

    def _repr_svg_(self) -> str:
        return self.export("svg")

    def _repr_html_(self) -> str:
        """The drawing, scaled to the notebook, with the notes that a reader must not miss."""
        svg = self.export("svg").replace("<svg", '<svg style="max-width:100%;height:auto"', 1)
        notes = "".join(f"<li>{escape(note.message)}</li>" for note in self.notes)
        return f"<div>{svg}<ul>{notes}</ul></div>"
