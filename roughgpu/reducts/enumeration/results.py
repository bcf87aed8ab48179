"""What the searches of this package hand back. They hold host data only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, overload

import numpy as np

from roughgpu.formatting import (
    escape,
    format_names,
    format_table,
    json_value,
    pluralize,
    wrap,
)
from roughgpu.reducts.results import Witness, witness_dict
from roughgpu.results.base import Result
from roughgpu.utils.pickles import public
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.table import HostArray

MAX_SHOWN = 20
SETS_A_STEP = 1024


@dataclass(frozen=True, eq=False, repr=False)
class AttributeSets(Sequence[tuple[str, ...]]):
    """Sets of attributes as tuples of names: the shortest first, and then in column order."""

    names: tuple[str, ...]
    """All attributes of the table."""
    sets: HostArray
    decision: str
    preserve: str
    backend: str

    def __len__(self) -> int:
        return len(self.sets)

    @overload
    def __getitem__(self, index: int) -> tuple[str, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> list[tuple[str, ...]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        members = bitsets.unpacked(np.atleast_2d(self.sets[index]), len(self.names))
        tuples = [tuple(compress(self.names, line)) for line in members.tolist()]
        return tuples if isinstance(index, slice) else tuples[0]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        for start in range(0, len(self), SETS_A_STEP):
            yield from self[start : start + SETS_A_STEP]

    def __contains__(self, attributes: Any) -> bool:
        """In any order."""
        if not isinstance(attributes, tuple | list | set | frozenset):
            return False
        wanted = set(map(str, attributes))
        members = np.array([[name in wanted for name in self.names]], bool)
        return members.sum() == len(wanted) and (self.sets == bitsets.packed(members)).all(1).any()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AttributeSets | list | tuple) and list(self) == list(other)

    @property
    def occurrences(self) -> dict[str, int]:
        """In how many of the sets each attribute is, the commonest first."""
        counts = bitsets.counts(self.sets, len(self.names))
        return {self.names[a]: int(counts[a]) for a in np.argsort(-counts, kind="stable")}

    def _listing(self, separator: str) -> list[str]:
        lines = [
            line
            for names in self[:MAX_SHOWN]
            for line in wrap(separator.join(map(escape, names)) or "(no attribute)", "  ", "      ")
        ]
        if len(self) > MAX_SHOWN:
            lines.append(f"  and {len(self) - MAX_SHOWN:,} more, which --json or a loop gives")
        return lines

    def _about(self) -> dict[str, Any]:
        return {"decision": self.decision, "preserve": self.preserve, "backend": self.backend}


@public
@dataclass(frozen=True, eq=False, repr=False)
class Reducts(AttributeSets, Result):
    max_length: int | None
    complete: bool
    """False if ``limit`` cut the list off, and more reducts exist."""

    def to_dict(self) -> dict[str, Any]:
        facts = {"count": len(self), "complete": self.complete, "max_length": self.max_length}
        return {
            "reducts": list(map(list, self)),
            **facts,
            "occurrences": self.occurrences,
        } | self._about()

    @property
    def title(self) -> str:
        title = f"{pluralize(len(self), 'reduct')} for {self.decision!r}"
        if self.max_length is not None:
            title += f" with at most {pluralize(self.max_length, 'attribute')}"
        title += f", preserving {self.preserve}"
        return title if self.complete else f"{title}; cut off by the limit"

    def __repr__(self) -> str:
        used = [(escape(name), f"{n:,}") for name, n in self.occurrences.items() if n]
        table = format_table([("attribute", "in reducts"), *used[: 3 * MAX_SHOWN]], "<>")
        more = [f"  and {len(used) - 3 * MAX_SHOWN:,} more"] if len(used) > 3 * MAX_SHOWN else []
        return "\n".join([self.title, *self._listing(", "), *(["", *table, *more] if used else [])])


@public
@dataclass(frozen=True, eq=False, repr=False)
class DiscernibilityFunction(AttributeSets):
    """Its minimal clauses. A set preserves the criterion if it has an attribute of each."""

    def to_dict(self) -> dict[str, Any]:
        return {"clauses": list(map(list, self)), "count": len(self)} | self._about()

    def __repr__(self) -> str:
        title = (
            f"The discernibility function for {self.decision!r} has "
            f"{pluralize(len(self), 'clause')}"
        )
        return "\n".join([f"{title}. A reduct meets each.", *self._listing(" or ")])


@public
@dataclass(frozen=True, repr=False)
class ShortestReduct:
    attributes: tuple[str, ...]
    proven: bool
    """Whether no reduct is shorter. False only if time ran out."""
    lower_bound: int
    """No reduct has fewer attributes than this."""
    proof: dict[str, Witness]
    decision: str
    preserve: str
    backend: str

    def to_dict(self) -> dict[str, Any]:
        proof = {name: witness_dict(witness) for name, witness in self.proof.items()}
        return vars(self) | {"attributes": list(self.attributes), "proof": proof}

    def __repr__(self) -> str:
        size = pluralize(len(self.attributes), "attribute")
        title = f"A shortest reduct for {self.decision!r}, proven: {size}"
        if not self.proven:
            title = (
                f"The shortest reduct for {self.decision!r} found in time, unproven: {size}. "
                f"None has fewer than {self.lower_bound:,}."
            )
        return "\n".join([title, *(f"  {escape(name)}" for name in self.attributes)])


@public
@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether some attributes are a reduct. It is true or false, and says why."""

    attributes: tuple[str, ...]
    rows: tuple[int, int] | None = None
    """If they are not enough, two rows of different classes that they should tell apart."""
    classes: tuple[Any, Any] | None = None
    differing: tuple[str, ...] = ()
    """The other attributes, any of which would tell those rows apart."""
    redundant: str | None = None
    """If they are enough, the last of them that the others can do without."""

    def __bool__(self) -> bool:
        return self.rows is None and self.redundant is None

    def to_dict(self) -> dict[str, Any]:
        classes = self.classes and list(map(json_value, self.classes))
        return {"is_reduct": bool(self), **vars(self), "classes": classes}

    def __repr__(self) -> str:
        if self.rows and self.classes:
            return (
                f"Not a reduct: rows {self.rows[0]} and {self.rows[1]} (from 0) agree on these "
                f"attributes, but are {escape(self.classes[0])} and {escape(self.classes[1])}. "
                f"They differ on {format_names(self.differing)}."
            )
        if self.redundant is not None:
            return f"Not a reduct: it is enough without {self.redundant!r}."
        return "A reduct: these attributes are enough, and each is needed."
