"""The one fold of an evaluation that learns from the whole table, and is scored on other rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.encoding import new_rows
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.lookup import UNSEEN
from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu.encoding.weights import checked_total, read_weights
from roughgpu.errors import InputError
from roughgpu.evaluation.cells import Cells
from roughgpu.evaluation.folds import Fold
from roughgpu.evaluation.rebinning import raw_columns
from roughgpu.formatting import format_names, pluralize
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.origin import on_host
from roughgpu_kernels.table import COUNT, HostArray, code_type, is_on_device, to_host


class OtherRows:
    """Test rows, which are read as ``predict`` reads new rows. It iterates as ``Folds`` does."""

    splits_rows = False

    def __init__(self, table: DecisionTable, test: Any, layout: Mapping[str, Any]) -> None:
        self._table, self._decision, self.notes = table, str(table.decision), list[str]()
        cells, weights = self._read(test, layout)
        self.classes = table.classes
        """The table's classes, and then those that only the test rows have."""
        classes = self._class_numbers(cells, weights)
        rows = np.flatnonzero((classes != UNSEEN) & (weights > 0))
        cells = cells.take(rows)

        training = replace(table, encoded=table.encoded.moved(to_host))
        training_cells = Cells(raw_columns(training, training.encoded.host_weights()))
        training = replace(training, origin=training_cells.as_origin(table.origin))
        test_rows = self._codes(cells, len(rows)), classes[rows], weights[rows]
        numbers = np.arange(len(table.classes))
        self._fold = Fold(training, numbers, *test_rows, training_cells, cells, table)

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[Fold]:
        yield self._fold

    def _read(self, test: Any, layout: Mapping[str, Any]) -> tuple[Cells, HostArray]:
        """The attributes and the decision of the test rows, and their weights."""
        table, decision = self._table, self._decision
        if isinstance(test, DecisionTable):
            raise InputError(
                "test takes raw rows, since a DecisionTable has bins of its own. Give the frame, "
                "the path or (X, y)."
            )
        if not isinstance(test, tuple):
            return self._read_columns(test, (*table.attributes, decision), layout)
        import pandas as pd

        labels = to_host(test[-1]) if test and is_on_device(test[-1]) else test and test[-1]
        if len(test) != 2 or np.ndim(labels) != 1:
            raise InputError("As a tuple, test must be (X, y), with one class in y for each row.")
        cells, weights = self._read_columns(test[0], table.attributes, layout)
        if len(labels) != len(weights):
            raise InputError(
                f"test has {pluralize(len(weights), 'row')} in X and {len(labels):,} in y. Give "
                "each row one class."
            )
        classes, _ = self._read_columns(pd.DataFrame({decision: labels}), (decision,), {})
        return cells._replace(columns={**cells.columns, **classes.columns}), weights

    def _read_columns(
        self, rows: Any, names: tuple[str, ...], layout: Mapping[str, Any]
    ) -> tuple[Cells, HostArray]:
        encoder = self._table.encoder
        settings, fitted = encoder.parse_settings, (names, encoder.columns, encoder.decision)
        weighted = next((c.name for c in self._table.columns if c.role == "weights"), None)
        domains = {name: encoder.domains[name] for name in names}
        with new_rows.opened(rows, layout, new_rows.FittedNames(*fitted), domains, settings) as new:
            source, options = on_host(new[0]), new[1]
            if not source.n_rows:
                raise InputError("test has no rows. Give it at least one.")
            positions: dict[str | None, int] = {name: j for j, name in enumerate(source.names)}
            reader = SourceEncoder(source, options, None)
            columns = {name: reader.read(positions[name]) for name in names}
            weights = read_weights(source, options, positions.get(weighted))
        self.notes += [f"In the test rows: {note}" for note in source.notes]
        if weights is not None:
            checked_total(weights)
        elif self._table.encoded.weights is not None and names != (self._decision,):
            self.notes.append("The test rows have no column of weights, so each counts once.")
        is_text = bool(source.missing or settings.format_missing)
        cells = Cells(columns, is_text, is_text and not settings.keeps_case)
        return cells, np.ones(source.n_rows, COUNT) if weights is None else weights.astype(COUNT)

    def _class_numbers(self, cells: Cells, weights: HostArray) -> HostArray:
        """Each row's position in ``classes``, which gains any new ones, or -1 if it has none."""
        (domain, codes), numbers = cells.matched(
            self._decision, self._table.domains[self._decision]
        )
        sizes = np.bincount(codes, weights, len(numbers)).astype(COUNT)
        is_new = (numbers == UNSEEN) & (sizes > 0) & (np.arange(len(sizes)) < domain.n_known)
        new = [domain.values[code] for code in np.flatnonzero(is_new)]
        if not sizes[numbers != UNSEEN].any():
            theirs = format_names(list(map(str, new))) if new else "none"
            raise InputError(
                f"No test row has a class of the table. The table has "
                f"{format_names(list(map(str, self.classes)))}, and the test rows have {theirs}."
            )
        if new:
            self.notes.append(
                f"The table lacks the class of {pluralize(int(sizes[is_new].sum()), 'test row')}, "
                f"which no classifier can get right: {format_names(list(map(str, new)))}."
            )
        numbers[is_new] = len(self.classes) + np.arange(len(new))
        self.classes += tuple(new)
        if n_lacking := int(sizes[numbers == UNSEEN].sum()):
            self.notes.append(f"Left out {pluralize(n_lacking, 'test row')} without a class.")
        return numbers[codes]

    def _codes(self, cells: Cells, n_rows: int) -> HostArray:
        """The codes of the attributes, as ``Fold.test_codes`` has them."""
        table, with_unseen = self._table, []
        max_code = max(table.encoded.sizes, default=0)
        codes = np.empty((len(table.attributes), n_rows), code_type(max_code + 1))
        for a, name in enumerate(table.attributes):
            column, lookup = cells.matched(name, domain := table.domains[name])
            _take_nearest_numbers(lookup, column, domain)
            codes[a] = np.where(lookup == UNSEEN, len(domain.values), lookup)[column.codes]
            if (codes[a] == len(domain.values)).any():
                with_unseen.append(name)
        if with_unseen:
            self.notes.append(
                "Test rows have values or missing cells that the table lacks, in "
                f"{format_names(with_unseen)}."
            )
        return codes


def _take_nearest_numbers(lookup: HostArray, column: Encoded, domain: Domain) -> None:
    """Give each number that an attribute without bins never had the code of the nearest."""
    if not (domain.numeric and domain.cuts is None and domain.n_known):
        return
    known = np.array(domain.values[: domain.n_known], float)
    middles = known[:-1] / 2 + known[1:] / 2
    for code in np.flatnonzero(lookup == UNSEEN):
        if isinstance(value := column.domain.values[code], int | float):
            lookup[code] = middles.searchsorted(value)
