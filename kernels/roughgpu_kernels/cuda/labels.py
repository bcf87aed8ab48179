"""Plans the labels of ``common/labels.py``. The table's device must be the current one."""

from dataclasses import replace

from roughgpu_kernels.common.labels import FindTwin, digits, label_blocks
from roughgpu_kernels.cuda.grouping import Grouping
from roughgpu_kernels.table import CLASS, ROW, EncodedTable, pad


def labelled(grouping: Grouping, preserve: str) -> tuple[list[EncodedTable], FindTwin]:
    """The table with each digit of the labels as its classes, and a finder of twins."""
    table = grouping.table
    blocks = grouping.blocks(range(len(table.sizes)), table.n_rows).get().view(ROW)
    labels = label_blocks(table, blocks, preserve)
    return [
        replace(table, classes=pad(digit.of(labels.by_row), CLASS), n_classes=digit.size)
        for digit in digits(table.n_classes + len(labels.bounds))
    ], labels.twin
