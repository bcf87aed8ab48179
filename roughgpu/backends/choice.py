"""Which backend ``auto`` takes for some work, and why."""

import sys
from functools import cache
from typing import NamedTuple

from roughgpu.backends import costs
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Estimate, Started, Work
from roughgpu.backends.gpu import check, health, residence, sharing
from roughgpu.backends.gpu.rates import ASSUMED, Rates
from roughgpu_kernels.cuda.faults import first_line
from roughgpu_kernels.runtime import numba_loaded
from roughgpu_kernels.runtime.threads import default_threads
from roughgpu_kernels.table import EncodedTable

CPU_WORK = 20_000_000
"""The entries that ``numpy`` gets through while ``cpu`` starts, by ``make targets``."""
LONG_SECONDS = 30
"""From here the GPU is looked at whatever is remembered, since it may be a new one."""

_credit = 0.0
"""As in ``Started``, for this process."""


class Choice(NamedTuple):
    backend: str
    reason: str
    obstacle: health.Component | None = None
    """What keeps the work from a GPU that it would have gained from."""
    forgone: float = 0
    """The seconds that are lost because CUDA has not been started."""


def choose(work: Work, table: EncodedTable, config: Config, started: Started) -> Choice:
    """The quickest backend. CUDA is started, which takes a while, only if it is likely to win."""
    entries, threads = work.entries(table), cpu_threads(config)
    if not work.is_serial and residence.device_holding(table) is not None:
        return Choice("cuda", "the table is on the GPU")
    host = "cpu" if (started.cpu or entries >= CPU_WORK) and not why_not_cpu() else "numpy"
    if host == "numpy" and entries < CPU_WORK:
        return Choice(host, "it is done before cpu would have started")
    if not health.has_driver():
        return Choice(host, f"it makes up for its start, and {health.NO_DRIVER.state}")
    if work.is_serial:
        return Choice(host, "each of its many short steps would wait for a GPU")

    def estimate(rates: Rates, started: Started = started) -> Estimate:
        return costs.estimate(work, table, rates, threads, started)

    guess = min(map(estimate, check.remembered_rates() or [ASSUMED]), key=_loss)
    if not guess.favours_cuda and sum(guess.cpu) < LONG_SECONDS:
        return Choice(host, str(guess), forgone=guess.saving)
    if not health.machine_problem() and sharing.is_left_out():
        return Choice(host, "other workers have the GPUs")
    if fault := health.machine_problem() or health.problem(device := sharing.assigned_device()):
        return Choice(host, fault.state, fault)
    rates = health.rates(device) or ASSUMED
    if not (final := estimate(rates)).favours_cuda:
        final = estimate(rates, started._replace(cuda=True))  # to look at it was to start it
    return Choice("cuda" if final.favours_cuda else host, str(final))


def take(work: Work, table: EncodedTable, config: Config) -> str:
    """The backend for a job that is about to run. Many middling jobs start the GPU in the end."""
    global _credit
    chosen = choose(work, table, config, started_here())
    _credit += chosen.forgone
    if chosen.obstacle:
        health.warn_once(chosen.obstacle)
    return chosen.backend


def started_here() -> Started:
    has_numba_cuda = "roughgpu_kernels.cuda.all_pairs" in sys.modules
    return Started(numba_loaded.is_set(), health.is_started(), has_numba_cuda, _credit)


def prefers_cpu(entries: float, config: Config) -> bool:
    """Whether to use compiled kernels for work on the host, their start-up counted."""
    if config.backend in ("numpy", "cpu"):
        return config.backend == "cpu"
    return (numba_loaded.is_set() or entries >= CPU_WORK) and not why_not_cpu()


def cpu_threads(config: Config) -> int:
    return config.threads or default_threads()


@cache
def why_not_cpu() -> str | None:
    try:
        import numba  # noqa: F401
    except Exception as error:  # a missing package or library each has its own type
        return f"{first_line(error)}.\nRepair it with pip install --upgrade numba."
    return None


def _loss(estimate: Estimate) -> float:
    return sum(estimate.cuda) - sum(estimate.cpu)
