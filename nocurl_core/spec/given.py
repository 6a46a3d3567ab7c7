"""A graph that the user gives in place of a search, and what the data says of it."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import from_json

from nocurl_core.errors import ParameterError

Pairs = list[tuple[str, str]]


def is_file_name(text: str) -> bool:
    """The text of every graph file has a line break or an opening bracket, and a name has none."""
    return not ("\n" in text or "{" in text or text.lstrip().startswith(("[", "<")))


def _as_pairs(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Text is never a file's name here, so a service opens no file that a request names."""
    if isinstance(value, str):
        from nocurl_core.spec.graph_files import read_graph

        value = from_json(value) if value.lstrip().startswith("[") else read_graph(value)
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("give edges as [[cause, effect], …], by name, or a graph file") from None


GivenGraph = Annotated[Pairs, WrapValidator(_as_pairs, json_schema_input_type=Pairs | str)]


def with_graph_file_read(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters, with the text of the file that `graph` names in place of its name."""
    name = params.get("graph")
    if not (isinstance(name, PathLike) or (isinstance(name, str) and is_file_name(name))):
        return params
    try:
        return params | {"graph": Path(name).expanduser().read_text(encoding="utf-8-sig")}
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ParameterError(f"graph: cannot read {str(name)[:300]!r}: {reason}.") from None


class Check(BaseModel):
    """Whether the data agrees with the given graph. Edges are [cause, effect], worst first."""

    consistent: bool = Field(
        description="False if an edge is missing, or is shown to carry next to nothing."
    )
    missing: list[list[str]] = Field(description="Edges that the data calls for.")
    unsupported: list[list[str]] = Field(description="Edges of which the data shows no sign.")
    statement: str
