"""Stratified folds. Each has a table of its training rows, in which the test rows had no say."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.errors import InputError
from roughgpu.evaluation import stratify
from roughgpu.evaluation.rebinning import Coded, Rebinner
from roughgpu.formatting import format_names, pluralize
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.table import (
    CLASS,
    COUNT,
    WEIGHT,
    EncodedTable,
    HostArray,
    code_type,
    pad,
    padded,
    to_host,
)

WHOLE = "Each row was tested with its whole weight, by a fold that had not seen it."
COUNTS = "If the weights count separate observations, pass split_weights=True (--split-weights)."
SPLIT = (
    "The copies of each row were dealt among the folds. Unless the weights count separate "
    "observations, this overstates the accuracy."
)


class Fold(NamedTuple):
    training: DecisionTable
    classes: HostArray
    """For each class of the training rows, its number in the whole table."""
    test_codes: HostArray
    """By attribute and row."""
    test_classes: HostArray
    test_weights: HostArray


class Folds:
    """A row is tested by one fold, unless ``split_weights`` deals its copies out among all."""

    def __init__(
        self,
        table: DecisionTable,
        count: int,
        rng: np.random.Generator,
        split_weights: bool = False,
    ) -> None:
        self._table, self._count, self._encoded = table, count, table.encoded.moved(to_host)
        weights, classes = row_weights(table), self._encoded.classes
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

    def __iter__(self) -> Iterator[Fold]:
        for test in self.test_weights():
            training = self._weights - test
            yield self._fold(training, test, self._rebinner.columns(training))

    def test_weights(self) -> Iterator[HostArray]:
        """For each fold, how many copies of each row it tests."""
        deal = stratify.copies if self.splits_rows else stratify.whole_rows
        return deal(self._rows, self._encoded.classes, self._weights, self._count, self._seed)

    def _fold(self, weights: HostArray, tested: HostArray, anew: Mapping[str, Coded]) -> Fold:
        table, encoded = self._table, self._encoded
        training, test = np.flatnonzero(weights), np.flatnonzero(tested)
        columns = {
            name: anew.get(name) or Coded(table.domains[name], codes)
            for name, codes in zip(table.attributes, encoded.codes, strict=True)
        }
        sizes = tuple(len(own.domain.values) for own in columns.values())
        kind = code_type(max(sizes, default=1))
        codes, test_codes = (
            np.zeros((len(sizes), n), kind) for n in (padded(len(training)), len(test))
        )
        for a, own in enumerate(columns.values()):
            codes[a, : len(training)], test_codes[a] = own.codes[training], own.codes[test]

        held, classes = np.unique(encoded.classes[training], return_inverse=True)
        decision = str(table.decision)
        domains = {name: own.domain for name, own in columns.items()}
        domains[decision] = replace(
            table.domains[decision], values=tuple(table.classes[q] for q in held)
        )
        kept = None if encoded.weights is None else pad(weights[training], WEIGHT)
        part = replace(
            table,
            domains=domains,
            total_weight=int(weights[training].sum()),
            n_input_rows=len(training),
            input_rows=None,
            origin=None,
            encoded=EncodedTable(len(training), codes, sizes, pad(classes, CLASS), len(held), kept),
        )
        return Fold(part, held, test_codes, encoded.classes[test], tested[test])
