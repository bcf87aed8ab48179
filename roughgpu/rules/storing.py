"""Rules as versioned JSON. Every later release must open every version that has been released."""

import itertools
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from roughgpu.columns import centuries
from roughgpu.columns.domain import Domain, ParseSettings, intervals
from roughgpu.errors import InputError
from roughgpu.rules.conditions import Condition
from roughgpu.rules.rule import Rule, Schema
from roughgpu.rules.stored_values import restored, stored
from roughgpu.utils.files import atomic_write

T = TypeVar("T")
Fields = tuple[Schema, tuple[Rule, ...], str, str]
"""The schema, rules, method and kind of a ``RuleSet``."""

FORMAT, VERSION = "roughgpu rules", 2
"""Version 2 adds ``missing_by_column`` and units, without which a reader would misread new rows."""
DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def save(
    path: str | os.PathLike[str], schema: Schema, rules: Sequence[Rule], method: str, kind: str
) -> None:
    content = {
        "format": FORMAT,
        "version": VERSION,
        "method": method,
        "kind": kind,
        "decision": schema.decision,
        "classes": list(map(stored, schema.classes)),
        "class_sizes": schema.class_sizes,
        "attributes": schema.attributes,
        "columns": schema.columns,
        "missing": schema.parse_settings.missing,
        "typed_missing": schema.parse_settings.format_missing,
        "keeps_case": schema.parse_settings.keeps_case,
        "missing_by_column": schema.parse_settings.missing_by_column,
        "domains": {name: _stored_domain(domain) for name, domain in schema.domains.items()},
        "rules": [
            {"if": r.codes, "then": r.class_number, "matched": r.matched, "correct": r.correct}
            for r in rules
        ],
    }
    with atomic_write(Path(os.path.expanduser(path))) as file:
        file.write(json.dumps(content, allow_nan=False).encode() + b"\n")


def load(path: str | os.PathLike[str]) -> Fields:
    """Read a file that ``save`` wrote."""
    try:
        content = json.loads(Path(os.path.expanduser(path)).read_bytes())
        _check(content["format"] == FORMAT, "it holds something else")
        _check(_as(int, content["version"]) >= 1, "its version is unknown")
        if content["version"] <= VERSION:
            return _rules(content)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{path} is damaged, or no file of rules ({cause}). Save it again."
        ) from None
    raise InputError(
        f"{path} has version {content['version']} of the format, and this roughgpu reads up to "
        f"{VERSION}. Upgrade roughgpu."
    )


def _stored_domain(domain: Domain) -> dict[str, Any]:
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


def _domain(content: Any) -> Domain:
    cuts = tuple(map(restored, _as(list, content["cuts"]))) if "cuts" in content else None
    known = _distinct(content["values"]) if cuts is None else intervals(cuts)
    _check(all(cut is not None for cut in cuts or ()), "a cut is null")
    _check(all(low < high for low, high in itertools.pairwise(cuts or ())), "cuts do not rise")
    fill = None if content["fill"] is None else known[_index(content["fill"], known)]
    spellings = tuple(content["spellings"].items())
    _check({meant for _, meant in spellings} <= {*known, None}, "a spelling is of no value")
    is_known = content["style"] in (None, ".", ",") or centuries.STYLE.fullmatch(content["style"])
    _check(bool(is_known), "a style is unknown")
    values = (*known, None) if _as(bool, content["has_missing"]) else known
    _check(bool(values), "a column has no values")
    numeric = _as(bool, content["numeric"])
    unit = _as(str, content["unit"]) if "unit" in content else None
    _check(not unit or bool(re.fullmatch(r"[^\\]{1,12}", unit)), "a unit is unknown")
    return Domain(values, numeric, cuts, fill, spellings, content["style"], unit)


def _rules(content: Any) -> Fields:
    by_column = content["missing_by_column"] if content["version"] > 1 else {}
    schema = Schema(
        attributes=tuple(_as(str, name) for name in _distinct(content["attributes"])),
        domains={name: _domain(domain) for name, domain in content["domains"].items()},
        columns=_texts(content["columns"]),
        parse_settings=ParseSettings(
            _texts(content["missing"]),
            _texts(content["typed_missing"]),
            _as(bool, content["keeps_case"]),
            {name: _texts(marks) for name, marks in by_column.items()},
        ),
        decision=_as(str, content["decision"]),
        classes=_distinct(content["classes"]),
        class_sizes=tuple(_as(int, size) for size in content["class_sizes"]),
    )
    _check(schema.domains.keys() <= {*schema.attributes}, "a domain is of no attribute")
    sizes = schema.class_sizes
    _check(0 < len(schema.classes) == len(sizes) <= 2**16, "the classes do not add up")
    _check(min(sizes) > 0 and sum(sizes) < 2**31, "a class has a bad size")
    rules = tuple(_rule(schema, rule) for rule in _as(list, content["rules"]))
    return (schema, rules, _as(str, content["method"]), _as(str, content["kind"]))


def _rule(schema: Schema, content: Any) -> Rule:
    codes = tuple(Condition(*condition) for condition in _as(list, content["if"]))
    _check(len({name for name, *_ in codes}) == len(codes), "a rule asks about a column twice")
    for name, low, high, _ in codes:
        domain = schema.domains[name]
        is_range = _index(low, domain.values) < _index(high, domain.values)
        is_of_bins = is_range and high <= len(domain.cuts or ())
        _check(low == high or is_of_bins, "a range is not of bins")
    number = _index(content["then"], schema.classes)
    matched, correct = _as(int, content["matched"]), _as(int, content["correct"])
    _check(0 < correct <= matched <= sum(schema.class_sizes), "a rule's counts cannot be")
    return Rule(schema, codes, number, matched, correct)


def _distinct(content: Any) -> tuple[Any, ...]:
    values = tuple(map(restored, _as(list, content)))
    _check(len({*values} - {None}) == len(values), "a value is repeated or null")
    return values


def _texts(content: Any) -> tuple[str, ...]:
    return tuple(_as(str, text) for text in _as(list, content))


def _index(value: Any, among: tuple[Any, ...]) -> int:
    _check(0 <= _as(int, value) < len(among), f"there is no code {value}")
    return value


def _as(kind: type[T], value: Any) -> T:
    _check(type(value) is kind, f"{value!r:.40} is no {kind.__name__}")
    return value


def _check(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
