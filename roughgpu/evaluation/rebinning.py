"""Cuts a table's bins and fills its missing cells anew, from the training rows alone."""

import itertools
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from roughgpu.columns.domain import Domain, intervals
from roughgpu.columns.inference import Reading
from roughgpu.columns.options import CUT_BY_CLASSES, Options
from roughgpu.columns.source import Categories, Column, Numbers
from roughgpu.columns.subnormals import has_subnormals
from roughgpu.encoding import joint
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu.encoding.device.on_device import encode_together
from roughgpu.encoding.missing import filling
from roughgpu.encoding.seen_classes import filled_by_class
from roughgpu.encoding.source_encoder import encoding_threads
from roughgpu.encoding.subsets import split_columns
from roughgpu.errors import InputError
from roughgpu.evaluation.cells import in_bins_of
from roughgpu.formatting import format_names
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import (
    Array,
    EncodedTable,
    HostArray,
    array_module,
    is_on_device,
    padded,
    to_device_of,
)

GONE = (
    "the rows that the table was made from have changed or are gone, as after pickling or saving "
    "with --codes-only"
)


class RawColumns(NamedTuple):
    """The raw cells of columns with learnt codes, and the table's classes and weights.

    All are on the host, or all on one device.
    """

    columns: Mapping[str, Reading]
    options: Options
    classes: Array
    weights: Array | None

    def fitted(self, training: Array) -> dict[str, Domain]:
        """The cuts and fill values that these row weights give."""
        known = self._fitted_together(training) if is_on_device(training) else {}
        if not (names := [name for name in self.columns if name not in known]):
            return known
        binning = Binning.of(self.options, self.classes, training)

        def fit(name: str) -> Domain:
            return self._fit(name, self.columns[name].column, training, binning).domain

        n_threads = 1 if is_on_device(training) else encoding_threads(len(training))
        return known | dict(zip(names, parallel_map(fit, names, n_threads), strict=True))

    def encoded(self, name: str, fitted: Domain) -> Encoded:
        """All rows of a column, with the cuts and the fill value that were fitted to some."""
        domain, codes = in_bins_of(fitted, name, self.columns[name], self.weights)
        if fitted.fill is not None:
            fill = domain.values.index(fitted.fill)
            codes = array_module(codes).where(codes == domain.n_known, fill, codes)
            domain = replace(domain, values=domain.values[:-1], fill=fitted.fill)
        domain, is_nominal = replace(domain, cut_by=fitted.cut_by), self.columns[name].nominal
        return Encoded(replace(domain, numeric=False) if is_nominal else domain, codes)

    def only(self, names: Iterable[str]) -> "RawColumns":
        return self._replace(columns={name: self.columns[name] for name in names})

    def for_device(self) -> "RawColumns":
        """The columns that a device can cut: plain numbers, unless mdl or a joint step is asked."""
        if self.options.discretize == "mdl" or joint.has_joint_steps(self.options):
            return self.only(())
        return self.only(name for name, raw in self.columns.items() if _is_plain(raw.column))

    @property
    def host_bytes(self) -> int:
        """What ``moved_beside`` has yet to upload."""
        arrays = (array for raw in self.columns.values() for array in raw.column or ())
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))

    def moved_beside(self, table: EncodedTable) -> "RawColumns":
        """Columns of plain numbers, where a table of the same rows is."""
        columns = {}
        for name, raw in self.columns.items():
            column = raw.column
            assert isinstance(column, Numbers)
            missing = None if column.missing is None else to_device_of(table.codes, column.missing)
            values = to_device_of(table.codes, column.values)
            columns[name] = raw._replace(column=Numbers(values, None, missing))
        weights = None if table.weights is None else table.weights[: table.n_rows]
        return RawColumns(columns, self.options, table.classes[: table.n_rows], weights)

    def _fitted_together(self, training: Array) -> dict[str, Domain]:
        """The domains of the columns that a device can settle at once, without sorting them."""
        names = list(self.columns)
        numbers = {
            a: (name, cast(Numbers, self.columns[name].column)) for a, name in enumerate(names)
        }
        codes = array_module(training).empty((len(names), padded(len(training))), np.uint8)

        def fit(a: int, stand_in: Numbers, weights: HostArray, binning: Binning) -> Encoded:
            return self._fit(names[a], stand_in, weights, binning)

        domains = encode_together(numbers, codes, fit, self.options, training, self.classes)
        return {names[a]: domain for a, domain in domains.items()}

    def _fit(
        self, name: str, column: Numbers | Categories | None, weights: Array, binning: Binning
    ) -> Encoded:
        assert column is not None
        cuts, fill = self.options.cuts, self.options.on_missing == "fill"
        if name in cuts:
            return encode_in_bins(name, column, weights, cuts[name], fill)
        return encode(column, weights, None if self.columns[name].nominal else binning, fill)


class Rebinner:
    """Holds the columns of a table on the host, and the raw cells of those with learnt codes."""

    def __init__(self, table: DecisionTable, weights: HostArray) -> None:
        self.columns, self.notes = split_columns(table.encoded, table.domains), list[str]()
        origin, classes = table.origin, table.encoded.host_classes()
        self.may_change = origin is not None
        """Whether the codes of a fold may differ from the table's."""
        options = Options() if origin is None else origin.options
        self.raw = RawColumns(raw_columns(table, weights), options, classes, weights)
        self._attributes = table.attributes
        if not self.raw.columns:
            _check_saw_no_class(table, options)
        if origin is None or self.raw.columns:
            return
        note = f"Bins and fill values are the whole table's, since {GONE}. No class had a say."
        if further := [name for name in origin.attributes if table.domains[name].further_cuts]:
            self.columns |= {name: _without_further_cuts(self.columns[name]) for name in further}
            note += f" The further cuts in {format_names(further)} were left out for that."
        self.notes.append(note)

    def refitted(self, training: HostArray, known: Mapping[str, Domain]) -> dict[str, Encoded]:
        """All rows of all columns, with the cuts and fill values that these row weights give.

        Those of some columns may be ``known`` already.
        """
        if not (names := list(self.raw.columns)):
            return self.columns
        fitted = self.raw.only(n for n in names if n not in known).fitted(training) | dict(known)
        columns = self.columns | self._encoded(fitted)
        if not joint.has_joint_steps(self.raw.options):
            return columns
        return columns | self._jointly({name: columns[name] for name in self._attributes}, training)

    def as_new_rows(self, columns: dict[str, Encoded]) -> dict[str, Encoded]:
        """Refitted columns for testing, in which no cell was filled by its own row's class."""
        filled = {name: domain for name, (domain, _) in columns.items() if domain.filled_by}
        return columns | self._encoded(filled)

    def _jointly(self, attributes: dict[str, Encoded], training: HostArray) -> dict[str, Encoded]:
        """The columns with learnt codes, after the steps that look at all attributes together."""
        learnt, options, classes, _ = self.raw
        if names := joint.names_to_cut({name: attributes[name].domain for name in learnt}, options):
            raw = {name: cast(Numbers, learnt[name].column) for name in names}
            bins = joint.discerning_bins(attributes, raw, classes, training, options)
            attributes |= self._encoded({name: column.domain for name, column in bins.items()})
        if options.on_missing in filling.FILLED_BY:
            attributes |= filling.filled(attributes, classes, training, options.on_missing)
        return {name: attributes[name] for name in learnt}

    def _encoded(self, fitted: Mapping[str, Domain]) -> dict[str, Encoded]:
        names, n_threads = list(fitted), encoding_threads(len(self.raw.classes))
        columns = parallel_map(lambda name: self.raw.encoded(name, fitted[name]), names, n_threads)
        return dict(zip(names, columns, strict=True))


def raw_columns(table: DecisionTable, weights: HostArray) -> dict[str, Reading]:
    """The raw cells of a host table's learnt columns, or none if they have changed or are gone."""
    if (origin := table.origin) is None or origin.read is None:
        return {}
    columns = split_columns(table.encoded, table.domains)
    with suppress(InputError):
        raw = dict(zip(origin.attributes, origin.read(origin.attributes, weights), strict=True))
        if all(_is_unchanged(name, raw[name], columns[name], weights) for name in raw):
            return raw
    return {}


def _is_unchanged(name: str, raw: Reading, column: Encoded, weights: HostArray) -> bool:
    """Whether the raw cells still give the codes that the table has."""
    fitted, table_codes = column
    domain, codes = in_bins_of(fitted, name, raw, weights)
    ranks = {value: code for code, value in enumerate(fitted.values)}
    lookup = np.array([ranks.get(fitted.fill if v is None else v, -1) for v in domain.values])
    is_same = lookup[codes] == table_codes
    if fitted.filled_by:
        is_same |= codes == domain.n_known
    return bool(is_same[weights > 0].all())


def _check_saw_no_class(table: DecisionTable, options: Options) -> None:
    """Raise if the codes of a table whose raw cells are gone would give test classes away."""
    methods = [options.discretize, *(domain.cut_by for domain in table.domains.values())]
    if method := next((method for method in methods if method in CUT_BY_CLASSES), None):
        raise InputError(
            f"{method} bins have seen every row's class, and cannot be cut again in each fold: "
            f"{GONE}. Make the table again."
        )
    if filled_by_class(table.domains):
        raise InputError(
            "Cells that were filled by class give their row's class away, and cannot be filled "
            f"again in each fold: {GONE}. Make the table again."
        )


def _is_plain(column: Column | None) -> bool:
    """Whether a column has a number for each cell, which a device reads as the host does."""
    if not isinstance(column, Numbers) or column.indices is not None:
        return False
    return column.values.dtype.kind in "iuf" and not has_subnormals(column.values)


def _without_further_cuts(column: Encoded) -> Encoded:
    """A column in its quantile bins alone, which have seen no class."""
    domain, codes = column
    assert domain.cuts is not None
    is_kept = [cut not in domain.further_cuts for cut in domain.cuts]
    cuts = tuple(itertools.compress(domain.cuts, is_kept))
    values = (*intervals(cuts), *domain.values[domain.n_known :])
    merged = np.cumsum([0, *is_kept, 1]).astype(codes.dtype)  # the last is for missing cells
    fill = None if domain.fill is None else values[merged[domain.values.index(domain.fill)]]
    domain = replace(domain, values=values, cuts=cuts, fill=fill, further_cuts=())
    return Encoded(domain, merged[codes])
