"""What is known of an earlier reduction: from its result, or from that result's JSON."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from roughgpu.errors import InputError
from roughgpu.reducts.criteria import PRESERVED, Pair
from roughgpu.reducts.incremental.sums import Stored
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.growth.lineage import Stage
from roughgpu_kernels.table import KEY, HostArray

FIELDS = {"attributes": list | tuple, "rows": int, "exact": bool, "errors": int, "proof": dict}
"""Some fields of a reduct, and their types."""


class Groundwork(NamedTuple):
    """What a search leaves for the next one in the same process. It is never pickled."""

    stage: Stage
    sums: Stored
    pairs: list[Pair]
    """The witnesses that decided the search, as rows of the encoded table."""


class Earlier(NamedTuple):
    """The fields of a ``Reduct`` that a later search or check needs."""

    attributes: tuple[str, ...]
    decision: str | None
    preserve: str
    exact: bool
    n_rows: int
    errors: int
    proof: HostArray
    """(n_pairs, 2) int64: the rows of the proof, as positions in the input."""
    groundwork: Groundwork | None

    @classmethod
    def of(cls, reduct: Any) -> Self:
        """``reduct`` is a ``Reduct``, or the dictionary that its ``to_dict`` gives."""
        fields = reduct if isinstance(reduct, Mapping) else getattr(reduct, "__dict__", {})
        try:
            if fields["preserve"] not in PRESERVED or not all(
                isinstance(fields[name], kind) for name, kind in FIELDS.items()
            ):
                raise TypeError
            pairs = [w["rows"] if isinstance(w, dict) else w.rows for w in fields["proof"].values()]
            return cls(
                tuple(map(str, fields["attributes"])),
                fields["decision"],
                fields["preserve"],
                fields["exact"],
                fields["rows"],
                fields["errors"],
                np.array(pairs, KEY).reshape(len(pairs), 2),
                getattr(reduct, "_groundwork", None),
            )
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            raise InputError(
                "The earlier reduct must be a result of reduce, or what reduce --json printed."
            ) from None

    def pairs_in(self, table: DecisionTable) -> HostArray:
        """The (n_pairs, 2) rows of a table that were witnesses, if it begins with the same rows."""
        if self.groundwork:
            pairs = np.array(self.groundwork.pairs, KEY).reshape(-1, 2)
        else:
            rows = table.input_rows
            pairs = self.proof if rows is None else rows.searchsorted(self.proof)
        return pairs[((pairs >= 0) & (pairs < table.n_rows)).all(axis=1)]
