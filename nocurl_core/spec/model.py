"""The fitted model as plain data. It holds no rows; `model.equations` turns it into objects.

Arrays are packed, so that a result with thousands of columns stays small and quick to make.
"""

from base64 import b64decode, b64encode
from math import ceil, prod
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Array(BaseModel, frozen=True):
    """Little-endian numbers, last index fastest, in Base64."""

    type: Literal["f8", "f4", "i4"]
    shape: tuple[int, ...]
    data: str = Field(repr=False)

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if len(self.data) != 4 * ceil(prod(self.shape) * int(self.type[1]) / 3):
            raise ValueError("the data does not fill the shape")
        return self

    @classmethod
    def of(cls, array: "NDArray[Any]", type: Literal["f8", "f4", "i4"] = "f8") -> Self:
        data = b64encode(array.astype(f"<{type}", copy=False).tobytes()).decode()
        return cls(type=type, shape=array.shape, data=data)

    def unpacked(self) -> "NDArray[Any]":
        """With 64 bits a number."""
        import numpy as np

        array = np.frombuffer(b64decode(self.data), f"<{self.type}").reshape(self.shape)
        return array.astype(f"{self.type[0]}8")


class FeatureData(BaseModel, frozen=True):
    """How values become features: lines, indicators of levels, splines and products."""

    centre: Array
    scale: Array
    splines: list[tuple[int, Array, Array]] = Field(description="A node, its grid and its table.")
    products: list[tuple[int, int, Array, Array]] = Field(description="Two nodes; their centres.")
    mean: Array
    deviation: Array


class MechanismData(BaseModel, frozen=True):
    """Each node's scores are its intercepts plus its coefficients times standardised features.

    A number has one score, on its scale. A discrete node has one for each level but the first.
    """

    begin: Array = Field(description="Where each node's entries in `features` start.")
    features: Array
    coefficients: Array = Field(description="By node, then by score, then by feature.")
    intercepts: Array
    spread: Array = Field(description="The standard deviation of each node's residual.")
    logistic: list[int] = Field(description="The nodes whose scores are log odds, not chances.")
    smearing: dict[int, float] = Field(
        description="On a log scale, the factor between the score's value and the mean."
    )
    widening: dict[int, float] = Field(
        description="Where noise grows with the score: by what share of its size for each unit."
    )
    tables: dict[int, tuple[Array, Array]] = Field(
        description="Combinations of the parents' levels, and the chances under each."
    )


class ProfileData(BaseModel, frozen=True):
    """How each node and its residual are distributed."""

    mean: Array
    deviation: Array
    levels: tuple[float, ...] = Field(description="The shares at which quantiles are taken.")
    quantiles: Array
    residual_quantiles: Array = Field(description="In units of the residual's spread.")
    kurtosis: Array
    autocorrelation: Array
    shares: dict[int, list[float]] = Field(description="Of the levels of each discrete node.")


class MomentData(BaseModel, frozen=True):
    """What lets an effect be adjusted for columns that have no edge."""

    covariance: Array = Field(
        description="The lower triangle, over the features and then the residuals of `nodes`."
    )
    nodes: list[int] = Field(description="Those whose residual is no sum of features.")
    rows: Array = Field(description="How many rows bear on each node's equation.")
    inflation: Array = Field(
        description="The lower triangle of the factors by which uneven or dependent noise raises "
        "the variance of a slope between two nodes."
    )
    hidden_weights: Array = Field(description="From features to a row's likeliest hidden causes.")
    hidden_spread: Array = Field(description="The covariance of the causes around that guess.")
    clusters: int | None = Field(description="How many groups of rows are independent.")


class Model(BaseModel, frozen=True):
    """One small mechanism for each node. Nodes are numbered as the result lists them."""

    features: FeatureData
    mechanisms: MechanismData
    profile: ProfileData
    moments: MomentData | None = Field(description="Null for a very wide table.")
