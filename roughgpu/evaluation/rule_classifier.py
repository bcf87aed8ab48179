"""Our rules as a classifier of an evaluation."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from inspect import signature
from typing import Any

import numpy as np

from roughgpu.columns.domain import Domain, Interval
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.lookup import coder
from roughgpu.encoding.new_rows import NewRows
from roughgpu.errors import InputError, check_choice
from roughgpu.evaluation.folds import Fold
from roughgpu.evaluation.metrics import Predictions
from roughgpu.rules.api import induce_rules
from roughgpu.tables.validation import names_at
from roughgpu_kernels.table import HostArray

SET_BY_EVALUATE = ("table", "attributes", "held_out", "backend")


def checked_rule_options(options: Any) -> dict[str, Any]:
    """Options that ``induce_rules`` has, with iterators as tuples, which every fold can read."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError("rules takes options of induce_rules, as {'max_length': 3}.")
    known = [name for name in signature(induce_rules).parameters if name not in SET_BY_EVALUATE]
    for name in options:
        check_choice("option of the rules", name, known)
    return {
        k: tuple(value) if isinstance(value, Iterator) else value for k, value in options.items()
    }


def without_classes(options: Mapping[str, Any], absent: Sequence[Any]) -> dict[str, Any] | None:
    """The options for a fold that lacks some classes, or ``None`` if it is to have no rule."""
    options, classes = dict(options), options.get("classes")
    if absent and isinstance(weights := options.get("class_weight"), Mapping):
        options["class_weight"] = {
            label: weights[label] for label in weights if label not in absent
        }
    if absent and classes is not None:
        is_list = isinstance(classes, Iterable) and not isinstance(classes, str | Interval)
        options["classes"] = [q for q in (classes if is_list else [classes]) if q not in absent]
        return options if options["classes"] else None
    return options


def by_rules(fold: Fold, attributes: Sequence[int], options: Mapping[str, Any]) -> Predictions:
    """Induce rules from a fold's training rows, and apply them to its test rows."""
    table = fold.training
    names = names_at(table, attributes)
    rules = induce_rules(table, attributes=names, held_out=False, **options)
    columns, values = {}, {}
    for name, domain in rules.schema.domains.items():
        column, lookup = _test_column(fold, name, domain)
        columns[name], values[name] = (lookup, column.codes), column.domain.values

    def decide(run: slice) -> tuple[HostArray, HostArray]:
        cells = {name: (lookup, codes[run]) for name, (lookup, codes) in columns.items()}
        rows = NewRows(run.stop - run.start, cells, (), values)
        winners, _, probabilities, _ = rules._decide(rows, with_probabilities=True)
        assert probabilities is not None
        return winners, probabilities

    return Predictions.in_batches(fold, decide)._replace(n_rules=len(rules))


def _test_column(fold: Fold, name: str, domain: Domain) -> tuple[Encoded, HostArray]:
    """A column of the test rows, and each value's code for the rules, which have their own cuts."""
    if name in fold.test_cells.columns:
        return fold.test_cells.matched(name, domain)
    table = fold.training
    column = Encoded(table.domains[name], fold.test_codes[table.attributes.index(name)])
    code_of = coder(domain, is_text=False, folds_case=False)

    def rules_code(value: Any) -> int:
        if value is None or domain.cuts is None:
            return code_of(value)
        least = value.low if isinstance(value, Interval) else value
        return 0 if least is None else bisect_right(domain.cuts, least)

    return column, np.array([*map(rules_code, column.domain.values)])
