"""Predictions as a table: with identifiers, probabilities and the deciding rule."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.columns.source import Categories, Source, Text, missing_values
from roughgpu.encoding.new_rows import NewRows
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.rules.deciding import VOTING_WAYS, Decisions
from roughgpu.rules.drift import drift_notes
from roughgpu.rules.first_match import first_matches
from roughgpu.writers.originals import Original
from roughgpu_kernels.table import HostArray


class Wanted(NamedTuple):
    """The columns to give beside ``prediction`` and ``by``."""

    ids: Sequence[str] = ()
    probability: bool = False
    all_probabilities: bool = False
    rule: bool = False


class Predictions(NamedTuple):
    columns: list[Original]
    decisions: Decisions
    notes: list[str]
    """How the rows were read, and how they differ from the training rows."""


def predictions(rules: Any, rows: Any, wanted: Wanted, options: Mapping[str, Any]) -> Predictions:
    """Apply a ``RuleSet`` to a frame, an array or a file, which is read once."""
    with rules._reader()._transforming(rows, options) as (new, source):
        ids = [_carried(source, name) for name in dict.fromkeys(wanted.ids)]
    decisions = rules._decide(new, wanted.probability or wanted.all_probabilities)
    columns = [
        Original("prediction", typed(rules.classes), pa.array(decisions.winners)),
        Original("by", typed(rules._ways), pa.array(decisions.ways)),
    ]
    if wanted.probability:
        chosen = decisions.probabilities[np.arange(new.n_rows), decisions.winners]
        columns.append(Original("probability", pa.array(chosen), None))
    if wanted.all_probabilities:
        for label, column in zip(rules.classes, decisions.probabilities.T, strict=True):
            columns.append(Original(f"probability_{label}", pa.array(column), None))
    if wanted.rule:
        columns += _rule_columns(rules, new, decisions)
    if taken := {column.name for column in ids} & {column.name for column in columns}:
        raise InputError(f"The predictions have a column {min(taken)!r} too. Rename the input's.")
    return Predictions([*ids, *columns], decisions, [*new.notes, *drift_notes(rules.schema, new)])


def typed(values: Iterable[Any]) -> Any:
    """An Arrow array of the values' type if one holds them all, and otherwise of their texts."""
    values = list(values)
    if len({*map(type, values)} - {type(None)}) == 1:
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            if (array := pa.array(values)).to_pylist() == values:
                return array
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _carried(source: Source, name: str) -> Original:
    """A column as the input has it. Text is not read as numbers, so 007 stays 007."""
    if name not in source.names:
        raise unknown_name_error("column", name, source.names)
    if not source.n_rows:
        return Original(name, pa.array([], pa.string()), None)
    position = source.names.index(name)
    if source.stored:
        stored = source.stored(position)
        is_encoded = pa.types.is_dictionary(stored.type)
        stored = stored.cast(stored.type.value_type) if is_encoded else stored
        stored = stored.cast(pa.large_string()) if stored.type == pa.string_view() else stored
        return Original(name, stored.combine_chunks(), None)
    column = source.column(position)
    if isinstance(column, Text):
        values = pc.if_else(pc.equal(column.values, ""), None, column.values)
    elif isinstance(column, Categories) or column.values.dtype == object:
        values = typed(column.values)
    else:
        values = pa.array(column.values, mask=missing_values(column))
    return Original(name, values, None if column.indices is None else pa.array(column.indices))


def _rule_columns(rules: Any, rows: NewRows, decisions: Decisions) -> list[Original]:
    """The number and the conditions of each row's rule, which are null if no rule decided it."""
    if rules.is_ordered:
        numbers, premises = decisions.rule_numbers, {rule.number: rule.premise for rule in rules}
    else:
        numbers = _strongest_voters(rules, rows, decisions)
        premises = {number: rule.premise for number, rule in enumerate(rules, 1)}
    every_number = range(max(premises, default=0) + 1)
    positions = pa.array(numbers)
    return [
        Original("rule", pa.array([n or None for n in every_number], pa.int64()), positions),
        Original("conditions", typed(map(premises.get, every_number)), positions),
    ]


def _strongest_voters(rules: Any, rows: NewRows, decisions: Decisions) -> HostArray:
    """Each row's matching rule of the largest vote for its class, counted from 1; or else 0."""
    numbers = np.zeros(rows.n_rows, np.int32)
    is_matched = decisions.ways <= VOTING_WAYS.index("vote")
    by_vote = sorted(enumerate(rules, 1), key=lambda pair: -pair[1].vote)
    for class_number in np.unique(decisions.winners[is_matched]):
        members = np.flatnonzero(is_matched & (decisions.winners == class_number))
        columns = {name: (codes, cells[members]) for name, (codes, cells) in rows.columns.items()}
        voters = {number: rule for number, rule in by_vote if rule.class_number == class_number}
        part = replace(rows, n_rows=len(members), columns=columns)
        numbers[members] = np.array(list(voters))[
            first_matches(rules.schema, [*voters.values()], part)
        ]
    return numbers


def cells(column: Original) -> Any:
    """A column's value in each row, as an Arrow array."""
    return column.values if column.indices is None else column.values.take(column.indices)


def as_frame(rules: Any, rows: Any, wanted: Wanted, options: Mapping[str, Any]) -> Any:
    """The predictions as a pandas frame. A pandas input keeps its index, and its columns' types."""
    import pandas as pd

    result = predictions(rules, rows, wanted, options)
    is_pandas = isinstance(rows, pd.DataFrame)
    by_name = {str(name): name for name in rows.columns} if is_pandas else {}
    data = {}
    for column in result.columns:
        if column.name in wanted.ids and column.name in by_name:
            data[column.name] = rows[by_name[column.name]].array
        elif column.name == "prediction":
            data[column.name] = rules._labels(result.decisions.winners)
        else:
            values = cells(column)
            is_nullable = pa.types.is_integer(values.type) and values.null_count
            types = pd.ArrowDtype if is_nullable else None
            types = {pa.int64(): pd.Int64Dtype()}.get if column.name == "rule" else types
            data[column.name] = values.to_pandas(types_mapper=types).array
    return pd.DataFrame(data, index=rows.index if is_pandas else None)
