"""The fitted encoder of a table: ``fit`` learns the domains, and ``transform`` applies them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughgpu.backends.sparse.table import SparseTable
from roughgpu.columns.domain import ColumnReading, Domain, ParseSettings
from roughgpu.columns.missing_marks import check_source_marks
from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.encoding import new_rows, roles
from roughgpu.encoding.device import uploading
from roughgpu.encoding.joint import with_joint_steps
from roughgpu.encoding.lookup import coder
from roughgpu.encoding.missing.dropping import GAPS, NO_CLASS, without_gaps
from roughgpu.encoding.new_rows import NewRows
from roughgpu.encoding.notes import domain_notes, identifier_notes
from roughgpu.encoding.source_encoder import SourceEncoder, encoding_on
from roughgpu.encoding.subsets import assemble, split_columns, take_rows
from roughgpu.encoding.weights import checked_total, read_weights
from roughgpu.encoding.wide.sparse_encoder import SparseEncoder, sparse_without_gaps, stays_sparse
from roughgpu.errors import InputError
from roughgpu.utils import limits
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import CLASS, ROW, EncodedTable, HostArray, to_device_of, to_host


@public
@dataclass(frozen=True)
class TableEncoder:
    """All that was learnt from a table's rows about how to turn cells into codes.

    It holds no rows. A table keeps its encoder as ``table.encoder``, and rules keep a part of it.

    Attributes
    ----------
    attributes : tuple of str
        The condition attributes, which new rows must have.
    domains : mapping of str to Domain
        What the codes of each encoded column stand for: the attributes, and then any decision.
    columns : tuple of str
        The names of all the input's columns, by which rows without names are read.
    parse_settings : ParseSettings
        The marks of missing cells, and whether letter case counts.
    decision : str or None
        The name of the decision.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([["a"], ["b"]], ["no", "yes"])
    >>> table.encoder.domains["x0"].values
    ('a', 'b')
    """

    attributes: tuple[str, ...]
    domains: Mapping[str, Domain]
    columns: tuple[str, ...]
    parse_settings: ParseSettings
    decision: str | None

    @staticmethod
    def fit(source: Source, decision: str | int | None, options: Options) -> "FittedTable":
        """Learn an encoder from raw columns, and find their codes on the way.

        Every way of making a :class:`DecisionTable` calls this, so use one of those.

        Parameters
        ----------
        source : Source
            The raw columns, as a reader gives them.
        decision : str, int or None
            The column that holds the classes, as in :func:`read_table`.
        options : Options
            The checked options of the table.

        Returns
        -------
        FittedTable
            The encoder, with the codes of the rows.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([["a"], ["b"]]).encoder.attributes
        ('x0',)
        """
        if not source.n_rows:
            raise InputError("The table has no rows. Give it at least one.")
        cure = "Merge equal rows, or split the table."
        limits.check("rows", source.n_rows, limits.MAX_ROWS, cure)
        options, device = roles.resolved(source, options), uploading.device_for(source)
        with encoding_on(device):
            return _fit(uploading.on_device(source, device), decision, options)

    def transform(self, rows: Any, **options: Any) -> NewRows:
        """Give new rows the codes of the table that the encoder was fitted to.

        Parameters
        ----------
        rows : frame, array or path
            Raw rows. Columns are found by name, or by position if the table's had no names.
        **options
            The options of a file's layout, ``date_order`` and ``missing``, as in ``read_table``.

        Returns
        -------
        NewRows
            Its ``codes(name)`` has each row's code, or -1 for a value that the table never had.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[2, "a"], [30, "b"]], cuts={"x0": [10]})
        >>> rows = table.encoder.transform([[99, "a"], [5, "z"]])
        >>> rows.codes("x0").tolist(), rows.codes("x1").tolist()
        ([1, 0], [0, -1])
        """
        with self._transforming(rows, options) as (new, _):
            return new

    @contextmanager
    def _transforming(
        self, rows: Any, options: Mapping[str, Any]
    ) -> Iterator[tuple[NewRows, Source]]:
        """The transformed rows, and their raw columns, which can be had until the context ends."""
        if isinstance(rows, FittedTable):
            raise InputError("Give raw rows, not a DecisionTable: the frame, array or path.")
        domains = {name: self.domains[name] for name in self.attributes if name in self.domains}
        fitted_names = new_rows.FittedNames(self.attributes, self.columns, self.decision)
        with new_rows.opened(rows, options, fitted_names, domains, self.parse_settings) as opened:
            source, by_domains, raw = opened
            yield self._coded(source, by_domains, domains), raw

    def _coded(self, source: Source, options: Options, domains: Mapping[str, Domain]) -> NewRows:
        if not source.n_rows:
            empty = np.zeros(0, np.intp)
            return NewRows(0, dict.fromkeys(domains, (empty, empty)), ())
        positions = [j for j, name in enumerate(source.names) if name in domains]
        with encoding_on(source.device):
            codes, new_domains = SourceEncoder(source, options, None).attributes(positions)
            codes = to_host(codes)[:, : source.n_rows]
        is_text = bool(source.missing or self.parse_settings.format_missing)
        folds_case = is_text and not self.parse_settings.keeps_case
        columns = {}
        for (name, domain), indices in zip(new_domains.items(), codes, strict=True):
            code_of = coder(domains[name], is_text, folds_case)
            columns[name] = np.array([*map(code_of, domain.values)]), indices
        values = {name: domain.values for name, domain in new_domains.items()}
        return NewRows(source.n_rows, columns, tuple(source.notes), values)


@dataclass(frozen=True, eq=False, repr=False)
class FittedTable:
    """An encoder with the rows that it was fitted to. ``DecisionTable`` describes the fields."""

    encoder: TableEncoder
    encoded: EncodedTable
    total_weight: int
    columns: tuple[ColumnReading, ...]
    notes: tuple[str, ...]
    n_input_rows: int
    input_rows: HostArray | None = None
    weights_are_counts: bool = True


def fitted_encoder(
    source: Source, options: Options, domains: Mapping[str, Domain], decision: int | None
) -> TableEncoder:
    """The encoder of a source whose domains are known. ``decision`` is a position."""
    name = None if decision is None else source.names[decision]
    settings = ParseSettings(
        missing=tuple(map(str, options.missing)),
        format_missing=tuple(source.missing),
        keeps_case=options.letter_case == "keep",
        missing_by_column={a: tuple(map(str, m)) for a, m in options.missing_by_column.items()},
    )
    attributes = tuple(attribute for attribute in domains if attribute != name)
    return TableEncoder(attributes, domains, tuple(source.names), settings, name)


def _fit(source: Source, decision: str | int | None, options: Options) -> FittedTable:
    assigned = roles.assign(source, decision, options)
    attributes, identify = assigned.attributes, options.identifiers == "drop"
    in_use = [j for j in (assigned.decision, *attributes) if j is not None]
    check_source_marks(source, options.missing, in_use)
    weights, readings = read_weights(source, options, assigned.weights), dict(assigned.unencoded)
    if weights is not None:
        checked_total(weights)

    # A first encoding finds the rows to drop. They then have weight 0, and no say in bins.
    fit_weights, dropped, is_sparse = weights, list[str](), stays_sparse(source, options)
    if options.missing_class == "drop" and assigned.decision is not None:
        first = SourceEncoder(source, options, fit_weights)
        fit_weights, dropped = without_gaps(first, [], assigned.decision, NO_CLASS)
    if options.on_missing == "drop":
        first = SourceEncoder(source, replace(options, discretize="quantile"), fit_weights)
        if is_sparse:
            fit_weights, gap_notes = sparse_without_gaps(first, attributes, assigned.decision)
        else:
            fit_weights, gap_notes = without_gaps(first, attributes, assigned.decision, GAPS)
        dropped += gap_notes
        readings |= first.readings
        attributes, identify = [j for j in attributes if readings[j].role == "attribute"], False

    columns, decision_domain = SourceEncoder(source, options, fit_weights), {}
    classes = columns.xp.zeros(source.n_rows, CLASS)
    if (j := assigned.decision) is not None:
        decision_domain[source.names[j]], classes = columns.checked_decision(j, assigned.guessed)
    if is_sparse:
        sparse_columns = SparseEncoder(columns, None if j is None else classes)
        sparse, domains = sparse_columns.encode(attributes, identify)
        n_classes = max((len(domain.values) for domain in decision_domain.values()), default=1)
        table: EncodedTable = SparseTable.of(sparse, classes, n_classes, weights).dense_if_cheap()
    else:
        codes, domains = columns.attributes(attributes, None if j is None else classes, identify)
        codes, domains = with_joint_steps(columns, codes, domains, classes)
        table = assemble(source.n_rows, codes, classes, weights, domains | decision_domain)
    encoder = fitted_encoder(source, options, domains | decision_domain, assigned.decision)
    rows = np.flatnonzero(to_host(fit_weights)).astype(ROW) if dropped else None
    table = table if rows is None else _at_rows(table, encoder, rows)

    readings |= columns.readings
    in_order = tuple(readings[j] for j in range(len(source.names)))
    notes = (*source.notes, *assigned.notes, *columns.notes, *dropped, *identifier_notes(in_order))
    notes += tuple(domain_notes(source, encoder.domains, options))
    total = table.n_rows if table.weights is None else checked_total(table.weights)
    are_counts = options.weights_are_counts
    return FittedTable(encoder, table, total, in_order, notes, source.n_rows, rows, are_counts)


def _at_rows(table: EncodedTable, encoder: TableEncoder, rows: HostArray) -> EncodedTable:
    if isinstance(table, SparseTable):
        return table.at_rows(rows)
    columns = split_columns(table, encoder.domains)
    return take_rows(columns, encoder.decision, table.weights, to_device_of(table.codes, rows))[0]
