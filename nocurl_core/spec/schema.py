"""What each column was taken to be. It is decided once, and every later stage reads it."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Kind = Literal["number", "count", "mostly_zero", "ordinal", "yes_no", "category"]
Role = Literal["measured", "constant", "empty", "formula", "indicator", "setting"]


def optional(description: str) -> Any:
    """A field that the JSON carries only when it has a value."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class LogScale(BaseModel, frozen=True):
    """The column acts through the logarithm of its distance from `origin`."""

    origin: float
    edge: float = Field(
        description="The value seen nearest to the origin. Past it the scale goes on straight."
    )


class Formula(BaseModel, frozen=True):
    """constant + Σ input · number for a sum; constant · Π input ^ number for a product."""

    form: Literal["sum", "product"]
    inputs: dict[str, float]
    constant: float


class Column(BaseModel, frozen=True):
    """A node's column. A lagged copy has that of the present, under its own name."""

    name: str
    kind: Kind = "number"
    role: Role = Field(
        "measured",
        description="constant, empty: left unconnected. formula: computed from other columns. "
        "indicator: one of a one-hot set, which acts as one category. "
        "setting: chosen in a designed experiment.",
    )
    scale: LogScale | None = optional("Absent if the column acts on its own scale.")
    levels: tuple[str, ...] | None = optional("Of a yes/no column, ordered levels or a category.")
    values: tuple[float, ...] | None = optional("The levels as numbers, if the table has them so.")
    formula: Formula | None = optional("How a formula is computed.")
    one_hot: str | None = optional("The name of the set that an indicator belongs to.")

    @property
    def codes(self) -> tuple[float, ...]:
        """What stands for each level in a row of numbers."""
        return self.values or tuple(map(float, range(len(self.levels or ()))))

    @property
    def is_unused(self) -> bool:
        return self.role in ("constant", "empty")
