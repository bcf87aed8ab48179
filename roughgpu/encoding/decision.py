"""Checks that an encoded decision column holds classes."""

from collections.abc import Callable

import numpy as np

from roughgpu.columns.indices import occurrences
from roughgpu.columns.source import FEW_VALUES
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.roles import CHOOSE
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.utils import limits
from roughgpu_kernels.table import Array, array_module, to_host


def check_decision(
    name: str, decision: Encoded, weights: Array | None, place: Callable[[int], str], guessed: bool
) -> list[str]:
    """Raise if the decision cannot be used, and return notes on what its user should check."""
    domain, codes = decision
    xp, n_classes = array_module(codes), len(domain.values)
    if domain.has_missing:
        lacking = codes == n_classes - 1
        rows = xp.flatnonzero(lacking if weights is None else lacking & (weights > 0))
        raise InputError(
            f"The decision {name!r} is missing in {pluralize(len(rows), 'row')}, first in "
            f"{place(rows[0].item())}. Fill in the classes, or drop those rows with "
            "missing_class='drop' (--missing-class drop).\nIf no classes are needed, pass "
            "ignore= (--ignore) or decision=None (--no-decision)."
        )

    notes = []
    if domain.cuts is not None:
        notes.append(f"The decision {name!r} was cut into {pluralize(n_classes, 'bin')}.")
    elif domain.numeric and n_classes > FEW_VALUES:
        to_bin = f"To bin it, pass numeric={name!r} (--numeric), with bins= (--bins)"
        if n_classes > limits.MAX_CLASSES or _mostly_once(decision, weights):
            raise InputError(
                f"The decision {name!r} looks like a measurement: it has {n_classes:,} different "
                f"numbers.\n{to_bin}; to make each number a class, "
                f"pass nominal={name!r} (--nominal)."
            )
        notes.append(f"Each of the {n_classes:,} numbers in {name!r} is a class. {to_bin}.")
    elif guessed and n_classes > FEW_VALUES and _mostly_once(decision, weights):
        raise InputError(
            f"The last column, {name!r}, does not look like a decision: most of its "
            f"{n_classes:,} values occur once.\nChoose one with {CHOOSE}, or none with "
            "decision=None (--no-decision)."
        )
    limits.check("classes", n_classes, limits.MAX_CLASSES, f"Is {name!r} the right decision?")
    return notes


def _mostly_once(decision: Encoded, weights: Array | None) -> bool:
    """Whether most classes have a single row."""
    weights = None if weights is None else to_host(weights)
    counts = occurrences(to_host(decision.codes), len(decision.domain.values), weights)
    return bool(2 * np.count_nonzero(counts == 1) > len(counts))
