"""Applies the conditions of rules, as users see them, to raw cells."""

import pandas as pd

import roughgpu as rg


def meets(cell, condition):
    """Whether a cell meets a value of ``Rule.conditions``."""
    if isinstance(condition, tuple):
        return all(meets(cell, part) for part in condition)
    if isinstance(condition, rg.NoneOf):
        return not any(meets(cell, value) for value in condition.values)
    if condition is None or pd.isna(cell):
        return condition is None and pd.isna(cell)
    if not isinstance(condition, rg.Between | rg.Interval):
        return cell == condition
    low, high = condition.low, condition.high
    is_at_end = isinstance(condition, rg.Between) and cell == high
    return (low is None or low <= cell) and (high is None or cell < high or is_at_end)
