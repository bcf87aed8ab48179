"""Rules as versioned JSON. Every later release must open every version that has been released."""

import itertools
import json
import math
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np

from roughgpu.columns import centuries
from roughgpu.columns.domain import Domain, ParseSettings, intervals
from roughgpu.errors import InputError
from roughgpu.rules.conditions import Condition, Operator
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.matching import takes_ranges
from roughgpu.rules.rule import Rule, Schema, listed_rule
from roughgpu.rules.stored_values import restored, stored
from roughgpu.utils.files import atomic_write

T = TypeVar("T")
FORMAT, VERSION = "roughgpu rules", 3
"""Version 2 adds ``missing_by_column`` and units, and version 3 ordered lists and operators."""
MAX_NUMBER = 2**24
"""Far more rules than any list has."""
DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class Fields(NamedTuple):
    """The fields of a ``RuleSet`` that a file holds."""

    schema: Schema
    rules: tuple[Rule, ...]
    method: str
    kind: str
    default_rule: Rule | None = None
    class_weights: tuple[float, ...] | None = None
    notes: tuple[str, ...] = ()
    held_out: HeldOut | None = None
    beta: float = 1.0


def save(path: str | os.PathLike[str], fields: Fields) -> None:
    schema, rules, method, kind, default_rule, class_weights, notes, held_out, beta = fields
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
        "missing_fractions": dict(schema.missing_fractions),
        "decision_domain": schema.decision_domain and _stored_domain(schema.decision_domain),
        "rules": list(map(_stored_rule, rules)),
        "default": default_rule and _stored_rule(default_rule),
        "class_weights": None if class_weights is None else list(map(float, class_weights)),
        "notes": notes,
        "held_out": held_out and held_out._asdict(),
        **({} if beta == 1 else {"beta": beta}),
    }
    with atomic_write(Path(os.path.expanduser(path))) as file:
        file.write(json.dumps(content, allow_nan=False, default=np.generic.item).encode() + b"\n")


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


def _stored_rule(rule: Rule) -> dict[str, Any]:
    common = {"if": rule.codes, "then": rule.class_number}
    if rule.class_counts is None:
        return common | {"matched": rule.matched, "correct": rule.correct}
    return common | {"number": rule.number, "class_counts": rule.class_counts}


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
    is_recent = content["version"] > 2
    fractions = content["missing_fractions"] if is_recent else {}
    of_decision = content["decision_domain"] if is_recent else None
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
        missing_fractions=tuple((name, _fraction(value)) for name, value in fractions.items()),
        decision_domain=None if of_decision is None else _domain(of_decision),
    )
    _check(schema.domains.keys() <= {*schema.attributes}, "a domain is of no attribute")
    _check(schema.decision not in schema.attributes, "the decision is an attribute")
    sizes = schema.class_sizes
    _check(0 < len(schema.classes) == len(sizes) <= 2**16, "the classes do not add up")
    _check(min(sizes) > 0 and sum(sizes) < 2**31, "a class has a bad size")
    default = content["default"] if is_recent else None
    read = _voting_rule if default is None else _listed_rule
    rules = tuple(read(schema, rule) for rule in _as(list, content["rules"]))
    fields = Fields(schema, rules, _as(str, content["method"]), _as(str, content["kind"]))
    if default is not None:
        fields = fields._replace(default_rule=_listed_rule(schema, default))
        _check(default["number"] == 0 and not default["if"], "the default has conditions")
        numbers = {rule.number for rule in rules} - {0}
        _check(len(numbers) == len({*rules}), "the rules' numbers give no order")
    if not is_recent:
        return fields
    weights, held_out = content["class_weights"], content["held_out"]
    beta = _fraction(content.get("beta", 1))
    _check(beta > 0.5, "the precision is not above a half")
    return fields._replace(
        beta=beta,
        class_weights=None if weights is None else _class_weights(schema, weights),
        notes=_texts(content["notes"]),
        held_out=None if held_out is None else _held_out(held_out),
    )


def _conditions(schema: Schema, content: Any) -> tuple[Condition, ...]:
    conditions = tuple(Condition(*_as(list, condition)) for condition in _as(list, content))
    for name, low, high, operator in conditions:
        domain = schema.domains[name]
        _check(_index(low, domain.values) <= _index(high, domain.values), "a range is empty")
        _check(operator in get_args(Operator), "an operator is unknown")
        if operator == "range":
            _check(takes_ranges(domain) and high < domain.n_known, "a range has no order")
            known = domain.values[: domain.n_known]
            _check(all(a < b for a, b in itertools.pairwise(known)), "values do not rise")
        else:
            is_of_bins = operator == "=" and high <= len(domain.cuts or ())
            _check(low == high or is_of_bins, "a range is not of bins")
    return conditions


def _voting_rule(schema: Schema, content: Any) -> Rule:
    number = _index(content["then"], schema.classes)
    matched, correct = _as(int, content["matched"]), _as(int, content["correct"])
    _check(0 < correct <= matched <= sum(schema.class_sizes), "a rule's counts cannot be")
    return Rule(schema, _conditions(schema, content["if"]), number, matched, correct)


def _listed_rule(schema: Schema, content: Any) -> Rule:
    counts, sizes = [_as(int, n) for n in _as(list, content["class_counts"])], schema.class_sizes
    fits = len(counts) == len(sizes) and min(counts) >= 0 and sum(counts) <= sum(sizes)
    _check(fits, "a rule's counts cannot be")
    _check(0 <= _as(int, content["number"]) < MAX_NUMBER, "a rule's number cannot be")
    conditions, label = _conditions(schema, content["if"]), _index(content["then"], schema.classes)
    return listed_rule(schema, content["number"], conditions, label, counts)


def _class_weights(schema: Schema, content: Any) -> tuple[float, ...]:
    weights = tuple(_as(float, weight) for weight in _as(list, content))
    are_sound = all(0 <= weight < math.inf for weight in weights) and any(weights)
    _check(are_sound and len(weights) == len(schema.classes), "the classes' weights cannot be")
    return weights


def _held_out(content: Any) -> HeldOut:
    folds, fraction = content["folds"], content["fraction"]
    return HeldOut(
        _fraction(content["accuracy"]),
        _fraction(content["majority_accuracy"]),
        _as(int, content["rows"]),
        None if folds is None else _as(int, folds),
        None if fraction is None else _fraction(fraction),
    )


def _fraction(value: Any) -> float:
    _check(type(value) in (int, float) and 0 <= value <= 1, f"{value!r:.40} is no fraction")
    return float(value)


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
