"""Warns of the searches that take long on a wide sparse table, before they begin."""

import warnings
from collections.abc import Mapping
from typing import Any

from roughgpu.backends.sparse.table import SparseTable
from roughgpu.errors import SlowWarning
from roughgpu.tables.decision_table import DecisionTable

QUICK_METHODS = "auto", "significant", "resemblance"
MANY_CELLS = 10**8
"""A table with fewer rows times attributes than this gets no warning."""


def warn_if_slow(table: DecisionTable, method: str, options: Mapping[str, Any]) -> None:
    """Warn the caller of ``reduce`` if its search passes over a large table for each attribute."""
    n_attributes = len(table.attributes)
    if not isinstance(table.encoded, SparseTable) or table.n_rows * n_attributes < MANY_CELLS:
        return
    if method not in QUICK_METHODS:
        search, cure = f"Method {method!r}", "Use the default method or 'resemblance'"
    elif options.get("tolerance"):
        search, cure = "A tolerance", "For a short reduct, use method 'significant'"
    else:
        return
    message = (
        f"{search} may take from minutes to hours on this sparse table of {n_attributes:,} "
        "attributes, since an exact reduct may have thousands and each takes a pass over the rows. "
        f"{cure}, or choose attributes first with table.select or a RankSelector."
    )
    warnings.warn(message, SlowWarning, stacklevel=3)
