"""Quicker forms of two kernels of ``hitting_sets``, for tables of at most 64 attributes.

A set is then one word, so its bytes can index tables, and lists of sets are cheap to copy. Each
level of the search has its own lists, of just the clauses that still matter: first those that are
missed, and then for each chosen attribute the *critical* ones, which it alone hits.

lists : (n,) uint64, the lists of all levels end to end
ends : (N_LEVELS, N_LEVELS + 1) uint64. List k of a level is from its end k to its end k + 1.
"""

import numpy as np

from roughgpu_kernels.host.hitting_sets import ALLOWED, CHOSEN
from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.lines import LINE_BITS, LINE_WORDS, empty_lines, share_a_bit
from roughgpu_kernels.table import HostArray

Word = np.uint64
OPTIONS = 2
"""Beside its node, each level of the path has the attributes that it has yet to try."""
N_LEVELS = 66
HALF = Word(32)
_FIRST_BITS = np.packbits(np.tri(LINE_BITS + 1, LINE_BITS, -1, bool), bitorder="little").view(Word)


def superset_marks(sets: HostArray, reach: HostArray, parts: HostArray, n_bytes: int) -> HostArray:
    """Whether each set is a superset of one of the first ``reach[i]`` parts.

    sets, parts : (n_sets,) and (n_parts,) uint64, with attributes in their first ``n_bytes``
    """
    lines, marks = empty_lines(256 * n_bytes + LINE_BITS + 1), np.zeros(len(sets), bool)
    lines[-len(_FIRST_BITS) :] = _FIRST_BITS
    scratch = np.arange(len(sets)), np.empty(n_bytes + 1, np.int64)
    _mark_supersets(sets, reach, parts, lines, *scratch, marks)
    return marks


@inlined
def _tabulate(parts: HostArray, n_bytes: int, lines: HostArray) -> None:
    """Give line 256 b + v a bit for each part whose byte b has no attribute outside v."""
    for b in range(n_bytes):
        words = lines[256 * b * LINE_WORDS : 256 * (b + 1) * LINE_WORDS]
        for x in range(len(words)):
            words[x] = ZERO
        for p in range(len(parts)):
            byte = np.int64(parts[p] >> Word(8 * b)) & 255
            words[byte * LINE_WORDS + (p >> 6)] |= UNIT << Word(p & 63)
        for bit in range(8):
            run = Word(LINE_WORDS << bit)
            for start in range(ZERO, Word(len(words)), run + run):
                for x in range(start, start + run):
                    words[x + run] |= words[x]


@kernel
def _mark_supersets(
    sets: HostArray,
    reach: HostArray,
    parts: HostArray,
    lines: HostArray,
    doubtful: HostArray,
    places: HostArray,
    marks: HostArray,
) -> None:
    """Take the parts a line at a time, and go on with only the sets that are still in doubt.

    lines : 256 for each byte, and then one with the first k bits for each k
    doubtful, places : (n_sets,) int64, from 0 up at first, and (n_bytes + 1,) int64 scratch space
    """
    n_bytes, n_doubtful, start = len(places) - 1, len(sets), 0
    while n_doubtful and start < len(parts):
        _tabulate(parts[start : start + LINE_BITS], n_bytes, lines)
        n_left = 0
        for i in doubtful[:n_doubtful]:
            for b in range(n_bytes):
                places[b] = 256 * b + (np.int64(sets[i] >> Word(8 * b)) & 255)
            places[n_bytes] = 256 * n_bytes + min(reach[i] - start, LINE_BITS)
            marks[i] = is_superset = share_a_bit(lines, places, 0, n_bytes + 1)
            doubtful[n_left] = i
            n_left += (reach[i] > start + LINE_BITS) & (not is_superset)
        n_doubtful, start = n_left, start + LINE_BITS


@inlined
def _lowest(attributes: Word) -> Word:
    return attributes & ~(attributes - UNIT)


@inlined
def _survey(lists: HostArray, start: Word, stop: Word, allowed: Word) -> tuple[Word, Word]:
    """The allowed attributes that all clauses of a list have, and the clause with the fewest.

    The upper half of the second word has their number, and the lower half its place in the list.
    """
    common, tightest = allowed, ~ZERO
    for i in range(start, stop):
        common &= lists[i]
        tightest = min(tightest, popcount(lists[i] & allowed) << HALF | i - start)
    return common, tightest


@inlined
def _count_apart(lists: HostArray, start: Word, stop: Word, allowed: Word) -> int:
    """How many clauses of a list share no allowed attribute, and so need one each."""
    taken, count = ZERO, 0
    for i in range(start, stop):
        if not lists[i] & taken:
            taken, count = taken | lists[i] & allowed, count + 1
    return count


@inlined
def _descend(
    lists: HostArray, ends: HostArray, level: int, n_lists: int, bit: Word, allowed: Word
) -> tuple[int, Word]:
    """Make the lists of the next level, which has one more attribute.

    Returns their number, or 0 at a dead end, and what is still allowed. What is in all critical
    clauses of an attribute would make it redundant. If one of them has nothing that is allowed,
    the attribute is safe, and needs no list.
    """
    ends[level + 1, 0], n_made = ends[level, n_lists], 0
    for k in range(n_lists + 1):  # the missed clauses give the first list, and also the second
        old, wanted = max(k - 1, 0), bit if k == 1 else ZERO
        start = end = ends[level + 1, n_made]
        for i in range(ends[level, old], ends[level, old + 1]):
            lists[end] = clause = lists[i]
            end += Word(clause & bit == wanted)
        common, tightest = _survey(lists, start, end, allowed)
        is_out_of_reach = tightest >> HALF == ZERO
        if end == start if k else is_out_of_reach:
            n_made = 0
            break
        allowed &= ~common if k else allowed
        ends[level + 1, n_made + 1] = end
        n_made += not is_out_of_reach
    return n_made, allowed


@inlined
def _put(nodes: HostArray, count: int, chosen: Word, allowed: Word) -> int:
    nodes[count, CHOSEN], nodes[count, ALLOWED] = chosen, allowed
    return count + 1


@kernel
def search(
    clauses: HostArray,
    stack: HostArray,
    depth: int,
    max_length: int,
    work: int,
    solutions: HostArray,
) -> tuple[int, int]:
    """As ``hitting_sets.search``, in another order, until about ``work`` clauses have been read.

    A node from the stack is reached by choosing its attributes one by one.

    clauses : (n_clauses,) uint64
    stack, solutions : (capacity, 2) uint64. The last ``N_LEVELS`` of each are room to spare.
    """
    lists = np.empty(N_LEVELS * (len(clauses) + 1), Word)
    ends, path = np.empty((N_LEVELS, N_LEVELS + 1), Word), np.empty((N_LEVELS, 3), Word)
    n_lists = np.empty(N_LEVELS, np.int64)
    for i in range(len(clauses)):
        lists[i] = clauses[i]
    ends[0, 0], ends[0, 1], n_lists[0] = 0, len(clauses), 1
    n_solutions, level, wanted = 0, -1, ZERO
    while level >= 0 or depth:
        if level < 0:
            depth -= 1
            chosen, wanted = ZERO, stack[depth, CHOSEN]
            allowed = wanted | stack[depth, ALLOWED]
        elif path[level, OPTIONS]:
            bit = _lowest(path[level, OPTIONS])
            path[level, OPTIONS] ^= bit
            path[level, ALLOWED] ^= bit
            chosen, allowed = path[level, CHOSEN] | bit, path[level, ALLOWED]
            work -= int(np.int64(ends[level, n_lists[level]] - ends[level, 0])) + N_LEVELS
            n_lists[level + 1], allowed = _descend(lists, ends, level, n_lists[level], bit, allowed)
            if not n_lists[level + 1]:
                continue
        else:
            level -= 1
            continue
        level += 1
        start, stop, room = ends[level, 0], ends[level, 1], max_length - level
        options = _lowest(wanted & ~chosen) & allowed
        has_arrived = not wanted & ~chosen
        if has_arrived and start == stop:
            n_solutions = _put(solutions, n_solutions, chosen, allowed)
        elif has_arrived and room > 0:
            common, tightest = _survey(lists, start, stop, allowed)
            while common:  # each of these hits all that is missed
                bit = _lowest(common)
                common, allowed = common ^ bit, allowed ^ bit
                n_solutions = _put(solutions, n_solutions, chosen | bit, allowed)
            is_roomy = room >= np.int64(popcount(allowed))
            if room > 1 and (is_roomy or _count_apart(lists, start, stop, allowed) <= room):
                options = lists[start + (tightest << HALF >> HALF)] & allowed
        path[level, CHOSEN], path[level, ALLOWED], path[level, OPTIONS] = chosen, allowed, options
        has_gained = has_arrived and (chosen != wanted or not options)  # or the node would recur
        if has_gained and (work < 0 or n_solutions + N_LEVELS >= len(solutions)):
            break
    for above in range(level + 1):
        if path[above, OPTIONS]:
            depth = _put(stack, depth, path[above, CHOSEN], path[above, ALLOWED])
    return depth, n_solutions
