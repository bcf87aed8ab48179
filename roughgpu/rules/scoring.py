"""Reads new rows together with their classes, as the rules' table read its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.columns.domain import Domain, Interval, intervals
from roughgpu.encoding.lookup import UNSEEN
from roughgpu.encoding.new_rows import NewRows
from roughgpu.errors import InputError
from roughgpu.rules.rule import Schema
from roughgpu_kernels.table import HostArray

NO_CLASS = -2


def labelled_rows(
    schema: Schema, rows: Any, y: Any, options: Mapping[str, Any]
) -> tuple[NewRows, HostArray]:
    """The rows, and each one's position among the classes, or ``UNSEEN`` or ``NO_CLASS``."""
    name, domain = schema.decision, _decision_domain(schema)
    if y is None:
        attributes, domains = (*schema.attributes, name), {**schema.domains, name: domain}
        labels = replace(schema, attributes=attributes, domains=domains).transform(rows, **options)
        new = replace(labels, columns={a: c for a, c in labels.columns.items() if a != name})
    else:
        import pandas as pd

        new, cells = schema.transform(rows, **options), y if hasattr(y, "shape") else list(y)
        if np.shape(cells) != (new.n_rows,):
            raise InputError(f"y must hold one class for each of the {new.n_rows:,} rows.")
        alone = replace(schema, attributes=(name,), domains={name: domain})
        labels = alone.transform(pd.DataFrame({name: cells}))
    codes, indices = labels.columns[name]
    numbers = {label: number for number, label in enumerate(schema.classes)}
    by_code = np.array([*(numbers.get(value, UNSEEN) for value in domain.values), UNSEEN])
    is_missing = [value is None for value in labels.values.get(name, ())]
    return new, np.where(is_missing, NO_CLASS, by_code[codes])[indices]


def _decision_domain(schema: Schema) -> Domain:
    """Rules from files before version 3 have only their classes to go by."""
    classes = schema.classes
    is_numeric = all(type(label) in (int, float) for label in classes)
    domain = schema.decision_domain or Domain(classes, is_numeric)
    if not all(isinstance(label, Interval) for label in classes):
        return domain
    cuts = tuple(sorted({end for label in classes for end in label} - {None}))
    is_numeric = all(isinstance(cut, int | float) for cut in cuts)
    return replace(domain, values=intervals(cuts), cuts=cuts, numeric=is_numeric)
