"""Whose rows they were, when they were taken, and what was allowed for because of it."""

from typing import Literal

from pydantic import BaseModel, Field

from nocurl_core.spec.schema import optional

Shape = Literal["trend", "daily", "weekend", "weekly", "yearly", "cycle"]
Allowance = Shape | Literal["unit_levels", "unit_patterns", "shared_shocks", "slow_disturbances"]


class Pattern(BaseModel, frozen=True):
    """Functions of time: waves that repeat every `length`, or smooth shapes across it."""

    shape: Shape
    origin: float
    length: float
    detail: int = Field(description="How many harmonics, or shapes of a trend.")


class Baseline(BaseModel):
    """What units, cycles and the trend add to each column, on its scale and around its mean."""

    columns: list[str]
    patterns: list[Pattern]
    coefficients: list[list[float]] = Field(
        description="For each column: a constant, then one for each function of the patterns."
    )
    levels: dict[str, list[float]] = Field(
        description="For each unit, one for each column. Of very many units only some are kept."
    )


class Context(BaseModel):
    """How the rows were taken to depend on each other."""

    unit: list[str] = Field(description="The columns that say whose row it is; empty for none.")
    time: list[str] = Field(description="The columns that say when; empty for none.")
    lags: int = Field(description="How many rows back the graph looks.")
    allowed_for: list[Allowance] = Field(description="What every equation uses, but is no node.")
    units: int | None = optional("How many units there were.")
    step: float | None = optional("The usual time between rows: seconds, or a counter's own units.")
    closed_days: list[int] | None = optional(
        "Weekdays without rows, which are no gap; 0 is Monday."
    )
    gap: float | None = optional("The number of steps that no lag reaches across.")
    constant_in_units: list[str] | None = optional(
        "Columns that never change within a unit. Their edges rest on one row for each unit."
    )
    baseline: Baseline | None = optional("What is usual for a unit and a time.")
