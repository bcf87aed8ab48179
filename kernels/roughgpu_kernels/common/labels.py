"""Labels that stand in for the decision classes, one for each block of all attributes."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.table import EncodedTable, HostArray

LABELS_A_VIEW = 1 << 16
"""Classes have 16 bits, so more labels are compared as two digits, each in a view of its own."""


class Labels(NamedTuple):
    """A pure block's label is its class. Higher labels stand for signatures of mixed blocks."""

    by_row: HostArray
    """(n_rows,) uint32: the label of each row's block."""
    blocks: HostArray
    """(n_rows,) int32: the first row of each row's block."""
    classes: HostArray
    """(n_rows,) uint16: the decision class of each row."""
    terms: HostArray
    """(n_terms,) int64: the signatures of the mixed blocks, end to end."""
    bounds: HostArray
    """(n_higher_labels, 2) int64: where the signature of each higher label starts and stops."""

    def signatures(self) -> list[bytes]:
        """What each higher label stands for, in any table with these classes."""
        return [self.terms[start:stop].tobytes() for start, stop in self.bounds.tolist()]

    def twin(self, row: int) -> int | None:
        """A row of another class that equals this row on every attribute, if there is one."""
        twins = (self.blocks == self.blocks[row]) & (self.classes != self.classes[row])
        return int(twins.argmax()) if twins.any() else None


Labeller: TypeAlias = Callable[[EncodedTable, HostArray], Labels]
"""Labels a table, given the first row of each row's block of all attributes."""
FindTwin: TypeAlias = Callable[[int], int | None]
"""``Labels.twin``, wherever the rows are."""


def digits(labels: HostArray) -> list[HostArray]:
    """The labels in base ``LABELS_A_VIEW``, as one or two arrays of their shape."""
    high, low = np.divmod(labels, LABELS_A_VIEW)
    return [low, high] if high.any() else [low]
