"""Results as text for people. Names from the data are shown, never interpreted."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn

from rich.cells import cell_len

from nocurl_core.formats.remarks import remarks
from nocurl_core.formats.spelling import printable
from nocurl_core.model.effects import Effect
from nocurl_core.result import Result
from nocurl_core.spec.answers import Explanation
from nocurl_core.spec.given import Check
from nocurl_core.spec.notes import Note
from nocurl_core.spec.result import Edge

if TYPE_CHECKING:
    from nocurl_core.tables.info import TableInfo

_MOST_LEVELS = 6
_MOST_UNCHANGED = 5
_WIDEST_COLUMN = 48


def say(message: str) -> None:
    """Write a line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def fail(message: str, exit_code: int) -> NoReturn:
    """End with one message."""
    say(f"Error: {' '.join(message.splitlines())}")
    sys.exit(exit_code)


def say_notes(notes: Iterable[Note]) -> None:
    """Tell what was done to the data."""
    for note in notes:
        say(f"Note: {note.message}")


def graph_table(result: Result) -> str:
    """The edges, causes first."""
    place = {node: position for position, node in enumerate(result.order)}
    edges = sorted(result.edges, key=lambda edge: (place[edge.source], place[edge.target]))
    sections = [
        [result.summary()],
        _table(
            {
                "cause": [edge.source for edge in edges],
                "": ["->" if edge.oriented else "--" for edge in edges],
                "effect": [edge.target for edge in edges],
                ">weight": [_weight(edge) for edge in edges],
                ">mean slope": [_number(edge.slope) for edge in edges],
                ">strength": [f"{edge.strength:.2f}" for edge in edges],
                ">confidence": [_share(edge.confidence) for edge in edges],
                ">direction": [_share(edge.direction_confidence) for edge in edges],
                "95% interval": [_interval(edge.weight_interval) for edge in edges],
                "knowledge": [
                    "required" if edge.imposed and not result.check else "" for edge in edges
                ],
            }
        ),
    ]
    if not all(edge.oriented for edge in edges):
        sections.append(["-- marks an open direction: the reverse fits the data equally well."])
    if absent := result.absent_edges:
        pairs = [f"  {e.source} -- {e.target} ({_share(e.confidence)})" for e in absent]
        sections.append(["Often joined in resamples, but not in this graph:", *pairs])
    if unconnected := result.unconnected:
        sections.append([f"Unconnected: {', '.join(unconnected)}"])
    for heading, lines in remarks(result).items():
        sections.append([f"{heading}:", *(f"  {line}" for line in lines)])
    return _text(sections)


def effect_report(effect: Effect) -> str:
    """One effect, its alternatives, and the paths that carry it."""
    paths = {
        ">effect": [_number(path.effect) for path in effect.paths],
        "main paths": [" -> ".join(path.nodes) for path in effect.paths],
    }
    ways = {
        ">effect": [_number(each.effect) for each in effect.alternatives],
        "95% interval": [_interval(each.interval) for each in effect.alternatives],
        "if": [", ".join(map(" -> ".join, each.required)) for each in effect.alternatives],
    }
    levels = {
        "level": list(effect.by_level or ()),
        ">change in its chance": [_number(change) for change in (effect.by_level or {}).values()],
    }
    return _text([[effect.statement], _table(levels), _table(ways), _table(paths)])


def ranking_table(effects: Sequence[Effect], when_empty: str) -> str:
    """Effects that share a source or a target, in the order given."""
    table = {
        "cause": [effect.source for effect in effects],
        "change": [_change(effect) for effect in effects],
        "outcome": [e.target if e.level is None else f"{e.target} = {e.level}" for e in effects],
        ">importance": [f"{each.importance:.2f}" if each.paths else "?" for each in effects],
        ">total effect": [_number(each.effect) for each in effects],
        "95% interval": [_interval(effect.interval) for effect in effects],
        "caveat": [_caveat(effect) for effect in effects],
    }
    return _text([_table(table) or [when_empty]])


def explanation_report(found: Explanation) -> str:
    """Every column that changed, and the next few."""
    causes = found.causes[: len(found.changed) + _MOST_UNCHANGED]
    table = {
        "column": [cause.column for cause in causes],
        "changed": [(cause.change or "no").replace("_", " ") for cause in causes],
        ">score": [f"{cause.score:.2f}" for cause in causes],
        ">contribution": [_number(cause.contribution) for cause in causes],
    }
    rest = len(found.causes) - len(causes)
    return _text([[found.statement], _table(table) + ([f"and {rest:,} more"] if rest else [])])


def check_report(check: Check) -> str:
    """The verdict, and every edge that it rests on."""
    edges = [*check.missing, *check.unsupported]
    table = {
        "edge is": ["missing"] * len(check.missing) + ["unsupported"] * len(check.unsupported),
        "cause": [cause for cause, _ in edges],
        "effect": [effect for _, effect in edges],
    }
    return _text([[check.statement], _table(table)])


def columns_table(info: "TableInfo") -> str:
    """How each column of a file was read."""
    columns = info.columns
    heading = [f"{info.rows:,} rows and {len(columns):,} columns, read as {info.format}"]
    if info.sheets:
        heading.append(f"Sheets: {', '.join(info.sheets)}")
    table = {
        "column": [column.name for column in columns],
        "type": [column.type for column in columns],
        ">missing": [f"{column.missing:,}" for column in columns],
        "used": ["yes" if column.used else "no" for column in columns],
        "detail": [column.reason or _levels(column.levels or []) for column in columns],
    }
    return _text([heading, _table(table)])


def _text(sections: list[list[str]]) -> str:
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines) + "\n"


def _table(columns: dict[str, list[str]]) -> list[str]:
    """Align the columns that have content; a title that starts with > aligns to the right.

    Rich's tables would cut or fold names to fit, and take seconds over thousands of edges.
    """
    aligned = []
    for title, cells in columns.items():
        if any(cells):
            texts = [title.removeprefix(">"), *map(printable, cells)]
            width = min(max(map(cell_len, texts)), _WIDEST_COLUMN)
            padded = [(text, " " * (width - cell_len(text))) for text in texts]
            aligned.append([gap + text if title[:1] == ">" else text + gap for text, gap in padded])
    return ["  ".join(row).rstrip() for row in zip(*aligned, strict=True)]


def _weight(edge: Edge) -> str:
    if edge.weight is not None:
        return _number(edge.weight)
    if edge.slope is None:
        return "by level"
    return "interaction" if edge.interacts_with else "curve"


def _change(effect: Effect) -> str:
    ends = effect.contrast or ()
    return " to ".join(end if isinstance(end, str) else _number(end) for end in ends) or "+1"


def _caveat(effect: Effect) -> str:
    caveats = {
        "only if an open direction is reversed": not effect.paths,
        "depends on an open direction": bool(effect.paths and effect.open_edge),
        "confounded by a hidden cause": bool(effect.hidden_causes),
        "average over a curve": effect.approximate,
        "involves a category: run the job again": effect.effect is None,
    }
    return "; ".join(caveat for caveat, applies in caveats.items() if applies)


def _levels(levels: Sequence[str]) -> str:
    more = f", and {len(levels) - _MOST_LEVELS} more" if len(levels) > _MOST_LEVELS else ""
    return ", ".join(levels[:_MOST_LEVELS]) + more


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}"


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def _interval(ends: tuple[float, float] | None) -> str:
    return "" if ends is None else f"{ends[0]:.3g} to {ends[1]:.3g}"
