"""Cuts a table's bins and fills its missing cells anew, from the training rows alone."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.inference import Interpreter
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.encoding import roles
from roughgpu.errors import InputError
from roughgpu.tables.decision_table import DecisionTable, Origin, table_from
from roughgpu_kernels.table import COUNT, HostArray, to_host

GONE = "the rows that the table was made from have changed or are gone, as after pickling"


class Coded(NamedTuple):
    domain: Domain
    codes: HostArray
    """For every row of the table."""


class Rebinner:
    """Holds the raw cells of the attributes whose codes depend on the other rows."""

    def __init__(self, table: DecisionTable, weights: HostArray) -> None:
        self._table, self._weights, self.notes = table, weights, list[str]()
        self._source: Source | None = None
        if (origin := table.origin) is None:
            return
        with suppress(InputError):
            self._read(origin)
        if self._source is None or not self._gives_the_table():
            if origin.options.discretize == "mdl":
                raise InputError(
                    f"mdl bins have seen every row's class, and cannot be cut again in each fold: "
                    f"{GONE}. Make the table again."
                )
            self._source = None
            self.notes.append(
                f"Bins and fill values are the whole table's, since {GONE}. No class had a say."
            )

    def columns(self, training: HostArray) -> Mapping[str, Coded]:
        """Those attributes, as the rows would have them if they had the ``training`` weights."""
        if self._source is None:
            return {}
        weights = self._input_weights(training)
        trained = table_from(self._source, "last", replace(self._options, weights=weights))
        options = replace(self._options, cuts=trained.cuts, discretize="none", on_missing="keep")
        whole = table_from(self._source, "last", replace(options, weights=self._input_weights()))
        rows = slice(whole.n_rows) if self._table.input_rows is None else self._table.input_rows
        found = {}
        for name, codes in zip(whole.attributes, to_host(whole.encoded.codes), strict=True):
            domain, codes, fill = whole.domains[name], codes[rows], trained.domains[name].fill
            if fill is not None and domain.has_missing:
                codes = np.where(codes == len(domain.values) - 1, domain.values.index(fill), codes)
                domain = replace(domain, values=domain.values[:-1], fill=fill)
            found[name] = Coded(domain, codes)
        return found

    def _read(self, origin: Origin) -> None:
        table, weights = self._table, self._input_weights()
        if origin.open is None:
            return
        with origin.open() as source:
            places = {name: j for j, name in enumerate(source.names)}
            if source.n_rows != table.n_input_rows or not places.keys() >= {*origin.attributes}:
                return
            options = roles.resolved(source, origin.options)
            interpreter, raw = Interpreter(source, options), {}
            for name in origin.attributes:
                column = source.column(places[name])
                if isinstance(column, Numbers):
                    column = column._replace(values=to_host(column.values))
                raw[name] = interpreter.interpret(column, places[name], weights)
        classes = np.zeros(table.n_input_rows, np.uint16)
        rows = slice(None) if table.input_rows is None else table.input_rows
        classes[rows] = to_host(table.encoded.classes)[: table.n_rows]
        columns: list[Column] = [own.column for own in raw.values() if own.column is not None]
        names, decision = list(raw), str(table.decision)
        self._source = Source(
            [*names, decision], len(classes), [*columns, Numbers(classes)].__getitem__
        )
        self._options = replace(
            options,
            ignore=(),
            missing=(),
            missing_by_column={},
            identifiers="keep",
            on_missing="fill" if options.on_missing == "fill" else "keep",
            nominal=(*(name for name in names if raw[name].nominal), decision),
            numeric=(),
            cuts={name: cuts for name, cuts in options.cuts.items() if name in raw},
        )

    def _gives_the_table(self) -> bool:
        table, present = self._table, self._weights > 0
        lines = {name: line for line, name in enumerate(table.attributes)}
        for name, (domain, codes) in self.columns(self._weights).items():
            before = to_host(table.encoded.codes[lines[name]])[: table.n_rows]
            if domain.values != table.domains[name].values or (codes != before)[present].any():
                return False
        return True

    def _input_weights(self, own: HostArray | None = None) -> HostArray:
        table = self._table
        weights = np.zeros(table.n_input_rows, COUNT)
        weights[slice(None) if table.input_rows is None else table.input_rows] = (
            self._weights if own is None else own
        )
        return weights
