"""Finds how much memory is free, within the limits of this process's cgroups."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMINFO, CGROUPS = Path("/proc/meminfo"), Path("/sys/fs/cgroup")
MEMBERSHIPS = Path("/proc/self/cgroup")
ASSUMED_BYTES = 16_000_000_000
"""The memory of a machine that does not tell."""


def free_bytes() -> int:
    """The memory that this process could still take, within the limits of its cgroups."""
    available = ASSUMED_BYTES // 2
    if hasattr(os, "sysconf"):
        available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    with suppress(OSError, ValueError):  # only Linux tells
        available = 1024 * _number(MEMINFO, "MemAvailable:")
    return max(min([available, *_left_in_cgroups()]), 0)


def _left_in_cgroups() -> Iterator[int]:
    """What each limit leaves, in version 2 or 1. Cached files give way, and are not counted."""
    for folder in _cgroups():
        for limit, used in ("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss"):
            with suppress(OSError, ValueError):  # no such version, or "max" for no limit
                yield int((folder / limit).read_text()) - _number(folder / "memory.stat", used)


def _cgroups() -> Iterator[Path]:
    """The groups of this process and all above them, since a container sees its own as the top."""
    with suppress(OSError, ValueError):
        for line in MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in ("", "memory"):
                group = Path(path.lstrip("/"))
                yield from (CGROUPS / controllers / folder for folder in (group, *group.parents))


def _number(path: Path, name: str) -> int:
    words = path.read_text().split()
    return int(words[words.index(name) + 1])
