"""Counts the cores that this process may use.

joblib and Dask count them too, but importing either would slow the reading of every large file.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The cores in this process's affinity, or fewer if a cgroup has a quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_quotas(CGROUPS, MEMBERSHIPS)])


@cache
def _quotas(root: Path, memberships: Path) -> list[int]:
    """The CPU quotas of this process's cgroups, of version 2 or 1, in cores and rounded up."""
    quotas = []
    for folder in _folders(root, memberships):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):  # no such version, or "max" for no quota
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                quotas += [math.ceil(quota / period)] if quota > 0 else []
    return quotas


def _folders(root: Path, memberships: Path) -> Iterator[Path]:
    """Its groups and all above them, since a container sees its group as the topmost."""
    with suppress(OSError, ValueError):
        for line in memberships.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (root / controllers / folder for folder in (group, *group.parents))
