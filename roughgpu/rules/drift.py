"""Notes on how new rows differ from those that the rules were induced from."""

import math
from collections.abc import Iterator

import numpy as np

from roughgpu.encoding.lookup import UNSEEN
from roughgpu.encoding.new_rows import NewRows
from roughgpu.formatting import excerpt, pluralize
from roughgpu.rules.rule import Schema

MAX_EXAMPLES = 3
STANDARD_ERRORS = 3
"""By how many the fraction of missing cells must have risen, so that chance is no cause."""


def drift_notes(schema: Schema, rows: NewRows) -> Iterator[str]:
    """A sentence for each column that has unseen values, or many more missing cells."""
    trained = dict(schema.missing_fractions)
    for name, (codes, indices) in rows.columns.items() if rows.n_rows else ():
        domain, values = schema.domains[name], rows.values[name]
        counts = np.bincount(indices, minlength=len(codes))
        is_missing = np.array([value is None for value in values]) | (codes == domain.n_known)
        unseen = np.flatnonzero((codes == UNSEEN) & ~is_missing & (counts > 0))
        if len(unseen):
            commonest = unseen[np.argsort(-counts[unseen], kind="stable")[:MAX_EXAMPLES]]
            examples = ", ".join(excerpt(str(values[i])) for i in commonest)
            more = f" and {len(unseen) - MAX_EXAMPLES:,} more" * (len(unseen) > MAX_EXAMPLES)
            yield (
                f"{name!r} has values that were not seen in training in "
                f"{_part(counts[unseen].sum(), rows.n_rows)}: {examples}{more}."
            )
        had_gaps = domain.has_missing or domain.fill is not None
        before, n_missing = trained.get(name, None if had_gaps else 0.0), counts[is_missing].sum()
        if _has_risen(before, n_missing / rows.n_rows, rows.n_rows):
            against = "" if before is None else f", against {_percent(before)} in training"
            yield f"{name!r} is missing in {_part(n_missing, rows.n_rows)}{against}."


def _has_risen(before: float | None, now: float, n_rows: int) -> bool:
    """Whether a fraction has doubled, or risen by a tenth of the rows, beyond chance."""
    if before is None:
        return now > 0.5
    by_chance = STANDARD_ERRORS * math.sqrt(before * (1 - before) / n_rows)
    return now - before > by_chance and now - before >= min(before, 0.1)


def _part(count: int, n_rows: int) -> str:
    return f"{count:,} of {pluralize(n_rows, 'row')} ({_percent(count / n_rows)})"


def _percent(fraction: float) -> str:
    return "under 0.1%" if 0 < fraction < 0.001 else f"{fraction:.1%}".replace(".0%", "%")
