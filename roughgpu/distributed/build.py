"""Fits and encodes a table on Dask's workers, from a Dask frame, or from Parquet files."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from roughgpu.backends.config import get_config
from roughgpu.columns.domain import ColumnReading
from roughgpu.columns.missing_marks import check_marks
from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.distributed.identifiers import why_by_summary, why_on_workers
from roughgpu.distributed.parts import Part, Profile
from roughgpu.distributed.ranges import by_ranges
from roughgpu.distributed.table import ShardedTable
from roughgpu.distributed.tasks import Executor, Remote, compute, persist
from roughgpu.distributed.unify_domains import (
    Agreed,
    by_classes,
    by_summary,
    has_rare_class,
    summaries,
)
from roughgpu.encoding import roles
from roughgpu.encoding.joint import has_joint_steps
from roughgpu.encoding.missing.dropping import GAPS, NO_CLASS, DropReason
from roughgpu.encoding.notes import identifier_notes
from roughgpu.encoding.table_encoder import FittedTable, fitted_encoder
from roughgpu.errors import InputError
from roughgpu.readers.frames import frame_source
from roughgpu.utils import limits, progress

SENT_VALUES = 1_000_000
"""Up to so many in all parts, a column's values are sent to the client."""


def from_dask(frame: Any, decision: str | int | None, options: Options) -> FittedTable:
    if not (hasattr(frame, "to_delayed") and hasattr(frame, "columns")):
        raise InputError(f"from_dask takes a Dask DataFrame, not a {type(frame).__name__}.")
    raw = {f"partition {n}": partition for n, partition in enumerate(frame.to_delayed())}
    return _Builder([*map(str, frame.columns)], decision, options).table(raw, frame_source)


def from_parquet(path: str, decision: str | int | None, options: Options) -> FittedTable:
    """From a file or a folder, which the workers must see under the same path."""
    from roughgpu.distributed.parquet import piece_source, pieces

    names, raw = pieces(os.path.abspath(os.path.expanduser(path)))
    return _Builder(names, decision, options).table(raw, piece_source)


class _Builder:
    """Takes the parts of one table through the steps of fitting, as if it were in one piece."""

    _parts: list[Remote]
    _profiles: list[dict[str, Profile]]

    def __init__(self, names: Sequence[str], decision: str | int | None, options: Options) -> None:
        self._executor, self._names = Executor.current(get_config()), names
        self._source = source = Source(names, 0, [].__getitem__)
        self._options = options = roles.resolved(source, options)
        if not isinstance(options.weights, str | None):
            raise InputError("The weights of a sharded table are one of its columns. Name it.")
        if has_joint_steps(options):
            raise InputError(
                "discernibility, fill_by_class and fill_closest need the table in one piece, and "
                "this one is in shards. Use discretize='mdl' (--discretize) or on_missing='fill' "
                "(--on-missing), or take the cuts of a sample as cuts= (--cuts)."
            )
        self._roles = roles.assign(source, decision, options)
        self._decision = None if (j := self._roles.decision) is None else names[j]
        self._attributes = [names[j] for j in self._roles.attributes]
        self._readings = {reading.name: reading for reading in self._roles.unencoded.values()}

    @property
    def _in_use(self) -> list[str]:
        return self._attributes if self._decision is None else [self._decision, *self._attributes]

    def table(self, raw: dict[str, Remote], source_of: Callable[[Any], Source]) -> FittedTable:
        executor, options, decision = self._executor, self._options, self._decision
        progress.report("Reading the shards")
        names: Any = {"decision": decision, "attributes": self._attributes}
        read = partial(Part.read, source_of=source_of, options=options, **names)
        tasks = [executor.call(partial(read, label=label), rows) for label, rows in raw.items()]
        self._parts = persist(tasks)
        sizes = self._ask(Part.sizes)
        lengths = [length for length, _ in sizes]
        self._parts = list(itertools.compress(self._parts, lengths))
        first_rows = list(itertools.accumulate(filter(None, lengths), initial=0))
        n_rows, weight = _totals(sizes)
        check_marks(options.missing, self._names, lambda m: any(self._ask(Part.holds, text=m)))
        self._profiles = self._ask(Part.profiles)
        dropped, n_left = list[str](), n_rows
        if options.missing_class == "drop" and decision is not None:
            dropped += self._drop_gaps([decision], NO_CLASS)
        self._set_identifiers_aside()
        if options.on_missing == "drop":
            dropped += self._drop_gaps(self._in_use, GAPS)
        if dropped:
            _, weight = _totals(self._ask(Part.sizes))
            n_left = sum(self._ask(Part.n_counting))

        columns = self._agreed(self._in_use, decision, options)
        domains = {
            name: columns[name].domain for name in (*self._attributes, decision) if name is not None
        }
        widths = tuple(len(domains[name].values) for name in self._attributes)
        n_classes = 1 if decision is None else len(domains[decision].values)

        def shard(n: int, part: Remote) -> Remote:
            coders = [(name, columns[name].coders[n]) for name in domains]
            layout: Any = {"sizes": widths, "n_classes": n_classes, "first_row": first_rows[n]}
            return executor.call(partial(Part.encoded, coders=coders, **layout), part)

        # With no other reference left, each part is freed as soon as it has become a shard.
        self._parts = persist([shard(n, part) for n, part in enumerate(self._parts)])
        by_name = self._readings | {name: column.reading for name, column in columns.items()}
        readings = tuple(by_name[name] for name in self._names)
        notes = [note for column in columns.values() for note in column.notes]
        notes = [*self._roles.notes, *notes, *dropped, *identifier_notes(readings)]
        encoder = fitted_encoder(self._source, options, domains, self._roles.decision)
        encoded = replace(ShardedTable.of(executor, self._parts, widths, n_classes), n_rows=n_left)
        return FittedTable(encoder, encoded, weight, readings, tuple(notes), n_rows)

    def _ask(self, question: Callable[..., Any], **arguments: Any) -> list[Any]:
        """What a method of ``Part`` gives for each part."""
        return compute(self._executor.each(question, self._parts, **arguments))

    def _is_long(self, name: str) -> bool:
        """Whether a column has too many values to send to the client."""
        return sum(profile[name].n_values for profile in self._profiles) > SENT_VALUES

    def _set_identifiers_aside(self) -> None:
        executor, options = self._executor, self._options
        if options.identifiers == "keep":
            return
        suspects = [name for name in self._attributes if name not in options.asked_kinds]
        short = [name for name in suspects if not self._is_long(name)]
        by_name = summaries(executor, self._parts, short)
        for name in suspects:
            if name in by_name:
                why = why_by_summary(name, by_name[name], options)
            else:
                why = why_on_workers(executor, self._parts, name, options)
            if why:
                self._readings[name] = ColumnReading(name, "identifier", why)
        self._attributes = [name for name in self._attributes if name not in self._readings]

    def _drop_gaps(self, names: Sequence[str], reason: DropReason) -> list[str]:
        """Give weight 0 to the rows that have a gap in the named columns, and return a note."""
        columns = self._agreed(names, None, replace(self._options, on_missing="keep"))
        gapped = {name: column for name, column in columns.items() if column.domain.has_missing}
        n_before, complete = sum(self._ask(Part.n_counting)), []
        for n, part in enumerate(self._parts):
            coders = {name: (c.coders[n], c.domain.n_known) for name, c in gapped.items()}
            complete.append(self._executor.call(partial(Part.complete, coders=coders), part))
        if gapped:
            self._parts = persist(complete)
        return reason.notes(n_before, sum(self._ask(Part.n_counting)))

    def _agreed(
        self, names: Sequence[str], decision: str | None, options: Options
    ) -> dict[str, Agreed]:
        """The domain and the coders of each named column, with those of any decision first."""
        executor, parts = self._executor, self._parts
        columns, classes = dict[str, Agreed](), None
        if decision is not None:
            summary = summaries(executor, parts, [decision])[decision]
            columns[decision] = by_summary(decision, summary, options, True, self._roles.guessed)
            may_hide = options.discretize == "auto" and has_rare_class(columns[decision], summary)
            if may_hide or options.discretize == "mdl":
                classes = decision, columns[decision]

        is_ranked = options.on_missing != "fill" and options.discretize != "mdl"
        for done, name in enumerate(names):
            progress.report("Agreeing on bins", done, len(names))
            may_be_cut = options.discretize != "none" and name not in options.nominal
            is_cut = name != decision and (may_be_cut or name in options.cuts)
            is_numbers = all(profile[name].is_numbers for profile in self._profiles)
            suits_ranges = is_ranked and is_cut and is_numbers and self._is_long(name)
            if suits_ranges and (column := by_ranges(executor, parts, name, options, classes)):
                columns[name] = column
        others = [name for name in names if name not in columns]
        for name, summary in summaries(executor, parts, others).items():
            columns[name] = by_summary(name, summary, options, False, False)
            if classes and columns[name].domain.cuts is not None and name not in options.cuts:
                columns[name] = by_classes(executor, parts, name, summary, classes, options)
        return columns


def _totals(sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """The rows and the weight of all parts, which must be above 0 and within the limit."""
    n_rows, weight = sum(length for length, _ in sizes), sum(weight for _, weight in sizes)
    if not weight:
        raise InputError("The table has no rows that count. Give it at least one.")
    cure = "Split the table, or scale its weights."
    limits.check("rows", max(n_rows, weight), limits.MAX_ROWS, cure)
    return n_rows, weight
