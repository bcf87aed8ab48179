"""Stratified folds. Each has a table of its training rows, in which the test rows had no say."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.backends.gpu.residence import device_holding
from roughgpu.encoding.subsets import take_rows
from roughgpu.errors import InputError
from roughgpu.evaluation import stratify
from roughgpu.evaluation.cells import Cells
from roughgpu.evaluation.on_device import DeviceFolds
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
    """It is on the host, and its origin gives the raw cells of the training rows alone."""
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
    resident: DecisionTable
    """The training rows for choosing attributes: on the GPU, if one holds the whole table."""


class Folds:
    """A row is tested by one fold, unless ``split_weights`` deals its copies out among all."""

    def __init__(
        self,
        table: DecisionTable,
        count: int,
        rng: np.random.Generator,
        split_weights: bool = False,
    ) -> None:
        self._table, self._count = replace(table, encoded=table.encoded.moved(to_host)), count
        self._classes = classes = self._table.encoded.host_classes()
        weights = row_weights(self._table)
        self._weights = np.ones(table.n_rows, COUNT) if weights is None else weights
        rows = rng.permutation(np.flatnonzero(self._weights))
        rows = rows[np.argsort(classes[rows], kind="stable")]
        has_copies = len(rows) < table.total_weight
        seed = int(rng.integers(2**63)) if has_copies else None
        self.splits_rows = has_copies and split_weights

        sizes = np.bincount(classes[rows], self._weights[rows] if self.splits_rows else None)
        if count > sizes.sum():
            raise InputError(
                f"{count:,} folds need a row each, and the table has {int(sizes.sum()):,}. "
                "Ask for fewer with folds= (--folds), from 2."
                + (f" {COUNTS}" if count <= table.total_weight else "")
            )
        self.classes = table.classes
        self._dealing = rows, classes, self._weights, count, seed
        self._fold_of_row = None if self.splits_rows else stratify.whole_rows(*self._dealing)
        self._rebinner = Rebinner(self._table, self._weights)
        self._on_device = DeviceFolds(table, self._rebinner, self._fold_of_row)
        self._encoded = table.encoded
        self._kept: list[Fold] | None = None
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
        folds = itertools.starmap(self._fold, enumerate(self.test_weights()))
        if self._kept is None or device_holding(self._encoded) is not None:
            self._kept = None
            return folds
        self._kept = self._kept or list(folds)
        return iter(self._kept)

    def keep(self) -> None:
        """Make the folds once for all later loops, unless a GPU holds the table and makes them."""
        self._kept = []

    def test_weights(self) -> Iterator[HostArray]:
        """For each fold, how many copies of each row it tests."""
        if self._fold_of_row is None:
            return stratify.copies(*self._dealing)
        return (self._weights * (self._fold_of_row == number) for number in range(self._count))

    def _fold(self, number: int, tested: HostArray) -> Fold:
        """The attributes keep all their codes, so that those of the test rows have a meaning."""
        table, weights = self._table, self._weights - tested
        training, test = np.flatnonzero(weights), np.flatnonzero(tested)
        classes = np.flatnonzero(np.bincount(self._classes[training]))
        columns, on_device = self._on_device.training(number, weights, classes)
        decision, row_counts = table.decision, None if table.encoded.weights is None else weights
        encoded, domains = take_rows(columns, decision, row_counts, training, [decision])
        encoder = replace(table.encoder, domains=domains)
        part = DecisionTable(encoder, encoded, int(weights.sum()), table.columns, (), len(training))
        cells = Cells(self._rebinner.raw.columns)
        training_cells = cells.take(training)
        resident = part
        if on_device is not None:
            resident = replace(part, encoded=on_device, n_input_rows=table.n_rows)
        part = replace(part, origin=training_cells.as_origin(table.origin))
        columns = self._rebinner.as_new_rows(columns)
        test_codes = take_rows(columns, table.decision, None, test)[0].codes[:, : len(test)]
        test_rows = test_codes, self._classes[test], tested[test]
        return Fold(part, classes, *test_rows, training_cells, cells.take(test), resident)
