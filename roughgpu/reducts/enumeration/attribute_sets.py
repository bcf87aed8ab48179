"""What lists of reducts and of clauses share: a sequence of sets of attributes, kept as bits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, overload

import numpy as np

from roughgpu.formatting import escape
from roughgpu.reducts.kept_attributes import KeptAttributes
from roughgpu.results.base import Result
from roughgpu.results.sections import wrapped
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.table import HostArray

SETS_A_STEP = 1024


@dataclass(frozen=True, eq=False, repr=False)
class AttributeSets(Sequence[tuple[str, ...]], Result):
    """Sets of attributes as tuples of names: the shortest first, and then in column order."""

    names: tuple[str, ...]
    """All attributes of the table."""
    sets: HostArray
    decision: str | None
    preserve: str
    backend: str
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        return len(self.sets)

    @overload
    def __getitem__(self, index: int) -> tuple[str, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> list[tuple[str, ...]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        members = bitsets.unpacked(np.atleast_2d(self.sets[index]), len(self.names))
        tuples = [tuple(compress(self.names, row)) for row in members.tolist()]
        return tuples if isinstance(index, slice) else tuples[0]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        for start in range(0, len(self), SETS_A_STEP):
            yield from self[start : start + SETS_A_STEP]

    def __contains__(self, attributes: Any) -> bool:
        """Whether some names, in any order, are one of the sets."""
        if not isinstance(attributes, tuple | list | set | frozenset | KeptAttributes):
            return False
        wanted = set(map(str, attributes))
        members = np.array([[name in wanted for name in self.names]], bool)
        return members.sum() == len(wanted) and (self.sets == bitsets.packed(members)).all(1).any()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AttributeSets | list | tuple) and list(self) == list(other)

    @property
    def occurrences(self) -> dict[str, int]:
        """The number of sets that hold each attribute, the commonest first.

        Returns
        -------
        dict of str to int

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.all_reducts(table).occurrences
        {'x0': 1, 'x1': 0}
        """
        counts = bitsets.counts(self.sets, len(self.names))
        return {self.names[a]: int(counts[a]) for a in np.argsort(-counts, kind="stable")}

    def _frame_data(self) -> dict[str, Any]:
        return {"attributes": list(self), "length": bitsets.sizes(self.sets).astype(int)}

    def _shown(self, name: str) -> str:
        return escape(name)

    def _listing(self, separator: str, max_rows: int) -> list[str]:
        texts = (separator.join(map(self._shown, names)) for names in self[:max_rows])
        items = [wrapped(text or "(no attribute)", "      ") for text in texts]
        if len(self) > max_rows:
            items.append(f"and {len(self) - max_rows:,} more, which --json or a loop gives")
        return items

    def _about(self) -> dict[str, Any]:
        settings = {"decision": self.decision, "preserve": self.preserve, "backend": self.backend}
        return settings | {"notes": list(self.notes)}
