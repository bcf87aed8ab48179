"""The grid of a frame with a row for each table and method, and a column for each measure."""

import math
from numbers import Real
from typing import Any

from roughgpu.batches.comparison.grid import Figures, Grid, chosen_columns
from roughgpu.batches.comparison.measures import ACCURACIES, MEASURES, kind_of
from roughgpu.columns.options import Names
from roughgpu.errors import InputError, check_choice
from roughgpu.evaluation.selections import EVERYTHING
from roughgpu.formatting import excerpt

KEYS = ["table", "method"]


def grid_of_frame(frame: Any, methods: Names) -> Grid:
    import pandas as pd

    if not (isinstance(frame, pd.DataFrame) and {*KEYS} < {*frame} and frame.columns.is_unique):
        raise InputError(
            "compare takes the folder of a batch, or a pandas frame with the columns table and "
            "method, and one for each measure."
        )
    cells = [(str(table), str(method)) for table, method in frame[KEYS].to_numpy(object)]
    if len({*cells}) < len(cells):
        raise InputError("Two rows have the same table and method. Give their mean in one row.")
    figures: dict[str, Figures] = {}
    for measure, values in frame.drop(columns=KEYS).items():
        check_choice("measure", kind_of(str(measure)), MEASURES)
        figures[measure] = {table: {} for table, _ in cells}
        for (table, method), value in zip(cells, values.tolist(), strict=True):
            if not pd.isna(value):
                figures[measure][table][method] = _checked(value, measure)

    columns = [method for rows in figures.values() for row in rows.values() for method in row]
    baselines = [name for name in columns if name.startswith(EVERYTHING)]
    others = [name for name in columns if not name.startswith(EVERYTHING)]
    if not others:
        raise InputError("The frame has no figure of any method.")
    return Grid(figures, *chosen_columns(methods, others, baselines))


def _checked(value: Any, measure: str) -> float:
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise InputError(f"{excerpt(measure)} must have numbers, and not {excerpt(str(value))}.")
    if kind_of(measure) in ACCURACIES and not 0 <= float(value) <= 1:
        raise InputError(f"{excerpt(measure)} must have fractions from 0 to 1, and not {value}.")
    return float(value)
