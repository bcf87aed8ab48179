"""What the results that name one set of attributes share."""

from collections.abc import Iterator
from typing import Any

from roughgpu.formatting import json_value
from roughgpu.reducts.records import Witness
from roughgpu.results.base import Result


class KeptAttributes(Result):
    """A result that stands for the names of its attributes."""

    attributes: tuple[str, ...]
    proof: dict[str, Witness]

    def __len__(self) -> int:
        return len(self.attributes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes)

    def __contains__(self, name: object) -> bool:
        return name in self.attributes

    def __bool__(self) -> bool:
        """True even if empty, so that ``reduct or None`` never turns no attribute into all."""
        return True

    def to_dict(self) -> dict[str, Any]:
        proof = {
            name: {key: list(map(json_value, pair)) for key, pair in witness._asdict().items()}
            for name, witness in self.proof.items()
        }
        return vars(self) | {"attributes": list(self), "proof": proof}

    def _frame_data(self) -> dict[str, list[Any]]:
        return {"attribute": list(self)} | {
            key: [getattr(self.proof.get(name), key, None) for name in self]
            for key in Witness._fields
        }
