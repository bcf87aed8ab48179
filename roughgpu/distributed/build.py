"""Makes the fields of a decision table from a Dask frame, or from Parquet files."""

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
from roughgpu.encoding.build import Fields, habits_of, identifier_notes
from roughgpu.encoding.dropping import GAPS, NO_CLASS, Reason
from roughgpu.errors import InputError
from roughgpu.readers.frames import frame_source
from roughgpu.utils import limits, progress

Profiles: TypeAlias = Sequence[dict[str, Profile]]

SENT_VALUES = 1_000_000
"""Up to so many in all parts, a column's values are sent to the client."""


def from_dask(frame: Any, decision: str | int | None, options: Options) -> Fields:
    if not (hasattr(frame, "to_delayed") and hasattr(frame, "columns")):
        raise InputError(f"from_dask takes a Dask DataFrame, not a {type(frame).__name__}.")
    raw = {f"partition {n}": own for n, own in enumerate(frame.to_delayed())}
    return _Builder([*map(str, frame.columns)], decision, options).table(raw, frame_source)


def from_parquet(path: str, decision: str | int | None, options: Options) -> Fields:
    """From a file or a folder, which the workers must see under the same path."""
    from roughgpu.distributed.parquet import piece_source, pieces

    names, raw = pieces(os.path.abspath(os.path.expanduser(path)))
    return _Builder(names, decision, options).table(raw, piece_source)


class _Builder:
    def __init__(self, names: Sequence[str], decision: str | int | None, options: Options) -> None:
        self._crew, self._names = Executor.current(get_config()), names
        source = Source(names, 0, [].__getitem__)
        self._options = options = roles.resolved(source, options)
        if not isinstance(options.weights, str | None):
            raise InputError("The weights of a sharded table are one of its columns. Name it.")
        self._roles = roles.assign(source, decision, options)
        self._decision = None if (j := self._roles.decision) is None else names[j]
        self._attributes = [names[j] for j in self._roles.attributes]
        self._identifiers: dict[str, str] = {}

    @property
    def _in_use(self) -> list[str]:
        return self._attributes if self._decision is None else [self._decision, *self._attributes]

    def table(self, raw: dict[str, Remote], source_of: Callable[[Any], Source]) -> Fields:
        crew, options, decision = self._crew, self._options, self._decision
        progress.report("Reading the shards")
        read = partial(Part.read, source_of=source_of, names=self._in_use, options=options)
        parts = persist([crew.call(partial(read, label=label), own) for label, own in raw.items()])
        sizes = compute(crew.each(Part.sizes, parts))
        parts = [part for part, (length, _) in zip(parts, sizes, strict=True) if length]
        lengths = [length for length, _ in sizes if length]
        n_rows, weight = self._checked(sizes)
        check_marks(
            options.missing,
            self._names,
            lambda mark: any(compute(crew.each(Part.holds, parts, text=mark))),
        )
        profiles = compute(crew.each(Part.profiles, parts))

        dropped, n_left = list[str](), n_rows
        if options.missing_class == "drop" and decision is not None:
            parts, dropped = self._without_gaps(parts, profiles, [decision], NO_CLASS)
        self._set_identifiers_aside(parts, profiles)
        if options.on_missing == "drop":
            parts, more = self._without_gaps(parts, profiles, self._in_use, GAPS)
            dropped += more
        if dropped:
            _, weight = self._checked(compute(crew.each(Part.sizes, parts)))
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
            return crew.call(partial(Part.encoded, coders=coders, **layout), part)

        # With no other reference left, each part is freed as soon as it has become a shard.
        parts = persist([shard(n, part) for n, part in enumerate(parts)])
        readings = tuple(map(partial(self._reading, columns), range(len(self._names))))
        notes = [note for column in columns.values() for note in column.notes]
        return Fields(
            attributes=tuple(self._attributes),
            decision=decision,
            domains=domains,
            total_weight=weight,
            columns=readings,
            habits=habits_of(options),
            n_input_rows=n_rows,
            input_rows=None,
            notes=(*self._roles.notes, *notes, *dropped, *identifier_notes(readings)),
            encoded=replace(ShardedTable.of(crew, parts, widths, n_classes), n_rows=n_left),
        )

    def _checked(self, sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
        n_rows, weight = map(sum, zip((0, 0), *sizes, strict=True))
        if not weight:
            raise InputError("The table has no rows that count. Give it at least one.")
        limits.check(
            "rows", max(n_rows, weight), limits.MAX_ROWS, "Split the table, or scale its weights."
        )
        return n_rows, weight

    def _set_identifiers_aside(self, parts: Sequence[Remote], profiles: Profiles) -> None:
        crew, options = self._crew, self._options
        asked = {*options.nominal, *options.numeric, *options.cuts}
        suspects = [a for a in self._attributes if a not in asked and options.identifiers == "drop"]
        small = [name for name in suspects if _n_values(profiles, name) <= SENT_VALUES]
        summaries = unify_domains.summaries(crew, parts, small)
        for name in suspects:
            if name in summaries:
                why = why_by_summary(name, summaries[name], options)
            else:
                why = why_on_workers(crew, parts, name, options)
            if why:
                self._identifiers[name] = why
        self._attributes = [name for name in self._attributes if name not in self._identifiers]

    def _without_gaps(
        self, parts: Sequence[Remote], profiles: Profiles, names: Sequence[str], reason: Reason
    ) -> tuple[list[Remote], list[str]]:
        """The parts, with weight 0 for rows that have a gap in some columns, and a note on it."""
        options = replace(self._options, on_missing="keep")
        columns = self._agreed(parts, profiles, names, None, options)
        gapped = {name: own for name, own in columns.items() if own.domain.has_missing}
        complete = []
        for n, part in enumerate(parts):
            coders = {
                name: (own.coders[n], len(own.domain.values) - 1) for name, own in gapped.items()
            }
            complete.append(self._crew.call(partial(Part.complete, coders=coders), part))
        complete = persist(complete if gapped else parts)
        return complete, reason.notes(self._n_counting(parts), self._n_counting(complete))

    def _n_counting(self, parts: Sequence[Remote]) -> int:
        return sum(compute(self._crew.each(Part.n_counting, parts)))

    def _agreed(
        self,
        parts: Sequence[Remote],
        profiles: Profiles,
        names: Sequence[str],
        decision: str | None,
        options: Options,
    ) -> dict[str, Agreed]:
        """Some columns, the decision first. Without ``decision``, it is read like an attribute."""
        crew = self._crew
        is_ranked = options.on_missing != "fill" and options.discretize != "mdl"
        found: dict[str, Agreed] = {}
        for done, name in enumerate(names):
            progress.report("Agreeing on bins", done, len(names))
            is_cut = name in options.cuts or (
                options.discretize != "none" and name not in options.nominal
            )
            is_long = _n_values(profiles, name) > SENT_VALUES and name != decision
            is_numbers = all(own[name].is_numbers for own in profiles)
            if (
                is_ranked
                and is_cut
                and is_long
                and is_numbers
                and (own := by_ranges(crew, parts, name, options))
            ):
                found[name] = own
        for name, summary in unify_domains.summaries(
            crew, parts, [n for n in names if n not in found]
        ).items():
            if options.discretize == "mdl" and decision not in (None, name):
                assert decision is not None
                found[name] = unify_domains.by_classes(
                    crew, parts, name, summary, (decision, found[decision]), options
                )
            else:
                found[name] = unify_domains.by_summary(
                    name, summary, options, name == decision, self._roles.guessed
                )
        return found

    def _reading(self, columns: dict[str, Agreed], j: int) -> ColumnReading:
        name = self._names[j]
        if name in columns:
            return ColumnReading(
                name, "decision" if name == self._decision else "attribute", columns[name].why
            )
        if name in self._identifiers:
            return ColumnReading(name, "identifier", self._identifiers[name])
        if j == self._roles.weights:
            return ColumnReading(name, "weights", "each row counts this many times")
        return ColumnReading(name, "unused", self._roles.unused[j])


def _n_values(profiles: Profiles, name: str) -> int:
    return sum(own[name].n_values for own in profiles)
