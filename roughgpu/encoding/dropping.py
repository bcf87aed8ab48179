"""Drops the rows that lack a class, or any cell."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.encoding.source_encoder import Encoder
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu_kernels.table import (
    CLASS,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    array_module,
    pad,
    padded,
    to_device_of,
    to_host,
)


class Reason(NamedTuple):
    """Why rows are dropped."""

    rows: str
    if_none_is_left: str

    def notes(self, n_before: int, n_left: int) -> list[str]:
        """What to tell, from how many rows counted and how many still do. Raises if none does."""
        if not n_left:
            raise InputError(self.if_none_is_left)
        dropped = pluralize(n_before - n_left, "row")
        return [f"Dropped {dropped} {self.rows}, which leaves {n_left:,}."] * (n_left < n_before)


NO_CLASS = Reason(
    "without a class",
    "No row has a class, so dropping those without one leaves none. Choose another decision with "
    "decision= (--decision).",
)
GAPS = Reason(
    "with missing cells",
    "Every row has a missing cell, so dropping them leaves none. Ignore the emptiest columns, "
    "which roughgpu info shows, or keep or fill missing cells.",
)


def without_gaps(
    encoder: Encoder, attributes: Sequence[int], decision: int | None, reason: Reason
) -> tuple[Array | None, list[str]]:
    """The weights, with 0 for each row that has a gap in some columns, and a note if any has."""
    n_rows = encoder.source.n_rows
    codes, domains = encoder.attributes(attributes, None)
    columns = [(domain, codes[line]) for line, domain in enumerate(domains.values())]
    if decision is not None:
        columns.append(encoder.decision(decision))
    gapped = [(domain, column) for domain, column in columns if domain.has_missing]
    if not gapped:
        return encoder.weights, []
    before = np.ones(n_rows, WEIGHT) if encoder.weights is None else to_host(encoder.weights)
    complete = before > 0
    for domain, column in gapped:
        complete &= to_host(column[:n_rows] != len(domain.values) - 1)
    return complete * before, reason.notes(int(np.count_nonzero(before)), int(complete.sum()))


def only_rows(table: EncodedTable, wanted: HostArray) -> EncodedTable:
    xp, n_rows = array_module(table.codes), int(np.count_nonzero(wanted))
    mask = to_device_of(table.codes, wanted)
    codes = xp.zeros((len(table.sizes), padded(n_rows)), table.codes.dtype)
    for line in range(len(codes)):
        codes[line, :n_rows] = table.codes[line, : table.n_rows][mask]
    weights = None if table.weights is None else pad(table.weights[: table.n_rows][mask], WEIGHT)
    classes = pad(table.classes[: table.n_rows][mask], CLASS)
    return replace(table, n_rows=n_rows, codes=codes, classes=classes, weights=weights)
