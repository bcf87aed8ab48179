"""The ways of choosing attributes that an evaluation compares."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from roughgpu.columns.options import Names, names
from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.ranking import api as ranking
from roughgpu.reducts.api import reduce
from roughgpu.reducts.methods import DEFAULT_METHOD, METHODS, options_by_method
from roughgpu.reducts.results import Reduct
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.tables.validation import names_at
from roughgpu.utils import limits
from roughgpu.utils.choices import owner_of, without_none

if TYPE_CHECKING:
    import pandas as pd

EVERYTHING = "all attributes"
GIVEN = "given"
"""The method of a user's own list of attributes."""


class Choice(NamedTuple):
    attributes: tuple[str, ...]
    """In the order of a reduct, and otherwise in column order."""
    method: str
    """The method that was taken."""
    backend: str | None = None
    """Where it was computed, if anywhere."""


@dataclass(frozen=True)
class SelectionMethod:
    method: Any
    """A method of ``reduce`` or of ``rank_attributes``, ``EVERYTHING`` or ``GIVEN``."""
    options: Mapping[str, Any]

    def __call__(self, table: DecisionTable) -> Choice:
        if self.method == EVERYTHING:
            return Choice(table.attributes, self.method)
        if self.method == GIVEN:
            return Choice(names_at(table, positions_of(table, self.options[GIVEN])), self.method)
        if self.method in METHODS:
            reduct = reduce(table, self.method, **self.options)
            return Choice(reduct.attributes, reduct.method, reduct.backend)
        options = dict(self.options)
        count = how_many(table, options.pop("n_attributes", None))
        scores = rank_at_least(table, self.method, count, **options)
        best = {*scores.index[:count]}
        attributes = tuple(name for name in table.attributes if name in best)
        return Choice(attributes, self.method, scores.attrs["backend"])


def rank_at_least(table: DecisionTable, method: Any, count: int, **options: Any) -> "pd.Series":
    """A ranking in which the first ``count`` are final. A ranker that can stop there does so."""
    if "n_attributes" in ranking.OPTIONS[check_choice("method", method, ranking.OPTIONS)]:
        options["n_attributes"] = max(count, 1)
    return ranking.rank_attributes(table, method, **options)


def how_many(table: DecisionTable, n_attributes: Any) -> int:
    """How many attributes to take from a ranking: by default, as many as an exact reduct has."""
    if n_attributes is None:
        return len(reduce(table, "resemblance"))
    return check_integer("n_attributes", n_attributes, 1, limits.MAX_ATTRIBUTES)


def options_by_selector() -> dict[str, tuple[str, ...]]:
    """The names of the options that each method of ``reduce``, and each ranker, takes."""
    rankers = {name: ("n_attributes", *keys) for name, keys in ranking.OPTIONS.items()}
    return options_by_method() | rankers


def selectors(
    methods: Any, attributes: Names, options: Mapping[str, Any], cross_validates: bool
) -> dict[str, SelectionMethod]:
    """The selectors by their labels. Each of ``options`` goes to the methods that take it.

    If the evaluation ``cross_validates``, a reduct has seen the test rows, and is refused.
    """
    keys_of, options = options_by_selector(), _reusable(options)
    if not isinstance(methods, Mapping):
        methods = methods if isinstance(methods, list | tuple) else [methods]
        methods = {str(method): {"method": method} for method in methods}
    by_label, unused = {EVERYTHING: SelectionMethod(EVERYTHING, {})}, set(options)
    if attributes is not None:
        if GIVEN in methods:
            raise InputError(f"The label {GIVEN!r} is that of attributes=. Choose another.")
        methods = {**methods, GIVEN: attributes if _is_list(attributes) else names(attributes)}
    for label, entry in methods.items():
        if _is_list(entry) and label != EVERYTHING:
            if cross_validates and hasattr(entry, "attributes"):
                raise InputError(
                    "A reduct has seen the test rows. Name its method instead or, if it was found "
                    "on other rows, pass reduct.attributes."
                )
            by_label[str(label)] = SelectionMethod(GIVEN, {GIVEN: names(entry)})
            continue
        if not isinstance(entry, Mapping) or label == EVERYTHING:
            raise InputError(
                "Give each method a label and options, as {'few': {'tolerance': 0.1}}, or a label "
                "and a list of attributes."
            )
        entry = _reusable(entry)
        method = entry.pop("method", DEFAULT_METHOD)
        if isinstance(method, Reduct):
            raise InputError("A reduct has seen the test rows. Name its method instead.")
        keys = keys_of[check_choice("method", method, keys_of)]
        for key in entry:
            check_choice(f"option of {method}", key, keys)
        shared = {key: options[key] for key in keys if key in options}
        if cross_validates and hasattr((shared | entry).get("keep"), "attributes"):
            raise InputError(
                "A reduct in keep has seen the test rows. If it was found on other rows, pass "
                "keep=reduct.attributes."
            )
        by_label[str(label)] = SelectionMethod(method, shared | entry)
        unused -= shared.keys()
    if unused:
        owner = owner_of(min(unused), keys_of)
        raise InputError(
            f"{min(unused)} is an option of method {owner!r}, which was not asked for."
        )
    return by_label


def _is_list(entry: Any) -> bool:
    return isinstance(entry, Iterable) and not isinstance(entry, str | Mapping)


def _reusable(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not ``None``, with iterators as tuples, which every fold can read."""
    items = without_none(options).items()
    return {key: tuple(value) if isinstance(value, Iterator) else value for key, value in items}
