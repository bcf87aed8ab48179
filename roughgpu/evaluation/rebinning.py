"""Cuts a table's bins and fills its missing cells anew, from the training rows alone."""

import itertools
from contextlib import suppress
from dataclasses import replace

import numpy as np

from roughgpu.columns.domain import intervals
from roughgpu.columns.inference import Reading
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu.encoding.discretize import Binning
from roughgpu.encoding.source_encoder import encoding_threads
from roughgpu.encoding.subsets import split_columns
from roughgpu.errors import InputError
from roughgpu.evaluation.cells import in_bins_of
from roughgpu.formatting import format_names
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray, to_host

GONE = "the rows that the table was made from have changed or are gone, as after pickling"


class Rebinner:
    """Holds a table's columns on the host, and the raw cells of those with learnt codes."""

    def __init__(self, table: DecisionTable, weights: HostArray) -> None:
        self._table, self._weights, self.notes = table, weights, list[str]()
        self.columns = split_columns(table.encoded.moved(to_host), table.domains)
        self.raw = raw_columns(table, weights)
        if (origin := table.origin) is None:
            return
        self._options, names = origin.options, origin.attributes
        if self.raw:
            return
        if origin.options.discretize == "mdl":
            raise InputError(
                f"mdl bins have seen every row's class, and cannot be cut again in each fold: "
                f"{GONE}. Make the table again."
            )
        note = f"Bins and fill values are the whole table's, since {GONE}. No class had a say."
        if further := [name for name in names if table.domains[name].further_cuts]:
            self.columns |= {name: _without_further_cuts(self.columns[name]) for name in further}
            note += f" The further cuts in {format_names(further)} were left out for that."
        self.notes.append(note)

    def refitted(self, training: HostArray) -> dict[str, Encoded]:
        """All rows of all columns, with the cuts and fill values that these row weights give."""
        if not (names := list(self.raw)):
            return self.columns
        classes = self.columns[str(self._table.decision)].codes
        n_threads = encoding_threads(len(training))
        binning = Binning.of(self._options, classes, training)
        columns = parallel_map(lambda name: self._refit(name, training, binning), names, n_threads)
        return self.columns | dict(zip(names, columns, strict=True))

    def _refit(self, name: str, training: HostArray, binning: Binning) -> Encoded:
        (column, nominal, *_), options = self.raw[name], self._options
        assert column is not None
        fill = options.on_missing == "fill"
        if name in options.cuts:
            fitted = encode_in_bins(name, column, training, options.cuts[name], fill).domain
        else:
            fitted = encode(column, training, None if nominal else binning, fill).domain
        domain, codes = in_bins_of(fitted, name, self.raw[name], self._weights)
        if fitted.fill is not None:
            codes = np.where(codes == domain.n_known, domain.values.index(fitted.fill), codes)
            domain = replace(domain, values=domain.values[:-1], fill=fitted.fill)
        return Encoded(replace(domain, numeric=False) if nominal else domain, codes)


def raw_columns(table: DecisionTable, weights: HostArray) -> dict[str, Reading]:
    """The raw cells of the columns with learnt codes, or none if they have changed or are gone."""
    if (origin := table.origin) is None or origin.read is None:
        return {}
    columns = split_columns(table.encoded.moved(to_host), table.domains)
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
    return bool((lookup[codes] == table_codes)[weights > 0].all())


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
