"""Stratified folds. Each has a table of its training rows, in which the test rows had no say."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.errors import InputError
from roughgpu.evaluation.rebinning import Coded, Rebinner
from roughgpu.row_choice import row_weights
from roughgpu.table import DecisionTable
from roughgpu.wording import counted, listed
from roughgpu_kernels.encoded import (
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


class Fold(NamedTuple):
    training: DecisionTable
    classes: HostArray
    """For each class of the training rows, its number in the whole table."""
    test_codes: HostArray
    """By attribute and row."""
    test_classes: HostArray
    test_weights: HostArray


class Folds:
    """A row stays in one fold whatever its weight, so that it is never tested on itself."""

    def __init__(self, table: DecisionTable, count: int, rng: np.random.Generator) -> None:
        self._table, self._count = table, count
        self._encoded, self._weights = table.encoded.moved(to_host), row_weights(table)
        rows = np.arange(table.n_rows) if self._weights is None else np.flatnonzero(self._weights)
        if count > len(rows):
            raise InputError(
                f"{count:,} folds need a row each, and the table has {len(rows):,}. "
                "Ask for fewer with folds= (--folds), from 2."
            )
        rows = rng.permutation(rows)
        rows = rows[np.argsort(self._encoded.classes[rows], kind="stable")]
        self._numbers = np.full(table.n_rows, -1, np.int32)
        self._numbers[rows] = np.arange(len(rows)) % count
        self._rebinner = Rebinner(table)
        self.notes = list(self._rebinner.notes)
        sizes = np.bincount(self._encoded.classes[rows])
        if rare := [str(table.classes[q]) for q in np.flatnonzero(sizes < count)]:
            self.notes.append(
                f"{counted(len(rare), 'class')} had fewer rows than the {count:,} folds: "
                f"{listed(rare)}. Each row was still tested once, and a class of one row is never "
                "predicted, since its fold has not seen it."
            )

    def __iter__(self) -> Iterator[Fold]:
        for number in range(self._count):
            is_test = self._numbers == number
            is_training = ~is_test & (self._numbers >= 0)
            anew = self._rebinner.columns(is_training)
            yield self._fold(np.flatnonzero(is_training), np.flatnonzero(is_test), anew)

    def _fold(self, training: HostArray, test: HostArray, anew: Mapping[str, Coded]) -> Fold:
        table, encoded = self._table, self._encoded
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
        weights = np.ones(table.n_rows, COUNT) if self._weights is None else self._weights
        kept = None if self._weights is None else pad(weights[training], WEIGHT)
        part = replace(
            table,
            domains=domains,
            total_weight=int(weights[training].sum()),
            n_input_rows=len(training),
            input_rows=None,
            origin=None,
            encoded=EncodedTable(len(training), codes, sizes, pad(classes, CLASS), len(held), kept),
        )
        return Fold(part, held, test_codes, encoded.classes[test], weights[test])
