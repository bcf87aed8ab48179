"""How fast a GPU and its host are. The check of first use measures that, in ``timing.py``."""

from typing import Any, NamedTuple


class Pace(NamedTuple):
    """The seconds that each kind of work takes."""

    counting: float
    """For each entry of a table, to count it by class."""
    hashing: float
    """For each row, to find its block."""
    comparing: float
    """For each pair of rows and each attribute, to find the nearest neighbours."""


class Rates(NamedTuple):
    """All are in seconds."""

    start: float
    """To import CuPy, start CUDA and load the kernels."""
    numba_start: float
    """Likewise for Numba CUDA, which only the kernels over all pairs need."""
    round_trip: float
    """To put a question about a tiny table and wait for the answer."""
    byte: float
    """To upload a byte."""
    device: Pace
    one_core: Pace
    all_cores: Pace

    @classmethod
    def of(cls, fields: list[Any]) -> "Rates":
        """From the nested lists that JSON makes of the fields."""
        start, numba_start, round_trip, byte = map(float, fields[:4])
        device, one_core, all_cores = (Pace(*map(float, pace)) for pace in fields[4:])
        return cls(start, numba_start, round_trip, byte, device, one_core, all_cores)

    def host(self, threads: int) -> Pace:
        """Threads share the work evenly, until they are as quick as all cores were."""
        paces = zip(self.one_core, self.all_cores, strict=True)
        return Pace(*(max(alone / threads, together) for alone, together in paces))


ASSUMED = Rates(
    start=1.0,
    numba_start=2.0,
    round_trip=2e-4,
    byte=1e-10,
    device=Pace(2e-12, 5e-10, 5e-13),
    one_core=Pace(2.5e-10, 3e-8, 2e-11),
    all_cores=Pace(2e-11, 3e-9, 5e-13),
)
"""Guesses at a common GPU and host. They stand in for a device that has not been timed."""
