import pytest

from nocurl_core.spec.notes import Note
from tests.faces.graphs import edge, graph


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_the_frame_has_only_the_columns_in_use(library):
    plain = ["source", "target", "weight", "strength", "oriented"]
    assert list(graph([], loose="ab").to_frame(library).columns) == plain
    edges = [edge("a", "b", None), edge("b", "c", 2.0, confidence=0.9, weight_interval=(1, 3))]
    frame = graph(edges).to_frame(library)
    assert list(frame.columns) == [*plain, "confidence", "weight_low", "weight_high", "sign"]
    assert (frame["target"][1], frame["weight"][1], frame["weight_high"][1]) == ("c", 2.0, 3.0)


def test_a_large_result_prints_briefly():
    edges = [edge("hub", f"v{n}", strength=n / 1000, oriented=n < 999) for n in range(1000)]
    result = graph(edges, notes=[Note(code="few_rows", message="Rows are few.")])
    assert repr(result) == (
        "<Result: 1,001 variables, 1,000 edges (1 of open direction), from 100 rows>"
    )
    lines = str(result).splitlines()
    assert lines[1] == "  hub — v999 (weight 1, strength 1.00)"
    assert lines[-2:] == ["  and 980 weaker edges", "Note: Rows are few."]


def test_a_notebook_gets_the_drawing_and_the_notes():
    result = graph([edge("rain", "wet")], notes=[Note(code="id", message="<b>x</b> is left out.")])
    assert ">rain<" in result._repr_html_() and "&lt;b&gt;x&lt;/b&gt; is" in result._repr_html_()
    assert result._repr_svg_().startswith("<svg") and ">rain<" in result._repr_svg_()
