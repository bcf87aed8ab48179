"""Stratified folds. Each has a table of its training rows, in which the test rows had no say."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.subsets import take_rows
from roughgpu.errors import InputError
from roughgpu.evaluation import stratify
from roughgpu.evaluation.cells import Cells
from roughgpu.evaluation.rebinning import Rebinner
from roughgpu.formatting import format_names, pluralize
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.table import COUNT, HostArray, to_host

WHOLE = "Each row was tested with its whole weight, by a fold that had not seen it."
COUNTS = "If the weights count separate observations, pass split_weights=True (--split-weights)."
SPLIT = (
    "The copies of each row were dealt among the folds. Unless the weights count separate "
    "observations, this overstates the accuracy."
)


class Fold(NamedTuple):
    training: DecisionTable
    """Its origin gives the raw cells of the training rows alone."""
    classes: HostArray
    """For each class of the training rows, its number in the whole table."""
    test_codes: HostArray
    """The codes of the test rows, as (n_attributes, n_test_rows) unsigned integers.

    A value that is not in its attribute's domain has the code after the last.
    """
    test_classes: HostArray
    test_weights: HostArray
    training_cells: Cells
    """The raw cells of the columns with learnt codes, unless those are gone."""
    test_cells: Cells
    """The raw cells of at least those columns."""


class Folds:
    """A row is tested by one fold, unless ``split_weights`` deals its copies out among all."""

    def __init__(
        self,
        table: DecisionTable,
        count: int,
        rng: np.random.Generator,
        split_weights: bool = False,
    ) -> None:
        self._table, self._count, weights = table, count, row_weights(table)
        self._classes = classes = to_host(table.encoded.classes)
        self._weights = np.ones(table.n_rows, COUNT) if weights is None else weights
        rows = rng.permutation(np.flatnonzero(self._weights))
        self._rows = rows[np.argsort(classes[rows], kind="stable")]
        has_copies = len(rows) < table.total_weight
        self._seed = int(rng.integers(2**63)) if has_copies else None
        self.splits_rows = has_copies and split_weights

        sizes = np.bincount(classes[rows], self._weights[rows] if self.splits_rows else None)
        if count > sizes.sum():
            raise InputError(
                f"{count:,} folds need a row each, and the table has {int(sizes.sum()):,}. "
                "Ask for fewer with folds= (--folds), from 2."
                + (f" {COUNTS}" if count <= table.total_weight else "")
            )
        self.classes = table.classes
        self._rebinner = Rebinner(table, self._weights)
        self.notes = list(self._rebinner.notes)
        if has_copies:
            self.notes.append(SPLIT if split_weights else f"{WHOLE} {COUNTS}")
        if rare := [str(table.classes[q]) for q in np.flatnonzero(sizes < count)]:
            self.notes.append(
                f"{pluralize(len(rare), 'class')} had fewer rows than the {count:,} folds: "
                f"{format_names(rare)}. Each row was still tested once, and a class of one row is "
                "never predicted, since its fold has not seen it."
            )

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Fold]:
        for test in self.test_weights():
            training = self._weights - test
            yield self._fold(training, test, self._rebinner.refitted(training))

    def test_weights(self) -> Iterator[HostArray]:
        """For each fold, how many copies of each row it tests."""
        deal = stratify.copies if self.splits_rows else stratify.whole_rows
        return deal(self._rows, self._classes, self._weights, self._count, self._seed)

    def _fold(self, weights: HostArray, tested: HostArray, columns: Mapping[str, Encoded]) -> Fold:
        """The attributes keep all their codes, so that those of the test rows have a meaning."""
        table, training, test = self._table, np.flatnonzero(weights), np.flatnonzero(tested)
        decision, row_counts = table.decision, None if table.encoded.weights is None else weights
        encoded, domains = take_rows(columns, decision, row_counts, training, [decision])
        encoder = replace(table.encoder, domains=domains)
        part = DecisionTable(encoder, encoded, int(weights.sum()), table.columns, (), len(training))
        cells = Cells(self._rebinner.raw)
        training_cells = cells.take(training)
        part = replace(part, origin=training_cells.as_origin(table.origin))
        test_codes = take_rows(columns, table.decision, None, test)[0].codes[:, : len(test)]
        classes = np.flatnonzero(np.bincount(self._classes[training]))
        test_rows = test_codes, self._classes[test], tested[test]
        return Fold(part, classes, *test_rows, training_cells, cells.take(test))
