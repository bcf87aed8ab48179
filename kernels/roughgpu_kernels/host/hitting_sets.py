"""Kernels on sets of attributes, as ``bitsets`` packs them. They read no table.

A *clause* is a set of which a solution must hold one attribute at least, or *hit* it.
These arguments are the same in every kernel, and all are uint64:

clauses, sets : (n_clauses, n_words) and (n_sets, n_words)
incidence : (n_attributes, n_clauses // 64 + 1), a bit for each clause that holds an attribute
chosen, allowed : (n_words,), the attributes of a node of the search, and those that it may add
missed, once : (n_clauses // 64 + 1,), the clauses that a set does not hit, and hits once
"""

import numpy as np

from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, lowest_bit, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import HostArray

GROUP = 32
CHOSEN, ALLOWED = range(2)


@inlined
def _lowest(word: np.uint64) -> int:
    """The position of the lowest bit that is set."""
    return int(np.int64(lowest_bit(word)))


@inlined
def _within(level: HostArray, group: int, outside: HostArray) -> np.uint64:
    """A bit for each set of a group that has no attribute outside. ``level`` is by word and set."""
    within = ~ZERO
    for w in range(len(level)):
        bits, words = ZERO, level[w, GROUP * group :]
        for k in range(GROUP):
            bits |= np.uint64((words[k] & outside[w]) == ZERO) << np.uint64(k)
        within &= bits
        if not within:
            break
    return within


@kernel
def _first_within(outside: HostArray, stop: int, levels: tuple[HostArray, ...]) -> int:
    """The first part that has no attribute outside, if it is before ``stop``."""
    parts, common, shared = levels
    for top in range(-(-stop // GROUP**3)):
        large = _within(shared, top, outside)
        while large:
            i = GROUP * top + _lowest(large)
            small = _within(common, i, outside) if GROUP**2 * i < stop else ZERO
            while small:
                j = GROUP * i + _lowest(small)
                within = _within(parts, j, outside) if GROUP * j < stop else ZERO
                if within:
                    return GROUP * j + _lowest(within)
                small &= small - UNIT
            large &= large - UNIT
    return stop


@kernel
def mark_supersets(
    sets: HostArray,
    run: tuple[int, int],
    reach: HostArray,
    levels: tuple[HostArray, ...],
    marks: HostArray,
) -> None:
    """Mark each of a range of sets that is a superset of one of the first ``reach[i]`` parts.

    reach, marks : (n_sets,) int64 and bool
    levels : the parts, the intersection of each GROUP parts, and of each GROUP of those. Each is
        (n_words, n_sets_of_level) uint64, padded to whole groups.
    """
    outside = np.empty(sets.shape[1], np.uint64)
    for i in range(*run):
        for w in range(len(outside)):
            outside[w] = ~sets[i, w]
        marks[i] = _first_within(outside, reach[i], levels) < reach[i]


@kernel
def transpose(clauses: HostArray, incidence: HostArray) -> None:
    """Fill in ``incidence``, which is zero at first."""
    for c in range(len(clauses)):
        for w in range(clauses.shape[1]):
            word = clauses[c, w]
            while word:
                incidence[64 * w + _lowest(word), c >> 6] |= UNIT << np.uint64(c & 63)
                word &= word - UNIT


@inlined
def _cover(
    chosen: HostArray, incidence: HostArray, n_clauses: int, members: HostArray, hits: HostArray
) -> int:
    """List a set's attributes, and fill in the clauses that it misses, and those it hits once."""
    missed, once = hits[0], hits[1]
    missed[:], once[:] = ~ZERO, ZERO
    missed[-1] = (UNIT << np.uint64(n_clauses & 63)) - UNIT
    size = 0
    for w in range(len(chosen)):
        word = chosen[w]
        while word:
            members[size] = 64 * w + _lowest(word)
            holding = incidence[members[size]]
            for x in range(len(missed)):
                once[x] = (once[x] & ~holding[x]) | (missed[x] & holding[x])
                missed[x] &= ~holding[x]
            size, word = size + 1, word & (word - UNIT)
    return size


@inlined
def _drop_rivals(
    holding: HostArray, once: HostArray, clauses: HostArray, allowed: HostArray, rivals: HostArray
) -> bool:
    """Disallow what would make a chosen attribute redundant. Returns whether it is needed now."""
    for w in range(len(allowed)):
        rivals[w] = allowed[w]
    is_needed = False
    for x in range(len(once)):
        word = holding[x] & once[x]
        while word:
            c, left, is_needed = 64 * x + _lowest(word), ZERO, True
            for w in range(len(rivals)):
                rivals[w] &= clauses[c, w]
                left |= rivals[w]
            if not left:
                return True
            word &= word - UNIT
    for w in range(len(allowed)):
        allowed[w] &= ~rivals[w]
    return is_needed


@inlined
def _tightest(
    missed: HostArray, clauses: HostArray, allowed: HostArray, room: int, taken: HostArray
) -> int:
    """The missed clause with the fewest allowed attributes.

    It is -1 if none is missed, and -2 if ``room`` more attributes cannot hit them all: clauses
    that share no attribute take one each, and the last attribute must be in every clause.
    """
    best, fewest, apart = -1, np.uint64(1 << 62), 0
    taken[:] = ZERO
    for x in range(len(missed)):
        word = missed[x]
        while word:
            c, count, overlap = 64 * x + _lowest(word), ZERO, ZERO
            for w in range(len(allowed)):
                options = clauses[c, w] & allowed[w]
                count, overlap = count + popcount(options), overlap | (options & taken[w])
                if room == 1:
                    allowed[w] = options
            if not overlap:
                apart += 1
                for w in range(len(allowed)):
                    taken[w] |= clauses[c, w] & allowed[w]
            if not count or apart > room:
                return -2
            if count < fewest:
                best, fewest = c, count
            word &= word - UNIT
    return best


@inlined
def _busiest(clause: HostArray, allowed: HostArray, incidence: HostArray, missed: HostArray) -> int:
    """The allowed attribute of a clause that hits the most missed ones, judged by the first."""
    best, max_hits = 0, -1
    for w in range(len(allowed)):
        word = clause[w] & allowed[w]
        while word:
            a, count = 64 * w + _lowest(word), 0
            for x in range(min(len(missed), 16)):
                count += int(np.int64(popcount(incidence[a, x] & missed[x])))
            if count > max_hits:
                best, max_hits = a, count
            word &= word - UNIT
    return best


@kernel
def search(
    clauses: HostArray,
    incidence: HostArray,
    stack: HostArray,
    depth: int,
    max_length: int,
    n_nodes: int,
    solutions: HostArray,
) -> tuple[int, int]:
    """Go on with a search for minimal hitting sets, after Murakami and Uno's MMCS.

    A node is the attributes chosen and those still allowed, and nothing else, so clauses may
    change between calls. Stops after ``n_nodes``, or when ``solutions`` is full or the stack is
    empty or full. Returns the depth of the stack and the number of solutions.

    stack, solutions : (capacity, 2, n_words) uint64, nodes. The stack has ``depth`` of them.
    """
    hits = np.empty((2, incidence.shape[1]), np.uint64)
    members, scratch = np.empty(len(incidence), np.int64), np.empty(stack.shape[2], np.uint64)
    missed, once, n_solutions = hits[0], hits[1], 0
    for _ in range(n_nodes):
        if depth == 0 or depth == len(stack) or n_solutions == len(solutions):
            break
        depth -= 1
        chosen, allowed = stack[depth, CHOSEN], stack[depth, ALLOWED]
        size, is_minimal = _cover(chosen, incidence, len(clauses), members, hits), True
        for a in members[:size]:
            is_minimal = is_minimal and _drop_rivals(incidence[a], once, clauses, allowed, scratch)
        if not is_minimal:
            continue
        c = _tightest(missed, clauses, allowed, max_length - size, scratch)
        if c == -1:
            for w in range(len(chosen)):
                solutions[n_solutions, CHOSEN, w] = chosen[w]
                solutions[n_solutions, ALLOWED, w] = allowed[w]
            n_solutions += 1
        elif c >= 0:  # one node goes on without the attribute, and the one above it with it
            a = _busiest(clauses[c], allowed, incidence, missed)
            bit = UNIT << np.uint64(a & 63)
            allowed[a >> 6] &= ~bit
            for w in range(len(chosen)):
                stack[depth + 1, CHOSEN, w], stack[depth + 1, ALLOWED, w] = chosen[w], allowed[w]
            stack[depth + 1, CHOSEN, a >> 6] |= bit
            depth += 2
    return depth, n_solutions


@kernel
def screen(
    sets: HostArray, incidence: HostArray, n_clauses: int, hit_all: HostArray, spare: HostArray
) -> None:
    """For each set, whether it hits every clause, and its attributes that hit none alone.

    hit_all : (n_sets,) bool
    spare : (n_sets, n_words) uint64, zero at first
    """
    hits = np.empty((2, incidence.shape[1]), np.uint64)
    members = np.empty(len(incidence), np.int64)
    for i in range(len(sets)):
        size = _cover(sets[i], incidence, n_clauses, members, hits)
        hit_all[i] = not hits[0].any()
        for a in members[: size if hit_all[i] else 0]:
            alone = ZERO
            for x in range(hits.shape[1]):
                alone |= incidence[a, x] & hits[1, x]
            if not alone:
                spare[i, a >> 6] |= UNIT << np.uint64(a & 63)
