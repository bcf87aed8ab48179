"""The cut of each column that discerns the most pairs, in one pass over its sorted rows.

The *balance* of a block or a group is its weight above the cut, less its weight below. As the cut
passes a row, it parts the row from the rows above and rejoins it to those below. So the pairs that
it discerns change by the row's weight, times its block's balance less its group's.
"""

import numpy as np

from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.table import COUNT, HostArray


@kernel
def best_cuts(
    columns: HostArray,
    ordered: tuple[HostArray, HostArray],
    rows: HostArray,
    groups: HostArray,
    blocks: HostArray,
    best: HostArray,
) -> None:
    """Write the pairs that each column's best cut discerns, and the rank at which its bin starts.

    columns : (n_asked,) int64
    ordered : two (n_columns, n_rows or more) uint32, the sorted rows and their values' ranks
    rows : (n_rows, 2) int32, each row's group and weight
    groups : (n_groups, 2) int32, each group's block and weight
    blocks : (n_blocks,) int32, each block's weight
    best : (n_asked, 2) int64, filled in. Of equal cuts, the lowest is taken.
    """
    of_group, of_block = np.empty(len(groups), np.int32), np.empty(len(blocks), np.int32)
    for k in range(len(columns)):
        order, ranks = ordered[0][columns[k]], ordered[1][columns[k]]
        for g in range(len(groups)):
            of_group[g] = groups[g, 1]
        for b in range(len(blocks)):
            of_block[b] = blocks[b]
        pairs = most = start = COUNT(0)
        for i in range(len(rows) - 1):
            group, weight = np.uint32(rows[order[i], 0]), COUNT(rows[order[i], 1])
            block = np.uint32(groups[group, 0])
            pairs += weight * (COUNT(of_block[block]) - of_group[group])
            of_block[block] -= 2 * weight
            of_group[group] -= 2 * weight
            if pairs > most and ranks[i] != ranks[i + 1]:
                most, start = pairs, COUNT(ranks[i]) + 1
        best[k, 0], best[k, 1] = most, start
