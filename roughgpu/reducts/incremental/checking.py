"""Finds the new rows of a table that break an earlier reduct."""

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import InputError
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.incremental.earlier import Earlier
from roughgpu.reducts.incremental.results import ReductCheck
from roughgpu.reducts.keys.criterion import criterion_of
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_table, chosen_attributes
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import KEY, NO_ROW, HostArray, to_host

ADVICE = "Give the table that was reduced, with the new rows appended to it (encode --append)."


def check_new_rows(earlier: Earlier, table: DecisionTable, backend: str | None) -> ReductCheck:
    """The check of the rows that the table has after those of the earlier reduction."""
    if not isinstance(table, DecisionTable):
        raise InputError("check takes the table with its new rows, as check(table.append(rows)).")
    check_table(table, "check")
    if table.decision != earlier.decision:
        raise InputError(
            f"The reduct has {_described(earlier.decision)}, but the table has "
            f"{_described(table.decision)}. {ADVICE}"
        )
    if table.n_rows < earlier.n_rows:
        raise InputError(
            f"The table has fewer rows than the {earlier.n_rows:,} that were reduced. {ADVICE}"
        )
    attributes, n_old = chosen_attributes(table, list(earlier.attributes)), earlier.n_rows

    def job(loaded: Backend) -> tuple[HostArray, int, int]:
        if table.decision is not None:
            _check_first_rows(loaded, attributes, earlier)
        blocks = to_host(loaded.first_rows(attributes))
        new_blocks = blocks[n_old:][blocks[n_old:] != NO_ROW]
        rows = np.flatnonzero(np.isin(blocks, new_blocks, kind="table"))
        if earlier.exact:
            criterion = criterion_of(table, loaded, earlier.preserve)
            twins = to_host(loaded.first_rows(loaded.all_attributes))[rows]
            others = _conflicting(blocks[rows], _labels(criterion, rows), twins)
        else:
            labels = _labels(criterion_of(table, loaded, "discernibility"), rows)
            votes = loaded.host_weights()[rows] * (rows < n_old)
            others = _outvoting(blocks[rows], labels, votes)
        breaks = (rows >= n_old) & (others != NO_ROW)
        pairs = np.column_stack([rows[breaks], rows[others[breaks]]])
        return pairs, len(new_blocks), int(np.count_nonzero(new_blocks >= n_old))

    config = get_config(backend=backend)
    (pairs, n_new, n_unseen), _ = dispatch.run(job, table.encoded, config, Work(passes=3))
    return ReductCheck(
        attributes=earlier.attributes,
        exact=earlier.exact,
        n_new=n_new,
        n_unseen=n_unseen,
        pairs=pairs if table.input_rows is None else table.input_rows[pairs].astype(KEY),
        class_codes=table.encoded.entries(pairs, len(table.attributes)),
        class_values=table.classes,
    )


def _described(decision: str | None) -> str:
    return "no decision" if decision is None else f"the decision {decision!r}"


def _check_first_rows(loaded: Backend, attributes: list[int], earlier: Earlier) -> None:
    """Refuse a table whose first rows plainly are not those that were reduced."""
    weights = loaded.host_weights().copy()
    weights[earlier.n_rows :] = 0
    if loaded.view(RowOverrides(weights=weights)).counts(attributes).errors != earlier.errors:
        raise InputError(
            f"The table's first {earlier.n_rows:,} rows are not those of the reduct, or its bins "
            f"are cut elsewhere. {ADVICE}"
        )


def _labels(criterion: Criterion[Backend], rows: HostArray) -> HostArray:
    """A number for the label of each row, which the criterion has in digits."""
    labels = np.zeros(len(rows), KEY)
    for view in criterion.views:
        labels = labels * view.n_classes + view.host_classes()[rows]
    return labels


def _conflicting(blocks: HostArray, labels: HostArray, twins: HostArray) -> HostArray:
    """For each row, the first of its block with another label and twin, or ``NO_ROW``.

    A row's *twin* is the first row that equals it on all attributes. If the block's first row will
    not do, it has the row's label or twin, which rules out all others that have that too. The
    first that is left can fail only in the other way, so five rows of a block serve all of it.
    """
    blocks, n_rows = np.unique(blocks, return_inverse=True)[1], len(blocks)
    labels, twins = np.append(labels, NO_ROW), np.append(twins, NO_ROW)  # for there being no row

    def first(is_allowed: HostArray) -> HostArray:
        firsts = np.full(n_rows, n_rows)
        np.minimum.at(firsts, blocks[is_allowed], np.flatnonzero(is_allowed))
        return firsts[blocks]

    def differs(values: HostArray, others: HostArray) -> HostArray:
        return values[:-1] != values[others]

    head = first(np.ones(n_rows, bool))
    by_label, by_twin = first(differs(labels, head)), first(differs(twins, head))
    candidates = (
        head,
        by_label,
        by_twin,
        first(differs(labels, head) & differs(twins, by_label)),
        first(differs(twins, head) & differs(labels, by_twin)),
    )
    valid = [np.where(differs(labels, c) & differs(twins, c), c, n_rows) for c in candidates]
    others: HostArray = np.min(valid, axis=0)
    return np.where(others < n_rows, others, NO_ROW)


def _outvoting(blocks: HostArray, labels: HostArray, votes: HostArray) -> HostArray:
    """For each row, the first of its block's leading label if that has more votes than its own.

    It is ``NO_ROW`` otherwise. Of labels with equal votes, the one that comes first leads.
    """
    blocks, labels = (np.unique(values, return_inverse=True)[1] for values in (blocks, labels))
    _, firsts, groups = np.unique(blocks << 32 | labels, return_index=True, return_inverse=True)
    totals = np.bincount(groups, votes)
    order = np.lexsort((firsts, -totals, blocks[firsts]))
    leading = order[np.unique(blocks[firsts][order], return_index=True)[1]][blocks]
    return np.where(totals[leading] > totals[groups], firsts[leading], NO_ROW)
