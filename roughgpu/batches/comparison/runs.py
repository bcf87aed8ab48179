"""The results of a folder that may stand side by side, and notes on those that may not."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from roughgpu.batches.checksums import is_unchanged
from roughgpu.batches.comparison.measures import baseline_figures, method_figures
from roughgpu.batches.folder import EARLIER
from roughgpu.batches.inputs import TABLE_OPTIONS
from roughgpu.batches.results import StoredResult, label_of
from roughgpu.evaluation.selections import EVERYTHING
from roughgpu.formatting import escape, format_names, pluralize
from roughgpu.readers.saved.marks import ENDING

ENCODING = ("discretize", "bins", "on_missing")
"""The options of a table that change neither its rows nor its folds, and so count as a method's.

The exception is ``on_missing="drop"``, which counts as an option of reading.
"""

Options = Mapping[str, str]
"""Options with their values as text, which can be compared, hashed and shown."""


class Run(NamedTuple):
    """What a comparison needs of one stored result."""

    table: str
    method: str
    """Its label in the batch."""
    options: Options
    """The options of the method, and those of ``ENCODING``."""
    reading: Options
    protocol: Options
    """The folds, repeats and seed. It is empty for a result that was not evaluated."""
    figures: Mapping[str, float]
    baseline: Mapping[str, float]
    checksum: str
    version: str
    backend: str
    is_set_aside: bool
    """Whether it has made way for a result with other options."""
    is_of_saved_table: bool
    """Such a table was encoded earlier, whatever ``options`` has as the default."""

    @classmethod
    def of(cls, file: str, result: StoredResult) -> "Run":
        options, method = dict(result["options"]), label_of(result)
        protocol = dict(options.pop("evaluate", None) or {})
        for key in "classifiers", "fidelity":  # which add figures, and change none
            protocol.pop(key, None)
        reading = {k: options.pop(k) for k in list(options) if _is_of_reading(k, options[k])}
        options.pop("label", None)
        if options.get("method") == method:
            del options["method"]
        return cls(
            result["table"],
            method,
            *(_as_texts(options), _as_texts(reading), _as_texts(protocol)),
            method_figures(result),
            baseline_figures(result) if "evaluation" in result else {},
            result["checksum"],
            str(result.get("roughgpu_version")),
            result["backend"],
            bool(re.search(EARLIER, file)),
            str(result.get("input")).lower().endswith(ENDING),
        )

    @property
    def all_options(self) -> Options:
        return {**self.options, **self.reading, **self.protocol}

    def of_all_attributes(self) -> "Run":
        """The run of no selection, which an evaluated result holds too."""
        encoding = {key: self.options[key] for key in ENCODING if key in self.options}
        return self._replace(method=EVERYTHING, options=encoding, figures=self.baseline)


def _is_of_reading(key: str, value: Any) -> bool:
    return (key, value) == ("on_missing", "drop") or (key in TABLE_OPTIONS and key not in ENCODING)


def as_text(value: Any) -> str:
    """An option's value, with 1.0 as 1."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def describe(options: Options) -> str:
    return ", ".join(f"{escape(key)}={escape(value)}" for key, value in options.items())


def differing_keys(all_options: Iterable[Options]) -> set[str]:
    """The options that are not the same in all, be it only that some lack them."""
    items = [set(options.items()) for options in all_options]
    return {key for key, _ in set.union(*items) - set.intersection(*items)} if items else set()


def grouped(runs: Iterable[Run], *fields: str) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[tuple(getattr(run, field) for field in fields)].append(run)
    return list(groups.values())


def comparable(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """For each table, the runs on the same content, read alike and with the same folds; and notes.

    The runs are given oldest first, and their order within a table is kept.
    """
    kept: list[Run] = []
    left_out = defaultdict(list)
    for of_table in grouped(runs, "table"):
        current = [run for run in of_table if is_unchanged(run.checksum, of_table[-1].checksum)]
        current.sort(key=lambda run: not run.is_set_aside)
        reading = _preferred(current, "reading")
        evaluated = [run for run in current if run.reading == reading and run.protocol]
        protocol = _preferred(evaluated, "protocol")
        for run in of_table:
            if reason := _why_left_out(run, of_table[-1].checksum, reading, protocol):
                left_out[reason].append(run.table)
            else:
                kept.append(run)
    return kept, list(_notes(left_out))


def _preferred(runs: Sequence[Run], field: str) -> Options:
    """The options under which the most methods were run, and the latest among equals."""
    candidates = [getattr(run, field) for run in reversed(runs)]

    def n_methods(options: Options) -> int:
        return len({run.method for run in runs if getattr(run, field) == options})

    return max(candidates, key=n_methods, default={})


def _why_left_out(run: Run, checksum: str, reading: Options, protocol: Options) -> str:
    if not is_unchanged(run.checksum, checksum):
        return "from before the input changed"
    keys = differing_keys([run.reading, reading])
    if run.protocol:
        keys |= differing_keys([run.protocol, protocol or run.protocol])
    given = {key: run.all_options[key] for key in sorted(keys & run.all_options.keys())}
    parts = [f"with {describe(given)}"] if given else []
    if lacking := sorted(keys - given.keys()):
        parts.append(f"without {', '.join(map(escape, lacking))}")
    return f"{' and '.join(parts)}, unlike those compared" if parts else ""


def _notes(left_out: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for reason, tables in left_out.items():
        names = format_names(sorted({*tables}))
        yield f"Left out: {pluralize(len(tables), 'result')} of {names}, {reason}."


def _as_texts(options: Options) -> Options:
    return {key: as_text(options[key]) for key in sorted(options)}
