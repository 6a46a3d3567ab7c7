"""What the user knows about the graph before seeing the data."""

import re
from collections import defaultdict
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    NonNegativeInt,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect")
_WORD = re.compile(r'"([^"]+)"(?!\S)|(\S+)')
_TIER_NUMBER = re.compile(r"([0-9]{1,9})(\*?)")


class Knowledge(BaseModel):
    """Hard constraints on the graph. In a name, * stands for any run of characters."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    forbidden: list[tuple[str, str]] = Field(
        [], description="Edges, as [cause, effect], that must be absent."
    )
    required: list[tuple[str, str]] = Field(
        [], description="Edges, as [cause, effect], that must be present."
    )
    tiers: list[list[str]] = Field(
        [], description="Groups of names, earliest first. No edge leads to an earlier tier."
    )
    closed_tiers: list[NonNegativeInt] = Field(
        [], description="Positions, from 0, of the tiers that have no edges inside them."
    )

    @model_validator(mode="before")
    @classmethod
    def _accept_tetrad_text(cls, value: Any) -> Any:
        return _read_tetrad(value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_closed_tiers(self) -> Self:
        if max(self.closed_tiers, default=-1) >= len(self.tiers):
            raise ValueError(
                f"closed_tiers holds {max(self.closed_tiers)}, but there are "
                f"{len(self.tiers)} tiers, counted from 0"
            )
        return self

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        text = {
            "type": "string",
            "description": "The text of a Tetrad knowledge file.",
            "examples": ["/knowledge\naddtemporal\n1* age sex\n2 income\n"],
        }
        return {"anyOf": [handler(schema), text]}


def _read_tetrad(text: str) -> dict[str, Any]:
    lines = [
        (number, line.strip())
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
        if line.strip() and not line.lstrip().startswith("//")
    ]
    if not lines or lines[0][1].lower() != "/knowledge":
        raise ValueError(
            "give an object with forbidden, required or tiers, or the text (not the name) of a "
            "Tetrad knowledge file, whose first line is /knowledge"
        )

    section = None
    tiers: dict[int, list[str]] = defaultdict(list)
    closed: set[int] = set()
    edges: dict[str, list[list[str]]] = defaultdict(list)
    for number, line in lines[1:]:
        words = [quoted or bare for quoted, bare in _WORD.findall(line)]
        problem = f"line {number} of the Tetrad text, {line[:60]!r},"
        if line.lower() in _SECTIONS:
            section = line.lower()
        elif section is None:
            raise ValueError(f"{problem} must be one of {', '.join(_SECTIONS)}")
        elif section == "addtemporal":
            tier = _TIER_NUMBER.fullmatch(words[0])
            if tier is None:
                raise ValueError(f"{problem} must start with a tier's number, such as 1 or 1*")
            tiers[int(tier[1])] += words[1:]
            if tier[2]:
                closed.add(int(tier[1]))
        elif len(words) == 2:
            edges[section].append(words)
        else:
            raise ValueError(
                f"{problem} must hold a cause and an effect; put names with spaces in double quotes"
            )

    numbers = sorted(tiers)
    return {
        "forbidden": edges["forbiddirect"],
        "required": edges["requiredirect"],
        "tiers": [tiers[number] for number in numbers],
        "closed_tiers": [position for position, number in enumerate(numbers) if number in closed],
    }
