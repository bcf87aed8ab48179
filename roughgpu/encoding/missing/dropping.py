"""Drops the rows that lack a class, or any cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu_kernels.table import WEIGHT, Array, to_host


class DropReason(NamedTuple):
    """Why rows are dropped."""

    rows: str
    if_none_is_left: str

    def notes(self, n_before: int, n_left: int) -> list[str]:
        """A note on the dropped rows, if there are any. It is an error if none is left."""
        if not n_left:
            raise InputError(self.if_none_is_left)
        dropped = pluralize(n_before - n_left, "row")
        note = f"Dropped {dropped} {self.rows}, which leaves {n_left:,}."
        return [note] if n_left < n_before else []


NO_CLASS = DropReason(
    "without a class",
    "No row has a class, so dropping those without one leaves none. Choose another decision with "
    "decision= (--decision).",
)
GAPS = DropReason(
    "with missing cells",
    "Every row has a missing cell, so dropping them leaves none. Ignore the emptiest columns, "
    "which roughgpu info shows, or keep or fill missing cells.",
)


def without_gaps(
    encoder: SourceEncoder, attributes: Sequence[int], decision: int | None, reason: DropReason
) -> tuple[Array | None, list[str]]:
    """The weights, with 0 for each row that has a gap in the given columns, and a note on it."""
    n_rows = encoder.source.n_rows
    codes, domains = encoder.attributes(attributes, identify=encoder.options.identifiers == "drop")
    columns = list(zip(domains.values(), codes, strict=True))
    if decision is not None:
        columns.append(encoder.decision(decision))
    gapped = [(domain, column) for domain, column in columns if domain.has_missing]
    if not gapped:
        return encoder.weights, []
    before = np.ones(n_rows, WEIGHT) if encoder.weights is None else to_host(encoder.weights)
    complete = before > 0
    for domain, column in gapped:
        complete &= to_host(column[:n_rows] != domain.n_known)
    return complete * before, reason.notes(int(np.count_nonzero(before)), int(complete.sum()))
