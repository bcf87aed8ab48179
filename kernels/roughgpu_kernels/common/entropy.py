"""n·log₂n in fixed point: the one integer function from which every backend sums entropy.

Small numbers are looked up, and the others interpolated from their leading bits. The logarithm of
a small number is the sum of those of its prime factors, so that sums which are equal in theory,
as 9·log 9 and 18·log 3, are equal here.
"""

from functools import cache

import numpy as np

from roughgpu_kernels.table import COUNT, HostArray

FRACTION_BITS = 26
"""The most fraction bits with which n·log₂n fits 63 bits for 2³¹ rows."""
TABLE_BITS = 12
ONE = 1 << FRACTION_BITS
ERROR = 32
"""A bound on the error of a logarithm, in units of the last place."""


@cache
def logarithms() -> HostArray:
    """log₂n in fixed point, as (2**TABLE_BITS + 1,) int64. The entry for 0 is 0."""
    table = np.zeros((1 << TABLE_BITS) + 1, COUNT)
    for prime in range(2, len(table)):
        if not table[prime]:
            power, logarithm = prime, round(np.log2(prime) * ONE)
            while power < len(table):
                table[power::power] += logarithm
                power *= prime
    return table


def n_log_n(n: HostArray) -> HostArray:
    """n·log₂n in units of 1 / ``ONE``, as int64 of the shape of n, for counts below 2³¹."""
    return n.astype(COUNT) * log2(n)


def log2(n: HostArray) -> HostArray:
    """log₂n in the same units, and 0 for 0."""
    n, table = n.astype(COUNT), logarithms()
    shift = np.maximum(np.frexp(n)[1] - TABLE_BITS, 0).astype(COUNT)
    leading = n >> shift
    between = (table[leading + 1] - table[leading]) * (n - (leading << shift)) >> shift
    return table[leading] + between + (shift << FRACTION_BITS)
