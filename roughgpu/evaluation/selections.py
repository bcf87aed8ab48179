"""The ways of selecting attributes that an evaluation compares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.ranking import api as ranking
from roughgpu.reducts.api import METHODS, reduce
from roughgpu.reducts.results import Reduct
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils import limits

EVERYTHING = "all attributes"
OPTIONS = {
    **dict.fromkeys(METHODS, ("tolerance", "keep")),
    "rrcb": ("lam", "case"),
    **{name: ("n_attributes", *own) for name, own in ranking.OPTIONS.items()},
}


@dataclass(frozen=True)
class Selector:
    method: str
    options: Mapping[str, Any]

    def __call__(self, table: DecisionTable) -> tuple[str, ...]:
        """The names that it keeps, in column order."""
        if self.method == EVERYTHING:
            return table.attributes
        if self.method in METHODS:
            return reduce(table, self.method, **self.options).attributes
        options = dict(self.options)
        count = how_many(table, options.pop("n_attributes", None))
        best = {*ranking.rank_attributes(table, self.method, **options).index[:count]}
        return tuple(name for name in table.attributes if name in best)


def how_many(table: DecisionTable, n_attributes: Any) -> int:
    """How many to take from a ranking: by default, as many as the default reduct has."""
    if n_attributes is None:
        return len(reduce(table).attributes)
    return check_integer("n_attributes", n_attributes, 1, limits.MAX_ATTRIBUTES)


def selectors(methods: Any, options: Mapping[str, Any]) -> dict[str, Selector]:
    """By label. Each of ``options`` goes to the methods that take it."""
    options = _reusable(options)
    if not isinstance(methods, Mapping):
        methods = methods if isinstance(methods, list | tuple) else [methods]
        methods = {str(method): {"method": method} for method in methods}
    found, unused = {EVERYTHING: Selector(EVERYTHING, {})}, set(options)
    for label, own in methods.items():
        if not isinstance(own, Mapping) or label == EVERYTHING:
            raise InputError(
                "Give each method a label and options, as {'few': {'tolerance': 0.1}}."
            )
        own = _reusable(own)
        method = own.pop("method", "resemblance")
        if isinstance(method, Reduct):
            raise InputError("A reduct has seen the test rows. Name its method instead.")
        if method not in tuple(OPTIONS):
            raise unknown_name_error("method", method, OPTIONS)
        for name in own:
            if name not in OPTIONS[method]:
                raise unknown_name_error(f"option of {method}", name, OPTIONS[method])
        shared = {name: options[name] for name in OPTIONS[method] if name in options}
        if hasattr((shared | own).get("keep"), "attributes"):
            raise InputError(
                "A reduct in keep has seen the test rows. If it was found on other rows, pass "
                "keep=reduct.attributes."
            )
        found[str(label)], unused = Selector(method, shared | own), unused - shared.keys()
    for name in sorted(unused):
        if owner := next((method for method in OPTIONS if name in OPTIONS[method]), None):
            raise InputError(f"{name} is an option of method {owner!r}, which was not asked for.")
        raise unknown_name_error(
            "option", name, sorted({own for some in OPTIONS.values() for own in some})
        )
    return found


def _reusable(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are given, in a form that every fold can read."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name: tuple(own) if isinstance(own, Iterator) else own for name, own in given.items()}
