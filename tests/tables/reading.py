"""Read a whole table for a test."""

from typing import NamedTuple

import numpy as np

from nocurl_core.spec.params import Params
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.reader import open_table
from nocurl_core.tables.table import Table


class Read(NamedTuple):
    table: Table
    chunks: list

    @property
    def names(self):
        return [variable.name for variable in self.table.variables]

    @property
    def levels(self):
        return {v.name: v.levels for v in self.table.variables if v.levels is not None}

    @property
    def values(self):
        return np.concatenate([chunk.values for chunk in self.chunks])

    @property
    def times(self):
        return self.table.keys().times

    @property
    def notes(self):
        return {note.code: note for note in self.table.notes}


def read(data, *, limits=None, condition_column=None, **options):
    table = open_table(
        data,
        (Params if options.keys() & {"unit", "time", "lags"} else ReadOptions)(**options),
        limits=limits,
        condition_column=condition_column,
    )
    return Read(table, list(table.chunks()))


def noise(rows=40, columns=3, seed=0):
    return np.random.default_rng(seed).normal(50, 20, (rows, columns)).round(2)


def lines(values, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in np.asarray(values).tolist())
