"""Finds the identifiers of a sharded table, exactly as if it were in one piece."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from roughgpu.columns.identifiers import (
    Tally,
    are_labels,
    count_distinct,
    ends_of,
    known_values,
    verdict,
)
from roughgpu.columns.inference import Interpreter, Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.distributed.parts import Part
from roughgpu.distributed.tasks import Executor, Remote, compute
from roughgpu.distributed.unify_domains import Summary, summaries
from roughgpu_kernels.table import HostArray

BUCKET_VALUES = 1 << 22
"""About how many values a worker compares at once."""


def why_by_summary(name: str, summary: Summary, options: Options) -> str | None:
    """Why a column whose values the client holds is an identifier, or ``None``."""
    reading = _read(summary.values, name, summary.weights, options, identify=True)
    return reading.finding.why if reading.column is None else None


def why_on_workers(
    executor: Executor, parts: Sequence[Remote], name: str, options: Options
) -> str | None:
    """Why a column is an identifier, or ``None``, if it has too many values to send.

    The values are shuffled only if it may be one.
    """
    tallies = compute(executor.each(_tally, parts, name=name, options=options))
    held = [(tally, is_labels) for tally, is_labels in tallies if tally.n_known]
    if len({tally.ends is None for tally, _ in held}) > 1:  # only the whole tells which it holds
        return why_by_summary(name, summaries(executor, parts, [name])[name], options)
    if not (held and all(is_labels for _, is_labels in held)):
        return None
    n_rows, n_known, n_values = (sum(tally[k] for tally, _ in tallies) for k in range(3))
    ends = [end for tally, _ in held for end in tally.ends or ()]
    whole = Tally(n_rows, n_known, n_values, (min(ends), max(ends)) if ends else None)
    if not verdict(name, whole):
        return None
    count = -(-n_values // BUCKET_VALUES)
    split = executor.each(_buckets, parts, name=name, options=options, count=count)
    counts = [executor.call(_n_distinct, *(buckets[b] for buckets in split)) for b in range(count)]
    return verdict(name, whole._replace(n_values=sum(compute(counts))))


def _read(
    column: Column, name: str, weights: HostArray | None, options: Options, identify: bool = False
) -> Reading:
    source = Source.of_column(name, column)
    return Interpreter(source, 0, options, weights).interpret(column, identify)


def _known(part: Part, name: str, options: Options) -> tuple[Column, HostArray, int]:
    column: Any = _read(part.columns[name], name, part.weights, options).column
    return column, *known_values(column, part.weights)


def _tally(part: Part, name: str, options: Options) -> tuple[Tally, bool]:
    """The part's tally, and whether it holds text or whole numbers."""
    column, values, n_known = _known(part, name, options)
    ends = ends_of(column, values) if n_known else None
    return Tally(part.sizes()[1], n_known, len(values), ends), are_labels(column, values)


def _buckets(part: Part, name: str, options: Options, count: int) -> list[HostArray]:
    """The part's values, split so that equal ones of all parts are in the same bucket."""
    column, values, _ = _known(part, name, options)
    if isinstance(column, Numbers):
        hashes = pd.util.hash_array(values.astype(np.float64) + 0)  # no -0
    else:
        hashes = np.array([zlib.crc32(str(v).encode(errors="replace")) for v in values], np.uint64)
    buckets = (hashes % count).astype(np.uint16)
    order = np.argsort(buckets, kind="stable")
    return np.split(values[order], buckets[order].searchsorted(np.arange(1, count)))


def _n_distinct(*values: HostArray) -> int:
    is_mixed = len({array.dtype.kind for array in values}) > 1  # floats would round long integers
    return count_distinct(np.concatenate(values, dtype=object if is_mixed else None))
