"""The cost model of ``auto``: the seconds that some work takes on ``cpu``, and on ``cuda``."""

from typing import NamedTuple

from roughgpu.backends.gpu.rates import Rates
from roughgpu_kernels.table import EncodedTable

CPU_START = 0.5
"""The seconds in which Numba loads its compiled kernels, by ``make targets``."""
ROUND_TRIPS = 25
"""About how often the least of methods waits for a GPU. It waits once more for each pass."""
SURE_FRACTION = 0.15
"""About how much of its passes an open-ended search makes when it finds little."""
PAIRS_A_ROW = 5
"""On ``numpy``, so many pairs of rows take as long as one row takes in a pass."""


class Work(NamedTuple):
    """What a job will do with a table, as far as can be told before it starts."""

    passes: float = 1
    """How long it takes on ``cpu``, if to count every attribute by class takes 1."""
    pairs: int = 0
    """The pairs of rows that it also compares."""
    room: int = 0
    """The most bytes of a GPU's memory that it needs, as ``memory_bounds`` defines that."""
    is_serial: bool = False
    """Whether it has very many short steps, for each of which the host would wait for a GPU."""
    is_open_ended: bool = False
    """Whether it is a search whose length depends on how much there is to find."""

    def entries(self, table: EncodedTable) -> float:
        """The entries of the table that it is worth, each counted as often as it is visited."""
        return (table.n_rows * self.passes + self.pairs / PAIRS_A_ROW) * max(len(table.sizes), 1)


class Started(NamedTuple):
    """What a process has paid for already."""

    cpu: bool = False
    cuda: bool = False
    numba_cuda: bool = False
    credit: float = 0
    """The seconds that its earlier jobs would have saved on a GPU. They offset its start."""


class Seconds(NamedTuple):
    start: float
    upload: float
    work: float


class Estimate(NamedTuple):
    cpu: Seconds
    cuda: Seconds

    @property
    def favours_cuda(self) -> bool:
        return sum(self.cuda) < sum(self.cpu)

    @property
    def saving(self) -> float:
        """The seconds that the GPU would save, if it had started."""
        return max(self.cpu.work - self.cuda.upload - self.cuda.work, 0)

    def __str__(self) -> str:
        start, upload, work = map(_rounded, self.cuda)
        return (
            f"cpu needs about {_rounded(sum(self.cpu))} s, and cuda {_rounded(sum(self.cuda))}: "
            f"{start} to start, {upload} to upload and {work} to work"
        )


def estimate(
    work: Work, table: EncodedTable, rates: Rates, threads: int, started: Started
) -> Estimate:
    """For a table on the host.

    A pass is part counting and part hashing, so the GPU is credited with the lesser of its gains.
    """
    host, device, width = rates.host(threads), rates.device, max(len(table.sizes), 1)
    passes = work.passes * (SURE_FRACTION if work.is_open_ended else 1)
    passing = passes * table.n_rows * width * host.counting
    gain = min(host.counting / device.counting, host.hashing / device.hashing)
    compared, waiting = work.pairs * width, (ROUND_TRIPS + passes) * rates.round_trip
    start = 0 if started.cuda else rates.start
    if work.pairs and not started.numba_cuda:
        start += rates.numba_start
    start = max(start - started.credit, 0)
    on_cuda = passing / gain + compared * device.comparing + waiting
    return Estimate(
        Seconds(0 if started.cpu else CPU_START, 0, passing + compared * host.comparing),
        Seconds(start, table.nbytes * rates.byte, on_cuda),
    )


def _rounded(seconds: float) -> str:
    return f"{seconds:,.0f}" if seconds >= 10 else f"{seconds:.2f}"
