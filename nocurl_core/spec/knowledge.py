"""What the user knows about the graph before seeing the data."""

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

from nocurl_core.spec.tetrad_knowledge import read_knowledge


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
        return read_knowledge(value) if isinstance(value, str) else value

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
