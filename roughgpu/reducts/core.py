"""The core: the attributes that every reduct holds."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from roughgpu.formatting import escape, pluralize
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.results.base import Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.utils import progress
from roughgpu_kernels.interface import Counts

BATCH_ENTRIES = 1 << 24
MAX_FRACTION_LEFT = 0.75
"""A round that leaves more than this fraction in doubt is the last."""


@dataclass(frozen=True, repr=False)
class CoreResult(Result):
    """The tuple that ``rg.core`` returns, as a result that can be printed and reported."""

    core: tuple[str, ...]
    backend: str
    decision: str | None
    preserve: str
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _frame_data(self) -> Any:
        return {"attribute": self.core}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        subject = "of the keys" if self.decision is None else f"for {self.decision!r}"
        title = f"The core {subject} has {pluralize(len(self.core), 'attribute')}"
        yield Section(title, items=[escape(name) for name in self.core])
        yield from note_sections(self.notes)


def core_of(criterion: Criterion[Counts], witnesses: WitnessSearch) -> list[int]:
    """Find the core, which lies in every reduct and has each attribute that alone discerns a pair.

    Each round deletes what it can of the attributes that are still in doubt, and learns new
    witnesses for the others. Once a round settles few, the rest are tried one by one.
    """
    everything, core = set(range(criterion.n_attributes)), set[int]()
    doubtful, before = set(witnesses.needed(sorted(everything))), len(everything)
    witnesses = witnesses.copy()  # so that the rows of a proof do not depend on this search
    while True:
        core |= witnesses.sole_attributes()
        doubtful -= core
        if not doubtful or len(doubtful) > MAX_FRACTION_LEFT * before:
            return sorted([*core, *indispensable(criterion, doubtful)])
        before = len(doubtful)
        doubtful = set(witnesses.needed(sorted(doubtful), fixed=everything - doubtful))


def indispensable(criterion: Criterion[Counts], suspects: Iterable[int]) -> list[int]:
    """The suspects without which all the other attributes do not preserve the criterion."""
    tried, needed = np.array(sorted(suspects), np.intp), []
    step = BATCH_ENTRIES // max(criterion.n_attributes, 1) + 1
    for start in range(0, len(tried), step):
        progress.report("Finding the core", start, len(tried))
        batch = tried[start : start + step]
        all_but_one = np.arange(criterion.n_attributes) != batch[:, None]
        needed += batch[~criterion.suffice(all_but_one)].tolist()
    return needed
