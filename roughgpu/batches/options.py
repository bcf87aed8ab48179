"""What is asked for one table of a batch: its methods by label, and how they are evaluated."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.evaluation.api import (
    CLASSIFIERS,
    DEFAULT_CLASSIFIERS,
    checked_classifiers,
    checked_folds,
)
from roughgpu.evaluation.rule_classifier import checked_rule_options
from roughgpu.evaluation.selections import EVERYTHING, options_by_selector
from roughgpu.reducts.methods import DEFAULT_METHOD, METHODS
from roughgpu.utils import limits
from roughgpu.utils.choices import without_none

EVALUATION_OPTIONS = (
    *("classifiers", "folds", "repeats", "seed"),
    *("max_rows", "split_weights", "fidelity", "rules"),
)
MAX_REPEATS, MAX_SEED = 1000, 2**63 - 1
MAX_LABEL_BYTES = 40


def method_options() -> set[str]:
    return {key for keys in options_by_selector().values() for key in keys}


def methods_of(options: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For each label, the options that its method takes, and any ``method`` of another name."""
    keys_of, by_label = options_by_selector(), {}
    for label, entry in _labelled(options.get("method", DEFAULT_METHOD)).items():
        method = check_choice("method", entry.pop("method", DEFAULT_METHOD), keys_of)
        if method not in METHODS and not options.get("evaluate"):
            raise InputError(
                f"A batch takes the ranker {method!r} only with evaluate=True (--evaluate)."
            )
        for key in entry:
            check_choice(f"option of {method}", key, keys_of[method])
        shared = {key: options[key] for key in keys_of[method] if key in options}
        named = {} if method == label else {"method": method}
        by_label[label] = named | without_none(shared) | without_none(entry)
    return by_label


def _labelled(methods: Any) -> dict[str, dict[str, Any]]:
    if not (isinstance(methods, Mapping) and methods):
        methods = methods if isinstance(methods, list) and methods else [methods]
        return {str(method): {"method": method} for method in methods}
    by_label, files = {}, dict[str, str]()
    for label, entry in ((str(label), entry) for label, entry in methods.items()):
        if label in ("", EVERYTHING) or not isinstance(entry, str | Mapping):
            raise InputError(
                f"The label {label!r} must be a name of your own, and stand for a method or for "
                "its options, as {'few': {'method': 'entropy', 'tolerance': 0.1}}."
            )
        if (
            other := files.setdefault(as_file_name(label, MAX_LABEL_BYTES).casefold(), label)
        ) != label:
            raise InputError(
                f"The labels {other!r} and {label!r} would share a file's name. Change one."
            )
        entry = {"method": entry} if isinstance(entry, str) else entry
        by_label[label] = {str(key).replace("-", "_"): entry[key] for key in entry}
    return by_label


def evaluation_of(options: Mapping[str, Any]) -> dict[str, Any] | None:
    """The checked settings of an evaluation, in one form however they were written."""
    for name in "evaluate", "split_weights", "fidelity":
        if not isinstance(options.get(name, False), bool):
            raise InputError(f"{name} is True or False, not {options[name]!r}.")
    if not options.get("evaluate"):
        return None
    rules, max_rows = options.get("rules"), options.get("max_rows")
    if not (
        classifiers := checked_classifiers(options.get("classifiers", DEFAULT_CLASSIFIERS), rules)
    ):
        raise InputError("An evaluation needs a classifier. Name one, such as 'naive_bayes'.")
    folds = checked_folds(options.get("folds"))
    if max_rows is not None:
        max_rows = check_integer("max_rows", max_rows, folds, limits.MAX_ROWS)
    settings = {
        "classifiers": sorted(classifiers, key=CLASSIFIERS.index),
        "folds": folds,
        "repeats": check_integer("repeats", options.get("repeats", 1), 1, MAX_REPEATS),
        "seed": check_integer("The seed", options.get("seed", 0), 0, MAX_SEED),
        "max_rows": max_rows,
        "split_weights": options.get("split_weights") or None,
        "fidelity": options.get("fidelity"),
        "rules": checked_rule_options(rules) or None,
    }
    return without_none(settings)


def as_file_name(text: str, max_bytes: int) -> str:
    """A text without what some file system refuses, and not hidden by a leading dot."""
    text = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", text)
    return text.encode(errors="replace")[:max_bytes].decode(errors="ignore")


def plain(value: Any) -> Any:
    """An option with Python's lists and numbers, whose stored form is whole and always the same."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, Set):
        return sorted(map(plain, value), key=repr)
    is_list = isinstance(value, list | tuple) and not hasattr(value, "_fields")
    if is_list or (isinstance(value, Iterable) and not isinstance(value, str | bytes | tuple)):
        return [plain(entry) for entry in value]
    return value
