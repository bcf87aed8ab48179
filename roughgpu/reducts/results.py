"""The result of a reduction. It holds host data only, so it pickles and loads without a GPU."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from roughgpu.formatting import json_value
from roughgpu.reducts.printout import printout
from roughgpu.results.base import Result
from roughgpu.utils.pickles import public


@public
class Step(NamedTuple):
    """One decision of a search. ``pandas.DataFrame(reduct.steps)`` makes a frame of them.

    Under ``resemblance``, intra and inter are those of the attribute alone, and the score is its
    κ. The classical searches differ in the score: their measure after the step, until the
    tolerance. Under ``rrcb``, all three are those of the attributes that are left after the step.
    """

    attribute: str | None
    action: str
    intra: float
    inter: float
    score: float


@public
class Witness(NamedTuple):
    """Two rows of different classes that differ on this attribute and on no other that is kept."""

    rows: tuple[int, int]
    """Positions in the input, from 0."""
    values: tuple[Any, Any]
    classes: tuple[Any, Any]


def witness_dict(witness: Witness) -> dict[str, Any]:
    return {key: list(map(json_value, pair)) for key, pair in witness._asdict().items()}


@public
@dataclass(frozen=True, repr=False)
class Reduct(Result):
    """The attributes that a reduction kept. "Before" is with all attributes."""

    attributes: tuple[str, ...]
    """In column order."""
    attributes_before: int
    cuts: dict[str, tuple[Any, ...]]
    """Where the bins of each binned attribute among them meet."""
    decision: str
    rows: int
    total_weight: int
    method: str
    preserve: str
    """The criterion of the method: ``discernibility``, ``positive`` or ``entropy``."""
    backend: str
    tolerance: float | None
    lam: float | None
    """The λ of ``rrcb``, as given or as chosen."""
    case: int | None
    exact: bool
    """Whether the criterion holds, and each attribute is needed or was kept on request."""
    positive: int
    """Rows in blocks with one class."""
    positive_before: int
    conflicts: int
    """Pairs of rows that share a block and differ in class."""
    conflicts_before: int
    errors: int
    """Rows outside their block's largest class."""
    errors_before: int
    alone: float
    """The share of rows that are alone in their block."""
    proof: dict[str, Witness]
    """For an exact reduct, why each attribute is needed. Otherwise empty."""
    steps: tuple[Step, ...]
    notes: tuple[str, ...]

    @property
    def dependency(self) -> float:
        """The share of rows whose class the kept attributes decide."""
        return self.positive / self.total_weight

    @property
    def dependency_before(self) -> float:
        return self.positive_before / self.total_weight

    def to_dict(self) -> dict[str, Any]:
        """The result as ``roughgpu reduce --json`` prints it."""
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "attributes": list(self.attributes),
            "cuts": {name: list(map(json_value, cuts)) for name, cuts in self.cuts.items()},
            "dependency": self.dependency,
            "dependency_before": self.dependency_before,
            "proof": {name: witness_dict(witness) for name, witness in self.proof.items()},
            "steps": [step._asdict() for step in self.steps],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return printout(self)
