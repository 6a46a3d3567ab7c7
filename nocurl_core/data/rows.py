"""A table's rows as blocks with one line a node, and which nodes were set by force in each."""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.errors import ParameterError, suggest
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Context
from nocurl_core.spec.notes import Note
from nocurl_core.spec.params import Interventions, Params
from nocurl_core.spec.schema import Column, Kind
from nocurl_core.tables.table import Chunk, Table, Variable


class Block(NamedTuple):
    """values: (nodes, rows). numbers: each row's number. conditions: as in `Chunk`."""

    values: Floats
    numbers: Ints
    conditions: Ints

    def take(self, rows: Ints) -> "Block":
        return Block(self.values[:, rows], self.numbers[rows], self.conditions[rows])

    def without_blank_rows(self) -> "Block":
        return self.take(np.flatnonzero(~np.isnan(self.values).all(axis=0)))


class Stratum(NamedTuple):
    """Units, or times, and the `nodes` that never change within one.

    codes: by a row's number, which it belongs to. levels: (features, units or times), their means.
    is_ordered: each follows the one before.
    """

    nodes: Ints
    codes: Ints
    levels: Floats
    is_ordered: bool


class Background(Protocol):
    """What every equation may use but is no node, such as a unit's level or a trend."""

    @property
    def is_fixed(self) -> Bools:
        """The columns that the unit or the time fixes, so that no other column causes them."""
        ...

    def strata(self, basis: Basis) -> list[Stratum]:
        """The fixed columns of which the background leaves nothing, and what it took out."""
        ...

    def remover(self, basis: Basis) -> Callable[[Block], Floats]:
        """Fit the background to the features of `basis`, in order to subtract it."""
        ...

    def notes(self, basis: Basis) -> list[Note]:
        """On the columns that it explains entirely."""
        ...

    def share(self, basis: Basis) -> float:
        """How many independent rows each row is then worth."""
        ...


class Dependence(NamedTuple):
    """How rows depend on each other.

    clusters: by a row's number, its unit or run of time. Rows of different ones are independent.
    usual: (nodes, rows of the sample), what their units and times add to them, on their scales.
    """

    context: Context | None = None
    clusters: Ints | None = None
    usual: Floats | None = None


class Rows(NamedTuple):
    """`blocks` starts a pass. forced: (conditions + 1, nodes); the last line is for no label.

    With `lags`, the columns of the present are followed by their copies at each lag.
    """

    columns: list[Column]
    blocks: Callable[[], Iterator[Block]]
    forced: Bools
    lags: int = 0
    background: Background | None = None
    dependence: Dependence = Dependence()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def expansion(self, basis: Basis) -> Callable[[Block], Floats]:
        """Makes a block's features, less its background."""
        if self.background:
            return self.background.remover(basis)
        return lambda block: basis.expand(block.values)


def block_size(nodes: int) -> int:
    """Few enough rows to stay in the processor's cache, and enough for BLAS to be quick."""
    return max(100_000 // nodes, 2048)


def conditions_of(chunk: Chunk) -> Ints:
    return np.broadcast_to(-1, len(chunk.values)) if chunk.conditions is None else chunk.conditions


def table_rows(table: Table, params: Params) -> Rows:
    size = block_size(len(table.variables))

    def blocks() -> Iterator[Block]:
        first = 0
        for chunk in table.chunks():
            conditions = conditions_of(chunk)
            for low in range(0, len(chunk.values), size):
                values = chunk.values[low : low + size].T
                index = np.arange(first, first + values.shape[1])
                yield Block(values, index, conditions[low : low + size])
                first += len(index)

    columns = [_as_read(variable, params.categorical or ()) for variable in table.variables]
    return Rows(columns, blocks, _forced(table, params.interventions))


def _as_read(variable: Variable, categorical: Container[str]) -> Column:
    if variable.levels is None:
        return Column(name=variable.name)
    kind: Kind = (
        "ordinal" if variable.is_ordered and variable.name not in categorical else "category"
    )
    kind = "yes_no" if len(variable.levels) == 2 else kind
    return Column(name=variable.name, kind=kind, levels=variable.levels)


def _forced(table: Table, interventions: Interventions | None) -> Bools:
    nodes = {variable.name: node for node, variable in enumerate(table.variables)}
    forced = np.zeros((len(table.conditions) + 1, len(nodes)), bool)
    for label, targets in interventions.targets.items() if interventions else ():
        if label not in table.conditions:
            hint = suggest(label, table.conditions)
            raise ParameterError(f"interventions: no row has the label {label!r}.{hint}")
        for target in targets:
            if target not in nodes:
                hint = suggest(target, nodes)
                raise ParameterError(f"interventions: {target!r} is not a column in use.{hint}")
            forced[table.conditions.index(label), nodes[target]] = True
    return forced
