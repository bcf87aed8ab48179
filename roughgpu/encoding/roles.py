"""Gives each column its role: attribute, decision, weight or none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

from roughgpu.columns.domain import ColumnReading
from roughgpu.columns.missing_marks import split_marks
from roughgpu.columns.options import CUT_BY_CLASSES, Options, by_column
from roughgpu.columns.source import DECISION_NAMES, Source
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import format_names
from roughgpu.utils import limits

ENDS = {"first": 0, "last": -1}
CHOOSE = "decision= (--decision NAME, first, last or a position from 0)"
KEEP = "To keep one, name it in nominal= (--nominal) or numeric= (--numeric)."


class Roles(NamedTuple):
    """Positions of columns in the source."""

    attributes: list[int]
    decision: int | None
    weights: int | None
    unencoded: dict[int, ColumnReading]
    """The role of each column that gets no codes, and the reason for it."""
    guessed: bool
    """Whether nothing but its place made the decision the decision."""
    notes: list[str]


def resolved(source: Source, options: Options) -> Options:
    """The options, with each column that they mention by position replaced by its name."""
    names = set(source.names)
    if len(names) < len(source.names):
        name, times = Counter(source.names).most_common(1)[0]
        raise InputError(f"{times} columns are named {name!r}. Give each column its own name.")

    def named(columns: Iterable[str]) -> tuple[str, ...]:
        return tuple(name if name in names else _at(source, name) for name in columns)

    has_column = isinstance(options.weights, str | Integral)
    marks = [
        *split_marks(options.missing, names),
        *zip(named(options.missing_by_column), options.missing_by_column.values(), strict=True),
    ]
    options = replace(
        options,
        ignore=named(options.ignore),
        weights=named([str(options.weights)])[0] if has_column else options.weights,
        missing=tuple(mark for name, mark in marks if name is None),
        missing_by_column=by_column(pair for pair in marks if pair[0] is not None),
        nominal=named(options.nominal),
        numeric=named(options.numeric),
        cuts=dict(zip(named(options.cuts), options.cuts.values(), strict=True)),
    )
    if both := sorted({*options.nominal} & {*options.numeric, *options.cuts}):
        raise InputError(f"Column {both[0]!r} cannot be both nominal and numeric. Choose one.")
    return options


def assign(source: Source, decision: str | int | None, options: Options) -> Roles:
    if not isinstance(decision, str | Integral | None):
        raise InputError("decision takes a column's name. To pass its values, use from_arrays.")
    names = source.names
    ignored, wanted = {*options.ignore}, options.asked_kinds
    unused = {j: "ignored on request" for j, name in enumerate(names) if name in ignored}
    roles = {j: d.role for j, d in source.declared.items() if d.role and j not in unused}
    weights, notes = _weights(source, options, roles)

    reasons = {"unused": "the file declares it no input", "row labels": "row labels"}
    declared = {j: reasons[role] for j, role in roles.items() if role in reasons}
    outputs = [j for j, role in roles.items() if role == "decision"]
    candidates = [
        j
        for j, name in enumerate(names)
        if j not in unused and j != weights and (j not in declared or name in wanted)
    ]
    chosen, why = None, None
    if decision == "auto":
        chosen, why = _likely_decision(source, candidates, outputs)
    elif decision is not None:
        chosen, why = _requested_decision(source, candidates, str(decision))
        if chosen in unused or chosen == weights:
            raise InputError(
                f"Column {names[chosen]!r} is the decision, so it cannot be ignored or a weight."
            )
    if chosen is None:
        _check_needs_no_classes(options)
    if chosen is not None and why:
        notes.append(f"Using the column {names[chosen]!r} as the decision, {why}.")
    if len(outputs) > 1:
        declared |= dict.fromkeys(outputs, "the file declares it another decision")

    declared = {
        j: reason
        for j, reason in declared.items()
        if j not in (chosen, weights) and names[j] not in wanted
    }
    for reason in dict.fromkeys(declared.values()):
        left_out = format_names([names[j] for j in declared if declared[j] == reason])
        notes.append(f"Left out ({reason}): {left_out}. {KEEP}")
    guessed = decision == "auto" and not outputs and not _is_decision_name(names[chosen or 0])
    attributes = [j for j in candidates if j != chosen and j not in declared]
    limits.check("attributes", len(attributes), limits.MAX_ATTRIBUTES, "Ignore some columns.")
    unencoded = {
        j: ColumnReading(names[j], "unused", why) for j, why in (unused | declared).items()
    }
    if weights is not None:
        reason = "each row counts this many times"
        unencoded[weights] = ColumnReading(names[weights], "weights", reason)
    return Roles(attributes, chosen, weights, unencoded, guessed, notes)


def states_decision(source: Source, options: Options) -> bool:
    """Whether a column that is in use is declared the decision, or named like one."""
    ignored = resolved(source, options).ignore
    declared = {j for j, column in source.declared.items() if column.role == "decision"}
    names = enumerate(source.names)
    return any(j in declared or _is_decision_name(name) for j, name in names if name not in ignored)


def _is_decision_name(name: str) -> bool:
    return name.casefold() in DECISION_NAMES


def _at(source: Source, place: str) -> str:
    """The name of the column that is first, last, or at a position from 0."""
    if source.names and place in ENDS:
        return source.names[ENDS[place]]
    if place.isdecimal() and len(place) < 10 and int(place) < len(source.names):
        return source.names[int(place)]
    error = unknown_name_error("column", place, source.names)
    if source.named:
        raise error
    raise InputError(f"{error}\nIf the file's first line names the columns, pass --header.")


def _check_needs_no_classes(options: Options) -> None:
    if (method := options.discretize) in CUT_BY_CLASSES:
        raise InputError(
            f"{method} cuts by the classes, so it needs a decision. Use quantile or width."
        )
    if options.on_missing == "fill_by_class":
        raise InputError("fill_by_class needs a decision. Use fill or fill_closest.")


def _weights(
    source: Source, options: Options, roles: Mapping[int, str]
) -> tuple[int | None, list[str]]:
    if isinstance(options.weights, str):
        return source.names.index(options.weights), []
    declared = [j for j, role in roles.items() if role == "weights"]
    if options.weights is not None or not declared:
        return None, []
    name = source.names[declared[0]]
    return declared[0], [f"Rows are weighted by {name!r}, as the file declares."]


def _requested_decision(
    source: Source, candidates: list[int], place: str
) -> tuple[int, str | None]:
    if place in source.names:
        return source.names.index(place), None
    if place in ENDS and candidates:
        return candidates[ENDS[place]], f"because the {place} column was asked for"
    position = source.names.index(_at(source, place))
    return position, f"because it is column {position}, counting from 0"


def _likely_decision(
    source: Source, candidates: Sequence[int], outputs: list[int]
) -> tuple[int, str]:
    """The column to take as the decision, and why."""
    if not candidates:
        raise InputError("No column is left to be the decision. Ignore fewer columns.")
    names, last = source.names, candidates[-1]
    if not (source.named or outputs):
        raise InputError(
            "The file has no column names, so its decision may be the first column or the last.\n"
            f"Choose with {CHOOSE}, or pass --header if its first line does name the columns."
        )
    likely = outputs or [j for j in candidates if _is_decision_name(names[j])]
    if len(likely) > 1:
        raise InputError(
            f"Any of {format_names([names[j] for j in likely])} could be the decision. "
            f"Choose with {CHOOSE}."
        )
    if not likely:
        return last, "because it is the last"
    why = "because the file declares it" if outputs else "because of its name"
    if likely[0] == last:
        return last, why
    return likely[0], (
        f"{why}. It is not the last column, {names[last]!r}. "
        "Choose another with decision= (--decision)"
    )
