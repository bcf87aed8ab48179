"""The regions and approximations of a set of rows, and their representatives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.approximations.representatives import REGIONS, Blocks, region_numbers
from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.columns.options import Names
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import escape, format_fraction, format_table, json_value, pluralize
from roughgpu.results.base import Result
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import chosen_rows, row_weights
from roughgpu.tables.validation import check_table, chosen_attributes, names_at
from roughgpu.utils.pickles import public
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, NO_ROW, HostArray

if TYPE_CHECKING:
    import pandas as pd


@public
@dataclass(frozen=True, eq=False, repr=False)
class Regions(Result):
    """Rows are positions in the input. A row of weight 0 is in no region."""

    concept: Any
    """The class, or ``None`` for a set of rows."""
    attributes: tuple[str, ...]
    positive: HostArray
    """Rows whose block lies inside the concept."""
    boundary: HostArray
    negative: HostArray
    backend: str
    _blocks: Blocks

    @property
    def lower(self) -> HostArray:
        return self.positive

    @property
    def upper(self) -> HostArray:
        return np.sort(np.concatenate([self.positive, self.boundary]))

    @property
    def accuracy(self) -> float:
        """The lower approximation over the upper, by weight; 1 if both are empty."""
        positive, boundary, _ = (rows for rows, _ in self.sizes().values())
        return positive / (positive + boundary) if positive + boundary else 1.0

    @cached_property
    def representatives(self) -> "pd.DataFrame":
        """A row for each block: its values, its rows inside, outside and in all, and its region."""
        return self._blocks.frame()

    def to_dict(self) -> dict[str, Any]:
        blocks = self._blocks
        values = [
            [json_value(v[code]) for code in c.tolist()]
            for v, c in zip(blocks.values, blocks.codes, strict=True)
        ]
        counts = zip(blocks.inside.tolist(), blocks.outside.tolist(), *values, strict=True)
        return {
            "class": json_value(self.concept),
            "attributes": list(self.attributes),
            "accuracy": self.accuracy,
            **{name: getattr(self, name).tolist() for name in REGIONS},
            "representatives": [{"values": v, "inside": i, "outside": o} for i, o, *v in counts],
            "backend": self.backend,
        }

    @property
    def title(self) -> str:
        concept = "the given rows" if self.concept is None else f"the class {escape(self.concept)}"
        return f"Regions of {concept} over {pluralize(len(self.attributes), 'attribute')}"

    def remark(self) -> str:
        return f"Accuracy of the approximation: {format_fraction(self.accuracy)}"

    def __repr__(self) -> str:
        return "\n".join([self.title, *format_table(self.cells(), "<>>"), self.remark()])

    def cells(self) -> list[tuple[str, ...]]:
        rows = [(name, f"{n:,}", f"{blocks:,}") for name, (n, blocks) in self.sizes().items()]
        return [("region", "rows", "representatives"), *rows]

    def sizes(self) -> dict[str, tuple[int, int]]:
        """The rows, by weight, and the blocks of each region."""
        inside, outside = self._blocks.inside, self._blocks.outside
        within = (region_numbers(inside, outside) == n for n in range(len(REGIONS)))
        sizes = ((int((inside + outside)[own].sum()), int(own.sum())) for own in within)
        return dict(zip(REGIONS, sizes, strict=True))


def regions(
    table: DecisionTable, concept: Any, attributes: Names = None, *, backend: str | None = None
) -> Regions:
    """The positive, boundary and negative regions of a class or any set of rows.

    Args:
        table: A table. For a set of rows, it needs no decision.
        concept: A class; or row indices, or a truth value for each row.
        attributes: Those by which rows are told apart; all by default.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    positions = chosen_attributes(check_table(table, "regions"), attributes)
    label, is_inside = _concept(table, concept)
    config = get_config(backend=backend)
    firsts, name = dispatch.run(lambda on: on.first_rows(positions), table.encoded, config)

    rows = np.flatnonzero(firsts != NO_ROW)
    is_first = firsts == np.arange(table.n_rows)
    block_of_row = (is_first.cumsum(dtype=firsts.dtype) - 1)[firsts[rows]]
    weights = row_weights(table)
    counts = np.bincount(
        2 * block_of_row.astype(COUNT) + is_inside[rows],
        None if weights is None else weights[rows],
        2 * int(is_first.sum()),
    ).astype(COUNT)
    names = names_at(table, positions)
    blocks = Blocks(
        names,
        [table.domains[name].values for name in names],
        [table.encoded.host_column(a)[is_first] for a in positions],
        inside=counts[1::2],
        outside=counts[::2],
    )
    numbers = region_numbers(blocks.inside, blocks.outside)[block_of_row]
    rows = rows if table.input_rows is None else table.input_rows[rows]
    positive, boundary, negative = (rows[numbers == n] for n in range(len(REGIONS)))
    return Regions(label, names, positive, boundary, negative, name, blocks)


def region_sizes(table: DecisionTable, attributes: Names) -> list[tuple[int, int, int]]:
    """For each class, its rows, and those of its lower and its upper approximation."""
    positions = chosen_attributes(table, attributes)

    def job(loaded: Backend) -> list[tuple[int, int, int]]:
        cells = loaded.collapse(positions)
        blocks = cells.first_rows(positions)
        classes, weights = cells.host_classes(), cells.host_weights()
        in_block = np.bincount(blocks, weights)[blocks]
        parts = weights, weights * (weights == in_block), in_block
        return list(
            zip(*(np.bincount(classes, n).astype(COUNT).tolist() for n in parts), strict=True)
        )

    held = memory_bounds.copy(table.encoded, memory_bounds.max_groups(table.encoded, positions))
    return dispatch.run(job, table.encoded, get_config(), room=held)[0]


def class_number(classes: Sequence[Any], given: Any) -> int:
    """The position of a class that is given as itself or as its text."""
    if given in classes:
        return classes.index(given)
    texts = list(map(str, classes))
    if str(given) not in texts:
        raise unknown_name_error("class", given, texts)
    return texts.index(str(given))


def _concept(table: DecisionTable, concept: Any) -> tuple[Any, HostArray]:
    is_label = isinstance(concept, str | bytes) or not isinstance(concept, Iterable)
    if not (is_label or (isinstance(concept, tuple) and concept in table.classes)):
        return None, chosen_rows(table, concept, "The set of rows")
    if table.decision is None:
        raise InputError(f"The table has no decision, so no class {concept!r}. Give row indices.")
    number = class_number(table.classes, concept)
    return table.classes[number], table.encoded.host_classes() == number
