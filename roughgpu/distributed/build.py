"""Fits and encodes a table on Dask's workers, from a Dask frame, or from Parquet files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from roughgpu.backends.config import get_config
from roughgpu.columns.domain import ColumnReading
from roughgpu.columns.missing_marks import check_marks
from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.distributed import unify_domains
from roughgpu.distributed.identifiers import why_by_summary, why_on_workers
from roughgpu.distributed.parts import Part, Profile
from roughgpu.distributed.ranges import by_ranges
from roughgpu.distributed.table import ShardedTable
from roughgpu.distributed.tasks import Executor, Remote, compute, persist
from roughgpu.distributed.unify_domains import Agreed
from roughgpu.encoding import roles
from roughgpu.encoding.dropping import GAPS, NO_CLASS, DropReason
from roughgpu.encoding.notes import identifier_notes
from roughgpu.encoding.table_encoder import FittedTable, fitted_encoder
from roughgpu.errors import InputError
from roughgpu.readers.frames import frame_source
from roughgpu.utils import limits, progress

Profiles: TypeAlias = Sequence[dict[str, Profile]]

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
    def __init__(self, names: Sequence[str], decision: str | int | None, options: Options) -> None:
        self._executor, self._names = Executor.current(get_config()), names
        self._source = source = Source(names, 0, [].__getitem__)
        self._options = options = roles.resolved(source, options)
        if not isinstance(options.weights, str | None):
            raise InputError("The weights of a sharded table are one of its columns. Name it.")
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
        read = partial(Part.read, source_of=source_of, names=self._in_use, options=options)
        parts = persist(
            [executor.call(partial(read, label=label), rows) for label, rows in raw.items()]
        )
        sizes = compute(executor.each(Part.sizes, parts))
        parts = [part for part, (length, _) in zip(parts, sizes, strict=True) if length]
        lengths = [length for length, _ in sizes if length]
        n_rows, weight = self._checked(sizes)
        check_marks(
            options.missing,
            self._names,
            lambda mark: any(compute(executor.each(Part.holds, parts, text=mark))),
        )
        profiles = compute(executor.each(Part.profiles, parts))

        dropped, n_left = list[str](), n_rows
        if options.missing_class == "drop" and decision is not None:
            parts, dropped = self._without_gaps(parts, profiles, [decision], NO_CLASS)
        self._set_identifiers_aside(parts, profiles)
        if options.on_missing == "drop":
            parts, gap_notes = self._without_gaps(parts, profiles, self._in_use, GAPS)
            dropped += gap_notes
        if dropped:
            _, weight = self._checked(compute(executor.each(Part.sizes, parts)))
            n_left = self._n_counting(parts)
        columns = self._agreed(parts, profiles, self._in_use, decision, options)
        domains = {
            name: columns[name].domain for name in (*self._attributes, decision) if name is not None
        }
        widths = tuple(len(domains[name].values) for name in self._attributes)
        n_classes = 1 if decision is None else len(domains[decision].values)

        def shard(n: int, part: Remote) -> Remote:
            coders = [(name, columns[name].coders[n]) for name in domains]
            layout: Any = {"sizes": widths, "n_classes": n_classes, "first_row": sum(lengths[:n])}
            return executor.call(partial(Part.encoded, coders=coders, **layout), part)

        # With no other reference left, each part is freed as soon as it has become a shard.
        parts = persist([shard(n, part) for n, part in enumerate(parts)])
        by_name = self._readings | {name: column.reading for name, column in columns.items()}
        readings = tuple(by_name[name] for name in self._names)
        notes = [note for column in columns.values() for note in column.notes]
        notes = [*self._roles.notes, *notes, *dropped, *identifier_notes(readings)]
        encoder = fitted_encoder(self._source, options, domains, self._roles.decision)
        encoded = replace(ShardedTable.of(executor, parts, widths, n_classes), n_rows=n_left)
        return FittedTable(encoder, encoded, weight, readings, tuple(notes), n_rows)

    def _checked(self, sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
        n_rows, weight = map(sum, zip((0, 0), *sizes, strict=True))
        if not weight:
            raise InputError("The table has no rows that count. Give it at least one.")
        limits.check(
            "rows", max(n_rows, weight), limits.MAX_ROWS, "Split the table, or scale its weights."
        )
        return n_rows, weight

    def _set_identifiers_aside(self, parts: Sequence[Remote], profiles: Profiles) -> None:
        executor, options = self._executor, self._options
        asked = {*options.nominal, *options.numeric, *options.cuts}
        suspects = [a for a in self._attributes if a not in asked and options.identifiers == "drop"]
        small = [name for name in suspects if _n_values(profiles, name) <= SENT_VALUES]
        summaries = unify_domains.summaries(executor, parts, small)
        for name in suspects:
            if name in summaries:
                why = why_by_summary(name, summaries[name], options)
            else:
                why = why_on_workers(executor, parts, name, options)
            if why:
                self._readings[name] = ColumnReading(name, "identifier", why)
        self._attributes = [name for name in self._attributes if name not in self._readings]

    def _without_gaps(
        self, parts: Sequence[Remote], profiles: Profiles, names: Sequence[str], reason: DropReason
    ) -> tuple[list[Remote], list[str]]:
        """The parts, with weight 0 for rows that have a gap in the named columns, and a note."""
        options = replace(self._options, on_missing="keep")
        columns = self._agreed(parts, profiles, names, None, options)
        gapped = {name: column for name, column in columns.items() if column.domain.has_missing}
        complete = []
        for n, part in enumerate(parts):
            coders = {
                name: (column.coders[n], column.domain.n_known) for name, column in gapped.items()
            }
            complete.append(self._executor.call(partial(Part.complete, coders=coders), part))
        complete = persist(complete if gapped else parts)
        return complete, reason.notes(self._n_counting(parts), self._n_counting(complete))

    def _n_counting(self, parts: Sequence[Remote]) -> int:
        return sum(compute(self._executor.each(Part.n_counting, parts)))

    def _agreed(
        self,
        parts: Sequence[Remote],
        profiles: Profiles,
        names: Sequence[str],
        decision: str | None,
        options: Options,
    ) -> dict[str, Agreed]:
        """The named columns. The decision comes first, and is an attribute unless ``decision``."""
        executor = self._executor
        is_ranked = options.on_missing != "fill" and options.discretize != "mdl"
        columns: dict[str, Agreed] = {}
        for done, name in enumerate(names):
            progress.report("Agreeing on bins", done, len(names))
            is_cut = name in options.cuts or (
                options.discretize != "none" and name not in options.nominal
            )
            is_long = _n_values(profiles, name) > SENT_VALUES and name != decision
            is_numbers = all(profile[name].is_numbers for profile in profiles)
            if (
                is_ranked
                and is_cut
                and is_long
                and is_numbers
                and (column := by_ranges(executor, parts, name, options))
            ):
                columns[name] = column
        for name, summary in unify_domains.summaries(
            executor, parts, [n for n in names if n not in columns]
        ).items():
            if options.discretize == "mdl" and decision not in (None, name):
                assert decision is not None
                columns[name] = unify_domains.by_classes(
                    executor, parts, name, summary, (decision, columns[decision]), options
                )
            else:
                columns[name] = unify_domains.by_summary(
                    name, summary, options, name == decision, self._roles.guessed
                )
        return columns


def _n_values(profiles: Profiles, name: str) -> int:
    return sum(profile[name].n_values for profile in profiles)
