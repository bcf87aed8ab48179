"""Rules as versioned JSON. Every later release must open every version that has been released."""

import itertools
import json
import math
import os
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from roughgpu.columns.domain import ParseSettings
from roughgpu.columns.stored_domains import (
    DAMAGE,
    as_distinct,
    as_index,
    as_texts,
    as_type,
    check,
    restored_domain,
    stored_domain,
)
from roughgpu.columns.stored_values import stored
from roughgpu.errors import InputError
from roughgpu.rules.conditions import Condition, Operator
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.matching import takes_ranges
from roughgpu.rules.rule import Rule, Schema, listed_rule
from roughgpu.utils.files import atomic_write

FORMAT, VERSION = "roughgpu rules", 3
"""Version 2 adds ``missing_by_column`` and units, and version 3 ordered lists and operators."""
MAX_NUMBER = 2**24
"""Far more rules than any list has."""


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
        "domains": {name: stored_domain(domain) for name, domain in schema.domains.items()},
        "missing_fractions": dict(schema.missing_fractions),
        "decision_domain": schema.decision_domain and stored_domain(schema.decision_domain),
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
        check(content["format"] == FORMAT, "it holds something else")
        check(as_type(int, content["version"]) >= 1, "its version is unknown")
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


def _rules(content: Any) -> Fields:
    is_recent = content["version"] > 2
    fractions = content["missing_fractions"] if is_recent else {}
    of_decision = content["decision_domain"] if is_recent else None
    by_column = content["missing_by_column"] if content["version"] > 1 else {}
    schema = Schema(
        attributes=tuple(as_type(str, name) for name in as_distinct(content["attributes"])),
        domains={name: restored_domain(domain) for name, domain in content["domains"].items()},
        columns=as_texts(content["columns"]),
        parse_settings=ParseSettings(
            as_texts(content["missing"]),
            as_texts(content["typed_missing"]),
            as_type(bool, content["keeps_case"]),
            {name: as_texts(marks) for name, marks in by_column.items()},
        ),
        decision=as_type(str, content["decision"]),
        classes=as_distinct(content["classes"]),
        class_sizes=tuple(as_type(int, size) for size in content["class_sizes"]),
        missing_fractions=tuple((name, _fraction(value)) for name, value in fractions.items()),
        decision_domain=None if of_decision is None else restored_domain(of_decision),
    )
    check(schema.domains.keys() <= {*schema.attributes}, "a domain is of no attribute")
    check(schema.decision not in schema.attributes, "the decision is an attribute")
    sizes = schema.class_sizes
    check(0 < len(schema.classes) == len(sizes) <= 2**16, "the classes do not add up")
    check(min(sizes) > 0 and sum(sizes) < 2**31, "a class has a bad size")
    default = content["default"] if is_recent else None
    read = _voting_rule if default is None else _listed_rule
    rules = tuple(read(schema, rule) for rule in as_type(list, content["rules"]))
    fields = Fields(schema, rules, as_type(str, content["method"]), as_type(str, content["kind"]))
    if default is not None:
        fields = fields._replace(default_rule=_listed_rule(schema, default))
        check(default["number"] == 0 and not default["if"], "the default has conditions")
        numbers = {rule.number for rule in rules} - {0}
        check(len(numbers) == len({*rules}), "the rules' numbers give no order")
    if not is_recent:
        return fields
    weights, held_out = content["class_weights"], content["held_out"]
    beta = _fraction(content.get("beta", 1))
    check(beta > 0.5, "the precision is not above a half")
    return fields._replace(
        beta=beta,
        class_weights=None if weights is None else _class_weights(schema, weights),
        notes=as_texts(content["notes"]),
        held_out=None if held_out is None else _held_out(held_out),
    )


def _conditions(schema: Schema, content: Any) -> tuple[Condition, ...]:
    conditions = tuple(Condition(*as_type(list, condition)) for condition in as_type(list, content))
    for name, low, high, operator in conditions:
        domain = schema.domains[name]
        check(as_index(low, domain.values) <= as_index(high, domain.values), "a range is empty")
        check(operator in get_args(Operator), "an operator is unknown")
        if operator == "range":
            check(takes_ranges(domain) and high < domain.n_known, "a range has no order")
            known = domain.values[: domain.n_known]
            check(all(a < b for a, b in itertools.pairwise(known)), "values do not rise")
        else:
            is_of_bins = operator == "=" and high <= len(domain.cuts or ())
            check(low == high or is_of_bins, "a range is not of bins")
    return conditions


def _voting_rule(schema: Schema, content: Any) -> Rule:
    number = as_index(content["then"], schema.classes)
    matched, correct = as_type(int, content["matched"]), as_type(int, content["correct"])
    check(0 < correct <= matched <= sum(schema.class_sizes), "a rule's counts cannot be")
    return Rule(schema, _conditions(schema, content["if"]), number, matched, correct)


def _listed_rule(schema: Schema, content: Any) -> Rule:
    counts, sizes = (
        [as_type(int, n) for n in as_type(list, content["class_counts"])],
        schema.class_sizes,
    )
    fits = len(counts) == len(sizes) and min(counts) >= 0 and sum(counts) <= sum(sizes)
    check(fits, "a rule's counts cannot be")
    check(0 <= as_type(int, content["number"]) < MAX_NUMBER, "a rule's number cannot be")
    conditions, label = (
        _conditions(schema, content["if"]),
        as_index(content["then"], schema.classes),
    )
    return listed_rule(schema, content["number"], conditions, label, counts)


def _class_weights(schema: Schema, content: Any) -> tuple[float, ...]:
    weights = tuple(as_type(float, weight) for weight in as_type(list, content))
    are_sound = all(0 <= weight < math.inf for weight in weights) and any(weights)
    check(are_sound and len(weights) == len(schema.classes), "the classes' weights cannot be")
    return weights


def _held_out(content: Any) -> HeldOut:
    folds, fraction = content["folds"], content["fraction"]
    return HeldOut(
        _fraction(content["accuracy"]),
        _fraction(content["majority_accuracy"]),
        as_type(int, content["rows"]),
        None if folds is None else as_type(int, folds),
        None if fraction is None else _fraction(fraction),
    )


def _fraction(value: Any) -> float:
    check(type(value) in (int, float) and 0 <= value <= 1, f"{value!r:.40} is no fraction")
    return float(value)
