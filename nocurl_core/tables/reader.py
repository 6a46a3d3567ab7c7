"""The one reader: any table in, named variables and chunks of numbers out."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from nocurl_core.errors import DataError, ParameterError
from nocurl_core.limits import Limits
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.notes import Note
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables import documents, labels, memory
from nocurl_core.tables.cells import is_number
from nocurl_core.tables.keys.candidates import Candidates
from nocurl_core.tables.keys.choice import Choice, choose
from nocurl_core.tables.keys.reader import as_keys, on_rivals, read_keys
from nocurl_core.tables.keys.request import KeyRequest
from nocurl_core.tables.kinds import NUMBER, classify
from nocurl_core.tables.selection import Selection
from nocurl_core.tables.source import Batch, Source, check_unique, draining, read_ahead, shorten
from nocurl_core.tables.table import Chunk, Keys, Table, Variable

if TYPE_CHECKING:
    from nocurl_core.tables.numbers import NumberReader

OnRead = Callable[[float], None] | None

_DEFAULT_LIMITS = Limits()
# A table from which columns are picked may have this many times as many as can be used.
_MOST_OFFERED = 10


def open_table(
    data: Any,
    options: ReadOptions,
    *,
    limits: Limits | None = None,
    condition_column: str | None = None,
    on_read: OnRead = None,
) -> Table:
    """Open an array, a frame, rows, records or a file, and decide what each column is.

    Given a run's `Params` as its options, it also chooses the unit and the time.

    on_read: called after each batch of any pass over a large table, the passes made here
        included, with the fraction of that pass that is done. It may raise to stop the read.
    """
    return OpenTable(data, options, limits, condition_column, on_read=on_read)


def open_source(
    data: Any, options: ReadOptions, limits: Limits, labelled: list[str], request: KeyRequest
) -> Source:
    """The table before its columns are judged. Those named in `labelled` stay as written."""
    if options.columns is not None or options.exclude:
        limits = limits.model_copy(update={"max_columns": _MOST_OFFERED * limits.max_columns})
    if isinstance(data, np.ndarray):
        return memory.from_array(data, limits)
    if isinstance(data, str | os.PathLike):
        from nocurl_core.tables.files import from_path

        return from_path(Path(data), options, limits, labelled)
    if isinstance(data, list | tuple | Mapping):
        return documents.from_value(data, limits, "rows")
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(data).__mro__}
    if ("pandas", "DataFrame") in classes:
        return memory.from_pandas(data, limits, request)
    if classes & {("polars", "DataFrame"), ("polars", "LazyFrame")}:
        from nocurl_core.tables.frames import from_polars

        return from_polars(data, limits)
    if hasattr(data, "__arrow_c_stream__"):
        from nocurl_core.tables.arrow import from_stream

        return from_stream(data, limits)
    if hasattr(data, "__array__"):
        return memory.from_array(np.asarray(data), limits)
    raise DataError(f"A {type(data).__name__} is not a table. Pass an array, a frame or a path.")


class OpenTable:
    """A `Table`. With `every_column`, columns that the options leave out are classified too."""

    def __init__(
        self,
        data: Any,
        options: ReadOptions,
        limits: Limits | None,
        condition_column: str | None = None,
        every_column: bool = False,
        on_read: OnRead = None,
    ) -> None:
        limits = limits or _DEFAULT_LIMITS
        labelled = [*(options.categorical or []), *filter(None, [condition_column])]
        request = KeyRequest.of(options)
        self.source = source = open_source(data, options, limits, labelled, request)
        self._options = options
        self._on_read = on_read or (lambda fraction: None)
        if options.sheet is not None and not source.sheets:
            raise ParameterError("sheet is set, but the table is not a workbook. Remove it.")
        if not source.names:
            raise DataError("The table has no columns.")
        self.names = names = [name or f"Unnamed: {at}" for at, name in enumerate(source.names)]
        check_unique(names)
        selection = Selection(names, options, condition_column, request)
        self._condition = selection.condition
        wanted = range(len(names)) if every_column else selection.to_classify()

        self._read = wanted if source.is_columnar and wanted else None
        self._rest: Iterator[Batch] | None = source.batches(self._read)
        self._start = list(islice(self._rest, 2))
        if not self._start:
            raise DataError("The table has no rows.")
        self._rows: int | None = None
        self._is_small = len(self._start) == 1
        first = self._start[0]
        self.verdicts = classify(
            source, first, self._survey, wanted, selection.labels, self._condition, request.for_lags
        )
        self._codes: dict[int, Mapping[str, float]] = {}
        self._choice = self._choose_keys(selection, first)
        self.unit = [names[at] for at in self._choice.unit]
        self.time = [names[at] for at in self._choice.time.positions] if self._choice.time else []
        self._refuses_times = request.for_lags or request.time is not None
        self.reasons, self._notes = selection.leave_out(self.verdicts, self.unit + self.time)
        self._notes += on_rivals(self._choice, names)
        # A separator at the end of each line makes a column with no name and no values.
        self.padding = {at for at, verdict in self.verdicts.items() if verdict.kind == "padding"}

        skipped = self.reasons.keys() | self.padding
        self.positions = [at for at in range(len(names)) if at not in skipped]
        limits.check("max_columns", len(self.positions))
        levels = {at: verdict.levels for at, verdict in self.verdicts.items() if verdict.levels}
        self.variables = [
            Variable(names[at], levels[at].names, levels[at].is_ordered)
            if at in levels
            else Variable(names[at])
            for at in self.positions
        ]
        self.left_out = [names[at] for at in sorted(self.reasons.keys() - self.padding)]
        self._codes = {position: found.code_of for position, found in levels.items()}
        self.conditions = [] if self._condition is None else [*self._codes.get(self._condition, ())]

    def _choose_keys(self, selection: Selection, first: Batch) -> Choice:
        def numbers(batch: Batch, position: int) -> Floats:
            levels = verdicts.get(position, NUMBER).levels
            if levels:
                return labels.codes(batch, position, levels.code_of)
            return self._values(batch, [position])[:, 0]

        verdicts = dict(self.verdicts)
        offered = selection.offered_as_keys(verdicts)
        if not (offered or selection.request.named):
            return Choice([], None, [])
        candidates = Candidates(
            self.source, self.names, verdicts, offered, first, self._is_small,
            self._options.date_order, self._survey, numbers,
        )  # fmt: skip
        choice = choose(candidates, selection.unit, selection.time, selection.request.for_lags)
        kept = selection.labels | (selection.named or set())
        self.verdicts |= as_keys(choice, candidates, bool(selection.unit), kept)
        return choice

    def keys(self, batches: int | None = None) -> Keys:
        if self._rows is not None and batches is None and not (self.unit or self.time):
            return Keys(self._rows, None, [], None, in_seconds=False)
        refuse = self._refuse if self._refuses_times else None
        return read_keys(self._choice, islice(self._each_batch(), batches), refuse)

    def _each_batch(self) -> Iterator[Batch]:
        for batch in self._batches():
            yield batch
            if not self._is_small:
                self._on_read(batch.fraction)

    @property
    def notes(self) -> list[Note]:
        return [*self.source.notes.values(), *self._notes]

    def chunks(self) -> Iterator[Chunk]:
        if self._is_small:
            yield from (chunk for _, chunk in self.batches_and_chunks())
            return
        made = ((chunk, batch.fraction) for batch, chunk in self.batches_and_chunks())
        for chunk, fraction in read_ahead(made):
            yield chunk
            self._on_read(fraction)

    def batches_and_chunks(self) -> Iterator[tuple[Batch, Chunk]]:
        above = 0
        for batch in self._batches():
            yield batch, self._chunk(batch, above)
            above += len(batch)
        self._rows = above

    def _batches(self) -> Iterator[Batch]:
        if self._is_small:
            return iter(self._start)
        if self._rest is None:
            return self.source.batches(self._read)
        # The first pass goes on from the batches that were read to open the table.
        batches, self._rest = chain(draining(self._start), self._rest), None
        return batches

    def _survey(self, positions: list[int]) -> Iterator[Batch]:
        if self._is_small:
            yield from self._start
            return
        for batch in self.source.batches(positions):
            yield batch
            self._on_read(batch.fraction)

    @cached_property
    def _number_reader(self) -> "NumberReader":
        from nocurl_core.tables.numbers import NumberReader

        return NumberReader(self.source, self._options.decimal)

    def _chunk(self, batch: Batch, above: int) -> Chunk:
        values = self._values(batch, self.positions)
        if np.isinf(values).any():
            row, index = np.argwhere(np.isinf(values))[0]
            self._refuse(batch, above, row, self.positions[index], "a finite number")
        conditions = None
        if self._condition is not None:
            codes = labels.codes(batch, self._condition, self._codes.get(self._condition, {}))
            conditions = np.nan_to_num(codes, nan=-1).astype(np.int64)
        return Chunk(values, conditions)

    def _values(self, batch: Batch, positions: list[int]) -> Floats:
        if not self._codes and list(batch.slots) == positions:
            values = batch.numbers
            return values if values.flags.forc else np.array(values, order="K")
        values = np.empty((len(batch), len(positions)), order="F")
        written = {}
        for index, position in enumerate(positions):
            if position in self._codes:
                values[:, index] = labels.codes(batch, position, self._codes[position])
            elif position in batch.texts:
                written[index] = position
            else:
                values[:, index] = batch.column(position)
        if written:
            texts = {position: batch.texts[position] for position in written.values()}
            values[:, list(written)] = self._number_reader.read(texts)
        return values

    def _refuse(self, batch: Batch, above: int, row: int, position: int, what: str) -> NoReturn:
        column = batch.texts[position] if position in batch.texts else batch.column(position)
        value = str(column[int(row)])
        line = "" if batch.lines is None else f" (line {batch.lines[row]})"
        remedy = "leave the column out with exclude"
        if what != "a time" and position in batch.texts:
            is_marked = is_number(value.strip()) and ("," in value or "." in value)
            remedy = "set decimal" if is_marked else f"{remedy}, or name it in categorical"
        raise DataError(
            f"Column {self.names[position]!r} has {shorten(value)} in row {above + row + 1}{line}, "
            f"which is not {what}. Correct or clear that cell, or {remedy}."
        )
