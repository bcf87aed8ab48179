"""Domains as JSON, for the files of rules and of tables, and the checks of what is read back."""

import itertools
import re
from typing import Any, TypeVar

from roughgpu.columns import centuries
from roughgpu.columns.domain import Domain, intervals
from roughgpu.columns.stored_values import restored, stored

T = TypeVar("T")
DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What reading raises for content that was never written so."""


def stored_domain(domain: Domain) -> dict[str, Any]:
    known = domain.values[: domain.n_known]
    key, values = ("values", known) if domain.cuts is None else ("cuts", domain.cuts)
    return {
        key: list(map(stored, values)),
        "numeric": domain.numeric,
        "has_missing": domain.has_missing,
        "fill": None if domain.fill is None else known.index(domain.fill),
        "spellings": dict(domain.spellings),
        "style": domain.style,
        **({"unit": domain.unit} if domain.unit else {}),
    }


def restored_domain(content: Any) -> Domain:
    cuts = tuple(map(restored, as_type(list, content["cuts"]))) if "cuts" in content else None
    known = as_distinct(content["values"]) if cuts is None else intervals(cuts)
    check(all(cut is not None for cut in cuts or ()), "a cut is null")
    check(all(low < high for low, high in itertools.pairwise(cuts or ())), "cuts do not rise")
    fill = None if content["fill"] is None else known[as_index(content["fill"], known)]
    spellings = tuple(content["spellings"].items())
    check({meant for _, meant in spellings} <= {*known, None}, "a spelling is of no value")
    is_known = content["style"] in (None, ".", ",") or centuries.STYLE.fullmatch(content["style"])
    check(bool(is_known), "a style is unknown")
    values = (*known, None) if as_type(bool, content["has_missing"]) else known
    check(bool(values), "a column has no values")
    numeric = as_type(bool, content["numeric"])
    unit = as_type(str, content["unit"]) if "unit" in content else None
    check(not unit or bool(re.fullmatch(r"[^\\]{1,12}", unit)), "a unit is unknown")
    return Domain(values, numeric, cuts, fill, spellings, content["style"], unit)


def as_distinct(content: Any) -> tuple[Any, ...]:
    values = tuple(map(restored, as_type(list, content)))
    check(len({*values} - {None}) == len(values), "a value is repeated or null")
    return values


def as_texts(content: Any) -> tuple[str, ...]:
    return tuple(as_type(str, text) for text in as_type(list, content))


def as_index(value: Any, among: tuple[Any, ...]) -> int:
    check(0 <= as_type(int, value) < len(among), f"there is no code {value}")
    return value


def as_type(kind: type[T], value: Any) -> T:
    check(type(value) is kind, f"{value!r:.40} is no {kind.__name__}")
    return value


def check(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
