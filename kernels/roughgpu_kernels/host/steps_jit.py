"""Takes all the steps of ``steps.best_step`` in one call, on few enough rows for one thread."""

import numpy as np

from roughgpu_kernels.host.counting_jit import Columns, count_rows, log2, rows_of, sum_of
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import COUNT, HostArray


@kernel
def grow(
    columns: Columns,
    masks: HostArray,
    menu: tuple[HostArray, HostArray, HostArray],
    is_used: HostArray,
    limits: tuple[int, int, int],
    steps: HostArray,
) -> int:
    """Write the further steps, and return their number.

    masks : (2, n_words) uint64, the right and the wrong rows so far
    menu : the fields of a ``Menu``
    is_used : (n_attributes,) bool, the attributes of the rule so far, which is updated
    limits : the most steps, the most attributes, and the fewest right rows to go on with
    steps : (max_steps, 6) int64, for each ``CodeTest`` with its right and wrong rows
    """
    (max_steps, max_length, min_right), n_words = limits, masks.shape[1]
    right, wrong = rows_of(masks[0], 0, n_words), rows_of(masks[1], 0, n_words)
    counts, n_used = np.zeros((2, sum_of(menu[0])), np.uint32), sum_of(is_used)
    count_rows(columns, right, counts[0])
    count_rows(columns, wrong, counts[1])
    for n_steps in range(max_steps):
        step = steps[n_steps]
        if not _choose(counts, menu, is_used, n_used < max_length, step):
            return n_steps
        n_used += not is_used[step[0]]
        is_used[step[0]] = True
        if step[4] < min_right or not step[5]:
            return n_steps + 1
        right = right[: _narrow(columns, step, right, counts[0])]
        wrong = wrong[: _narrow(columns, step, wrong, counts[1])]
    return max_steps


@kernel
def choose(
    counts: HostArray,
    menu: tuple[HostArray, HostArray, HostArray],
    is_used: HostArray,
    has_room: bool,
    step: HostArray,
) -> bool:
    """One step, from (2, n_values) int64 counts that a backend has made."""
    return _choose(counts, menu, is_used, has_room, step)


@subroutine
def _narrow(columns: Columns, step: HostArray, rows: HostArray, counts: HostArray) -> int:
    """Move the uint32 rows that meet a step's test to the front, count them, and say how many."""
    column, low, high, is_negated = columns[0][step[0]], step[1], step[2], step[3] != 0
    dropped, n_kept = np.empty(len(rows), np.uint32), 0
    for i in range(len(rows)):
        rows[np.uint64(n_kept)] = dropped[np.uint64(i - n_kept)] = row = rows[i]
        n_kept += ((low <= column[row]) & (column[row] <= high)) != is_negated
    if 2 * n_kept <= len(rows):
        counts[:] = 0
        count_rows(columns, rows[:n_kept], counts)
    else:
        lost = np.zeros(len(counts), np.uint32)
        count_rows(columns, dropped[: len(rows) - n_kept], lost)
        for place in range(len(counts)):
            counts[place] -= lost[place]
    return n_kept


@subroutine
def _choose(
    counts: HostArray,
    menu: tuple[HostArray, HostArray, HostArray],
    is_used: HostArray,
    has_room: bool,
    step: HostArray,
) -> bool:
    """Write the best step, if there is one. ``counts`` is (2, n_values)."""
    sizes, n_ordered, prices = menu
    n_right, n_wrong = sum_of(counts[0, : sizes[0]]), sum_of(counts[1, : sizes[0]])
    log_all = log2(n_right + n_wrong)
    right_base, wrong_base = log2(n_right) - log_all, log2(n_wrong) - log_all
    codes, best, end = np.empty(counts.shape[1] + 1, COUNT), 0, 0
    step[0] = -1
    for a in range(len(sizes)):
        start, end = np.uint64(end), end + sizes[a]
        if not (has_room or is_used[a]):
            continue
        n_codes = ordered_right = ordered_wrong = below_right = below_wrong = 0
        for code in range(sizes[a]):
            place = start + np.uint64(code)
            codes[np.uint64(n_codes)] = code
            n_codes += (counts[0, place] | counts[1, place]) != 0
            ordered_right += counts[0, place] * (code < n_ordered[a])
            ordered_wrong += counts[1, place] * (code < n_ordered[a])
        for i in range(n_codes):
            code, is_ordered = codes[i], codes[i] < n_ordered[a]
            place = start + np.uint64(code)
            below_right = COUNT(counts[0, place]) + below_right * is_ordered
            below_wrong = COUNT(counts[1, place]) + below_wrong * is_ordered
            other_right = (ordered_right if is_ordered else n_right) - below_right
            other_wrong = (ordered_wrong if is_ordered else n_wrong) - below_wrong
            for side in range(2 if other_right + other_wrong else 0):
                right, wrong = (other_right, other_wrong) if side else (below_right, below_wrong)
                if right * n_wrong <= wrong * n_right:
                    continue
                log_both = log2(right + wrong)
                score = right * (log2(right) - log_both - right_base) - prices[a]
                score += wrong * (log2(wrong) - log_both - wrong_base) >> 1
                if (
                    step[0] < 0
                    or score > best
                    or (score == best and step[0] == a and side < step[3])
                ):
                    best, step[0], step[3], step[4], step[5] = score, a, side, right, wrong
                    step[1], step[2] = code, codes[i + 1] if is_ordered else code
    if step[0] >= 0 and step[1] < n_ordered[step[0]]:
        middle, last = (step[1] + step[2] - 1) // 2, n_ordered[step[0]] - 1
        step[1], step[2] = (middle + 1, last) if step[3] else (0, middle)
        step[3] = 0
    return step[0] >= 0
